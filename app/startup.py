"""Imports are most of a short command. These spare it the ones, and the work, that it can skip."""

import atexit
import gc
import sys
from importlib.abc import MetaPathFinder

import pyarrow as pa


class _WithoutPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def start_lean() -> None:
    """For a process that reads files, and then ends."""
    # Searching all that was imported for garbage, often and at exit, takes a fifth of a fit.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Arrow looks for pandas once, and would import it only to see that no value is a frame.
    sys.meta_path.insert(0, finder := _WithoutPandas())
    pa.array([0])
    sys.meta_path.remove(finder)
