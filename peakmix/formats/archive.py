"""A zip with a table, media files or both. Nothing is extracted under a name that it gives."""

import posixpath
import re
import stat
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from peakmix.errors import PeakmixError, listed, quoted, too_large
from peakmix.formats.encoding import match_encoding
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits

MEDIA_SUFFIXES: dict[ColumnType, list[str]] = {
    "image": ["png", "jpg", "jpeg", "gif", "bmp", "webp", "tif", "tiff", "avif"],
    "audio": ["wav", "mp3", "flac", "ogg", "oga", "opus", "m4a", "aac", "aif", "aiff"],
    "video": ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg"],
}
_KINDS = {suffix: kind for kind, suffixes in MEDIA_SUFFIXES.items() for suffix in suffixes}
_TABLE_SUFFIXES = {
    "feather",
    "dta",
    "sav",
    "sas7bdat",
    "xpt",
    "arff",
    "csv",
    "tsv",
    "data",
    "xlsx",
    "xls",
    "ods",
    "parquet",
    "jsonl",
    "ndjson",
}
_ESCAPE = re.compile(r"^/|^[a-z]:|(^|/)\.\.(/|$)", re.IGNORECASE)
_BLOCK_ROWS = 10_000  # fewer than a table's, since a cell may hold a whole text file


class Archive:
    """Refuses at once a zip that is past a limit, or whose paths lead out of it."""

    def __init__(self, path: Path, limits: Limits) -> None:
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
            raise PeakmixError("unreadable_file", f"The zip is damaged: {error}.") from None
        members = self._zip.infolist()
        if len(members) > limits.max_archive_files:
            raise too_large(
                f"The zip has {len(members):,} files; the limit is {limits.max_archive_files:,}."
            )
        # zipfile never yields more than a member declares, so this bounds what is read.
        limits.check_unpacked(sum(member.file_size for member in members))
        named = {_checked_name(member): member for member in members}
        self._files = {
            name: member
            for name, member in sorted(named.items())
            if not member.is_dir() and not _is_clutter(name)
        }
        self._by_folded = {name.casefold(): name for name in self._files}
        self._by_base: dict[str, list[str]] = defaultdict(list)
        for name in self._files:
            self._by_base[posixpath.basename(name).casefold()].append(name)

    @property
    def is_workbook(self) -> bool:
        """xlsx and ods files are zips too."""
        return "xl/workbook.xml" in self._files or {"mimetype", "content.xml"} <= set(self._files)

    @cached_property
    def table(self) -> str | None:
        """The one table, if there is any. Its cells name files from its own folder."""
        tables = [name for name in self._files if _suffix(name) in _TABLE_SUFFIXES]
        if not tables and len(self._files) == 1 and _suffix(next(iter(self._files))) not in _KINDS:
            tables = list(self._files)
        if len(tables) > 1:
            message = f"The zip holds several tables: {listed(tables)}. Keep one."
            raise PeakmixError("several_tables", message)
        return tables[0] if tables else None

    def find(self, cell: str) -> str:
        """The member that a cell names."""
        name = _normal(cell)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(self.table or ""), name))
        if _ESCAPE.search(beside) or "://" in name:
            raise PeakmixError("unusable_file", "the path leads outside the zip")
        for candidate in (beside, name):
            if candidate in self._files:
                return candidate
        if found := self._by_folded.get(beside.casefold()):
            return found
        if len(namesakes := self._by_base.get(name.casefold(), [])) == 1:
            return namesakes[0]
        raise PeakmixError("unusable_file", "the zip has no such file")

    def open(self, name: str) -> IO[bytes]:
        """A member, by the name that `find` or `table` gave."""
        try:
            return self._zip.open(self._files[name])
        except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:
            message = f"{quoted(name)} cannot be unpacked; is the zip locked by a password?"
            raise PeakmixError("unreadable_file", message) from error

    def parts(self, word: str) -> Iterator[IO[bytes]]:
        """Those of a workbook that have this word in their name, as XML."""
        return (self.open(name) for name in self._files if name.startswith("xl/") and word in name)

    def unclaimed(self) -> list[str]:
        """Files that are neither media nor text."""
        return [name for name in self._files if _suffix(name) not in (*_KINDS, "txt")]

    def records_by_stem(self) -> Iterator[pa.RecordBatch]:
        """With no table: files that share a stem form one record."""
        kinds = {**_KINDS, "txt": "text"}
        files = [(name, kinds[_suffix(name)]) for name in self._files if _suffix(name) in kinds]
        if not files:
            raise PeakmixError("empty_file", "The zip holds neither a table nor media files.")
        records: dict[str, dict[str, str]] = defaultdict(dict)
        for (name, kind), key in zip(files, _record_keys(files), strict=True):
            records[key]["name"] = key
            records[key][kind] = self._text(name) if kind == "text" else name
        columns = ["name", *dict.fromkeys(kind for _, kind in files)]
        table = pa.table({n: [row.get(n, "") for row in records.values()] for n in columns})
        yield from table.to_batches(_BLOCK_ROWS)

    def _text(self, name: str) -> str:
        with self.open(name) as file:
            return (match_encoding(file.read()) or ("", ""))[1]


def _record_keys(files: list[tuple[str, ColumnType]]) -> list[str]:
    """The shortest kind of name under which no two files of one kind collide."""
    root = posixpath.commonpath([posixpath.dirname(name) for name, _ in files])
    paths = [PurePosixPath(name).relative_to(root) for name, _ in files]
    for keys in (
        [path.stem for path in paths],
        [str(path.with_suffix("")) for path in paths],
    ):
        if len(set(zip(keys, (kind for _, kind in files), strict=True))) == len(files):
            return keys
    return list(map(str, paths))


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _checked_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # macOS writes UTF-8 names without the flag that says so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    name = _normal(name)
    if _ESCAPE.search(name):
        raise PeakmixError("unsafe_archive", f"The path {quoted(name)} leads outside the zip.")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise PeakmixError("unsafe_archive", f"{quoted(name)} is a link. Zip the file itself.")
    return posixpath.normpath(name)


def _is_clutter(name: str) -> bool:
    parts = name.casefold().split("/")
    return any(part.startswith((".", "~$")) or part in ("__macosx", "thumbs.db") for part in parts)


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].casefold()
