"""The default method. `docs/method.md` gives the reasons and the measurements behind it."""
