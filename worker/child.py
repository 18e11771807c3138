"""A warm process that runs one function at a time, and can be killed at any moment.

It is spawned, not forked: PyTorch's threads and CUDA do not survive a fork.
"""

import ctypes
import gc
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import pebble

from models_store.blobs import is_outage, storage_fault
from models_store.database import UNREACHABLE
from peakmix.errors import PeakmixError
from worker import logs
from worker.scratch import Scratch

Result = TypeVar("Result")
DIED = pebble.ProcessExpired, BrokenProcessPool
"""What a call raises if its process is gone."""
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "malloc of size", "bad_alloc")
_SPAWN = multiprocessing.get_context("spawn")
pebble.CONSTS.term_timeout = 0  # a child ignores SIGTERM, so there is nothing to wait for
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
"""Without these, glibc hands each large buffer back at once, and the next one is faulted in."""


class UnexpectedError(Exception):
    """Names an exception that the child logged. Its text may quote a cell, and stays there."""


class OutageError(UnexpectedError):
    """The database or the storage was down, which is no fault of the work's."""


class _Progress(ctypes.Structure):
    _fields_ = [("stage", ctypes.c_char * 32), ("fraction", ctypes.c_double)]


_progress = _Progress()


class Child:
    """A pool of one, since the workers of a larger one share a lock that a killed one may hold."""

    def __init__(self) -> None:
        for name, value in _MALLOC.items():
            os.environ.setdefault(name, value)
        self._scratch = Scratch()
        self._progress = _SPAWN.RawValue(_Progress)
        shared = self._scratch.path, self._progress
        self._pool = pebble.ProcessPool(1, initializer=_settle_in, initargs=shared, context=_SPAWN)

    @property
    def alive(self) -> bool:
        """Whether it can take a call. The first look starts its process."""
        return self._pool.active

    @property
    def progress(self) -> tuple[str, float] | None:
        """What the running call last passed to `report`."""
        stage = self._progress.stage.decode()
        return (stage, self._progress.fraction) if stage else None

    def call(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """It may raise `PeakmixError`, `UnexpectedError`, or one of `DIED`."""
        return self._pool.schedule(_run, (function, arguments))

    def kill(self) -> None:
        """Returns once the process and its temporary files are gone."""
        self._pool.stop()  # type: ignore[no-untyped-call]
        self._pool.join()
        self._scratch.remove()


def report(stage: str, fraction: float) -> None:
    """From within a child: tell the parent how far the work has come."""
    _progress.fraction, _progress.stage = fraction, stage.encode()


def _settle_in(scratch: str, progress: _Progress) -> None:
    global _progress
    _progress, tempfile.tempdir = progress, scratch
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # sent to the whole group, but the parent decides
    if hasattr(os, "nice"):
        os.nice(10)  # single records are scored ahead of any bulk work
    threading.Thread(target=_follow_parent, args=(scratch,), daemon=True).start()
    logs.configure()
    gc.set_threshold(100_000)  # work here makes many small objects and few cycles


def _run(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    try:
        return function(*arguments)
    except PeakmixError:
        raise
    except Exception as error:
        if fault := storage_fault(error) or _memory_fault(error):
            raise fault from None
        if isinstance(error, UNREACHABLE) or is_outage(error):
            raise OutageError(type(error).__name__) from None
        logs.log.exception("work failed")
        raise UnexpectedError(type(error).__name__) from None
    finally:
        report("", 0)


def _memory_fault(error: Exception) -> PeakmixError | None:
    if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
        message = (
            "Ran out of memory. Lower params.sample_rows, ignore some columns, or give the process "
            "more memory; on a GPU, try device 'cpu'."
        )
        return PeakmixError("out_of_memory", message, 503)
    return None


def _follow_parent(scratch: str) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)
