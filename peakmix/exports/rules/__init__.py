"""A few short conditions for each cluster."""
