"""The one way from typed rows to assignments, and the forms in which users get them."""
