"""Routes load, check, call and return."""
