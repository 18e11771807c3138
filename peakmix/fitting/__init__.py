"""The steps of a fit and of a re-cut, in order."""
