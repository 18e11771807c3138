"""A zip with a table, media files or both. Nothing is extracted under a name that it gives."""

import lzma
import posixpath
import re
import stat
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO

import charset_normalizer

from peakmix.errors import PeakmixError, listed, quoted, too_large
from peakmix.formats.mediums import START, medium_of, suffix_of
from peakmix.options import ColumnType
from peakmix.runtime.limits import Limits

DAMAGE = EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile
"""What reading a damaged packed file raises."""
_TABLE_SUFFIXES = {
    "arff", "csv", "data", "dta", "feather", "jsonl", "ndjson", "ods", "parquet", "sas7bdat",
    "sav", "tsv", "xls", "xlsx", "xpt",
}  # fmt: skip
_ESCAPE = re.compile(r"^/|^[a-z]:|(^|/)\.\.(/|$)", re.IGNORECASE)
_READ = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
_NOT_READ = {9: "Deflate64", 93: "Zstandard", 95: "xz", 98: "PPMd"}  # by the zip's own numbers
_CODE_PAGES = [
    "cp437", "cp850", "cp852", "cp857", "cp866", "cp737", "cp862", "cp720", "cp874", "cp932",
    "gb18030", "cp949", "cp950", "cp1252", "cp1251", "cp1250",
]  # fmt: skip
"""In which Windows writes names. A zip does not say which."""
_UTF8, _LOCKED = 0x800, 0x1  # a member's flags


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
        page = _likely_page(list(filter(None, map(_legacy_name, members))))
        named = {_checked_name(member, page): member for member in members}
        self._files = {
            name: _readable(name, member)
            for name, member in sorted(named.items())
            if not member.is_dir() and not _is_clutter(name)
        }

    @property
    def names(self) -> list[str]:
        """Of its files, in order."""
        return list(self._files)

    @property
    def is_workbook(self) -> bool:
        """xlsx and ods files are zips too."""
        return "xl/workbook.xml" in self._files or {"mimetype", "content.xml"} <= set(self._files)

    @cached_property
    def table(self) -> str | None:
        """The one table, if there is any. Its cells name files from its own folder."""
        tables = [name for name in self._files if suffix_of(name) in _TABLE_SUFFIXES]
        if not tables and len(self._files) == 1 and not self.media:
            tables = self.names
        if len(tables) > 1:
            message = f"The zip holds several tables: {listed(tables)}. Keep one."
            raise PeakmixError("several_tables", message)
        return tables[0] if tables else None

    @cached_property
    def media(self) -> dict[str, ColumnType]:
        """Its images, sounds and clips, by name."""
        others = (name for name in self._files if suffix_of(name) not in (*_TABLE_SUFFIXES, "txt"))
        found = {name: medium_of(name, self._start(name)) for name in others}
        return {name: medium for name, medium in found.items() if medium}

    def _start(self, name: str) -> bytes:
        with suppress(PeakmixError, *DAMAGE), self.open(name) as file:
            return file.read(START)
        return b""

    def spellings(self, name: str) -> set[str]:
        """What a table may call a member, folded: its name in each code page that it may be in."""
        found = {name.casefold()}
        for page in _CODE_PAGES if (legacy := _legacy_name(self._files[name])) else ():
            with suppress(UnicodeError):
                found.add(_normal(legacy.decode(page)).casefold())
        return found

    @cached_property
    def _indexes(self) -> list[dict[str, set[str]]]:
        """By whole path, by bare name, and by that without its suffix."""
        indexes = [defaultdict[str, set[str]](set) for _ in range(3)]
        for name in self._files:
            for path in self.spellings(name):
                base = posixpath.basename(path)
                keys = path, base, posixpath.splitext(base)[0]
                for index, key in zip(indexes, keys, strict=True):
                    index[key].add(name)
        return list(indexes)

    def find(self, cell: str, by_stem: bool = True) -> str:
        """The member that a cell names."""
        name = _normal(cell)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(self.table or ""), name))
        if _ESCAPE.search(beside) or "://" in name:
            raise PeakmixError("unusable_file", "the path leads outside the zip")
        for candidate in (beside, name):
            if candidate in self._files:
                return candidate
        paths, bases, stems = self._indexes
        for index, key in [(paths, beside), (bases, name), (stems, name)][: 2 + by_stem]:
            if len(found := index.get(key.casefold(), ())) == 1:
                return next(iter(found))
        raise PeakmixError("unusable_file", "the zip has no such file")

    def open(self, name: str) -> IO[bytes]:
        """A member, by the name that `find` or `table` gave."""
        try:
            return self._zip.open(self._files[name])
        except (zipfile.BadZipFile, NotImplementedError) as error:
            message = f"{quoted(name)} cannot be unpacked: {error}."
            raise PeakmixError("unreadable_file", message) from error

    def parts(self, word: str) -> Iterator[IO[bytes]]:
        """Those of a workbook that have this word in their name, as XML."""
        return (self.open(name) for name in self._files if name.startswith("xl/") and word in name)


def _normal(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/")


def _legacy_name(member: zipfile.ZipInfo) -> bytes:
    """The bytes of its name, unless they are UTF-8. macOS writes that without saying so."""
    if member.flag_bits & _UTF8:
        return b""
    written = member.filename.encode("cp437")
    return written * (written.decode(errors="ignore").encode() != written)


def _likely_page(names: list[bytes]) -> str:
    """Only the names that are shown depend on it: a cell finds its file in any code page."""
    best = (
        names and charset_normalizer.from_bytes(b" ".join(names), cp_isolation=_CODE_PAGES).best()
    )
    return best.encoding if best else "cp437"


def _checked_name(member: zipfile.ZipInfo, page: str) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode(page if _legacy_name(member) else "utf-8")
    name = _normal(name)
    if _ESCAPE.search(name):
        raise PeakmixError("unsafe_archive", f"The path {quoted(name)} leads outside the zip.")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise PeakmixError("unsafe_archive", f"{quoted(name)} is a link. Zip the file itself.")
    return posixpath.normpath(name)


def _readable(name: str, member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    if member.flag_bits & _LOCKED:
        cause = "is locked by a password. Zip it again without one"
    elif (way := member.compress_type) not in _READ:
        cause = f"is packed with {_NOT_READ.get(way, f'method {way}')}. Zip it again with Deflate"
    else:
        return member
    raise PeakmixError("unreadable_file", f"In the zip, {quoted(name)} {cause}.")


def _is_clutter(name: str) -> bool:
    parts = name.casefold().split("/")
    return any(part.startswith((".", "~$")) or part in ("__macosx", "thumbs.db") for part in parts)
