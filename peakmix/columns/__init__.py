"""One class for each column type, in a file named for it. `base` has what they share."""
