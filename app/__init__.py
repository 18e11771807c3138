"""The HTTP service, its page, and the `peakmix` command."""
