"""A warm process that runs one function at a time, and can be killed at any moment.

It is spawned, not forked: PyTorch's threads and CUDA do not survive a fork.
"""

import gc
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Literal, NamedTuple

from models_store.blobs import storage_fault
from peakmix.errors import PeakmixError
from worker import logs

_pipe: Connection | None = None
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "malloc of size", "bad_alloc")


class Message(NamedTuple):
    kind: Literal["progress", "returned", "refused", "broke", "died"]
    """`refused` carries a `PeakmixError`; `broke`, the name of any other exception."""
    value: Any = None


class Child:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._scratch = tempfile.mkdtemp(prefix="peakmix-")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._scratch), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def start(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(OSError):  # `receive` will report the death
            self._pipe.send((function, arguments))

    def receive(self, timeout: float) -> Message | None:
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except (EOFError, OSError):
            return Message("died")

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        shutil.rmtree(self._scratch, ignore_errors=True)


def report(stage: str, fraction: float) -> None:
    """From within a child: tell the parent how far the work has come."""
    if _pipe:
        _pipe.send(Message("progress", (stage, fraction)))


def _serve(pipe: Connection, scratch: str) -> None:
    global _pipe
    _pipe, tempfile.tempdir = pipe, scratch
    for number in (
        signal.SIGINT,
        signal.SIGTERM,
    ):  # sent to the whole group, but the parent decides
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(10)  # single records are scored ahead of any bulk work
    threading.Thread(target=_follow_parent, args=(scratch,), daemon=True).start()
    logs.configure()
    gc.set_threshold(100_000)  # work here makes many small objects and few cycles
    with suppress(EOFError, OSError):
        while True:
            function, arguments = pipe.recv()
            pipe.send(_run(function, arguments))
    _leave(scratch)


def _run(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Message:
    try:
        return Message("returned", function(*arguments))
    except PeakmixError as error:
        return Message("refused", error)
    except Exception as error:
        if fault := storage_fault(error) or _memory_fault(error):
            return Message("refused", fault)
        logs.log.exception("work failed")
        return Message("broke", type(error).__name__)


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
        _leave(scratch)


def _leave(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)
