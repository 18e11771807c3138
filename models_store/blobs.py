"""Files by key, in a folder or on S3."""

import io
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import obstore
from obstore.exceptions import GenericError
from obstore.store import LocalStore, ObjectStore, from_url

from models_store.settings import Settings
from peakmix.errors import PeakmixError

_CHUNK = 4 << 20  # few requests to S3, and little memory for each download
_OUTAGE = re.compile(r"HTTP error|status code: (?:5\d\d|429)")
_NO_ROOM = ("No space left", "Disk quota exceeded", "disk is full")


def storage_fault(error: BaseException) -> PeakmixError | None:
    """Arrow, obstore and SQLite each wrap a full disk in their own way, but keep its words."""
    if any(words in str(error) for words in _NO_ROOM) and not isinstance(error, PeakmixError):
        return PeakmixError(
            "storage_full", "The service's disk is full. Free some space and try again.", 507
        )
    return None


def is_outage(error: BaseException) -> bool:
    """Whether the storage did not answer, or answered that it is failing. obstore only says so."""
    return isinstance(error, GenericError) and bool(_OUTAGE.search(str(error)))


class BlobFile(io.RawIOBase):
    """obstore's reader as a Python file."""

    def __init__(self, reader: "obstore.ReadableFile") -> None:
        self._reader = reader

    def readable(self) -> bool:
        """Always."""
        return True

    def read(self, size: int = -1) -> bytes:
        """To the end, if `size` is negative."""
        return self._reader.read(size if size >= 0 else None).to_bytes()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Returns the new position."""
        return self._reader.seek(offset, whence)


class Blobs:
    """A key that is absent raises `FileNotFoundError`."""

    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url or str(settings.folder / "blobs")
        self._store: ObjectStore
        self._root: Path | None = None
        if "://" in url and not url.startswith("file://"):
            self._store = from_url(url, retry_config={"max_retries": 3})
        else:
            self._root = Path(unquote(url[7:]) if "://" in url else url).resolve()
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store = LocalStore(self._root)

    def put(self, key: str, content: bytes | IO[bytes] | Path) -> None:
        """Whole or not at all, and on the disk by the time that this returns."""
        self._store.put(key, content, max_concurrency=4)
        if self._root:
            _sync(self._root / key)
            _sync((self._root / key).parent)

    def put_folder(self, prefix: str, folder: Path) -> None:
        """Every file, under its path within the folder."""
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder).as_posix()}", path)

    def get(self, key: str) -> bytes:
        """Whole, in memory."""
        return b"".join(self.chunks(key))

    def chunks(self, key: str) -> Iterator[bytes]:
        """Each is a request of its own, since S3's client gives a whole request 30 seconds."""
        size = self._store.head(key)["size"]
        spans = ((start, min(start + _CHUNK, size)) for start in range(0, size, _CHUNK))
        return (self._store.get_range(key, start=start, end=end).to_bytes() for start, end in spans)

    def open(self, key: str) -> "BlobFile":
        """For reading at any position."""
        return BlobFile(obstore.open_reader(self._store, key))

    def keys(self, prefix: str) -> list[str]:
        """All under `prefix/`, sorted."""
        return sorted(entry["path"] for page in self._store.list(prefix) for entry in page)

    def size(self, prefix: str) -> int:
        """The bytes of all under `prefix/`."""
        return sum(entry["size"] for page in self._store.list(prefix) for entry in page)

    def fetch(self, key: str, target: Path) -> Path:
        """Make the blob readable at `target`. It must not be written to there."""
        target.parent.mkdir(parents=True, exist_ok=True)
        if self._root and os.name == "posix":  # Windows lets few accounts make links
            target.symlink_to((self._root / key).resolve(strict=True))
        else:
            with target.open("wb") as file:
                file.writelines(self.chunks(key))
        return target

    def fetch_folder(self, prefix: str, folder: Path) -> None:
        """`fetch` everything under `prefix/`."""
        for key in self.keys(prefix):
            self.fetch(key, folder / key.removeprefix(f"{prefix}/"))

    def delete(self, prefix: str) -> None:
        """Everything under `prefix/`."""
        if self._root:  # this also takes the half-written files that a listing hides
            with suppress(FileNotFoundError):
                shutil.rmtree(self._root / prefix)
        elif keys := self.keys(prefix):
            self._store.delete(keys)

    def check(self) -> None:
        """Raises if the storage cannot be reached."""
        self._store.list_with_delimiter("ready")


def _sync(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
