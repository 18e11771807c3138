"""Temporary folders that do not outlive their process for long, however it ends."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX, _LOCK = "peakmix-scratch-", "held"
_NEW_SECONDS = 2  # far more than it takes to lock a folder that was just made
_TOP = tempfile.gettempdir()  # as it was before this process chose a folder of its own


class Scratch:
    """A folder whose lock this process holds. The system lets go of that if it is killed."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix=_PREFIX, dir=_TOP)
        self._lock = FileLock(Path(self.path) / _LOCK, thread_local=False)
        self._lock.acquire()

    def remove(self) -> None:
        """With all that is in it."""
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


def sweep() -> None:
    """Remove the folders of processes that are gone. They may hold an upload's cells."""
    for folder in Path(_TOP).glob(f"{_PREFIX}*"):
        with suppress(OSError, Timeout):  # it is another user's, or in use
            if not folder.is_symlink() and folder.stat().st_mtime < time.time() - _NEW_SECONDS:
                (folder / _LOCK).touch()  # or the system's own cleaner would take an idle one
                with FileLock(folder / _LOCK, blocking=False):
                    pass
                shutil.rmtree(folder)
