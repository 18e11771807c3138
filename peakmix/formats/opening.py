"""Open a table by what it holds, whatever its name."""

import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from peakmix.errors import PeakmixError
from peakmix.formats.archive import Archive
from peakmix.formats.delimited import read_delimited
from peakmix.formats.excel import check_extent, read_excel
from peakmix.formats.frames import read_frame
from peakmix.formats.jsonl import read_json_lines
from peakmix.formats.parquet import read_parquet
from peakmix.formats.source import Source
from peakmix.formats.terms import Terms
from peakmix.runtime.limits import Limits

_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
_EMPTY_ZIP = b"PK\x05\x06"


def open_source(data: Any, terms: Terms, scratch: Path) -> Source:
    """Start to read a path or a table in memory. What has to be unpacked goes into `scratch`."""
    if not isinstance(data, str | Path):
        return read_frame(data, terms)
    path, limits = Path(data), terms.limits
    if _start(path).startswith(_GZIP):
        with gzip.open(path) as packed:
            path = _unpack(packed, scratch, limits)
    if not _start(path).startswith((_ZIP, _EMPTY_ZIP)):
        return _open_table(path, terms)
    archive = Archive(path, limits)
    if archive.is_workbook:
        return _open_table(path, terms)
    if archive.table is None:
        source = Source("zip", archive.records_by_stem(), terms.given)
        source.declared = {"name": ("identifier", "file names"), "text": ("text", "text files")}
    else:
        with archive.open(archive.table) as packed:
            source = _open_table(_unpack(packed, scratch, limits), terms)
    source.archive = archive
    return source


def open_archive(path: Path, limits: Limits) -> Archive | None:
    """The upload as a zip, if it is one."""
    return Archive(path, limits) if _start(path).startswith(_ZIP) else None


def _open_table(path: Path, terms: Terms) -> Source:
    start = _start(path)
    if start.startswith(_PARQUET):
        return read_parquet(path, terms)
    if book := open_archive(path, terms.limits):
        with _damage_reported():
            check_extent(book.sheets(), terms.limits)
    if book or start.startswith(_OLD_EXCEL):
        return read_excel(path, terms)
    opening = b"".join(start.removeprefix(b"\xef\xbb\xbf").split())
    if opening.startswith((b'{"', b"{}", b"[{")) or re.search(rb'\n\{"[^"]*":', start):
        return read_json_lines(path, terms)
    if opening.lower().startswith((b"<!doctype", b"<html", b"<?xml", b"%pdf-")):
        raise PeakmixError(
            "unreadable_file",
            "The file is a web page or a document. Save its table as CSV or xlsx.",
        )
    return read_delimited(path, terms)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def _unpack(packed: IO[bytes] | gzip.GzipFile, scratch: Path, limits: Limits) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as target, _damage_reported():
        while chunk := packed.read(1 << 20):
            limits.check_unpacked(target.tell() + len(chunk))
            target.write(chunk)
    return Path(target.name)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise PeakmixError("unreadable_file", f"The packed file is damaged: {error}.") from None
