"""Open a table by what it holds, whatever its name."""

import bz2
import codecs
import gzip
import lzma
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from peakmix.errors import PeakmixError
from peakmix.formats.archive import DAMAGE, Archive
from peakmix.formats.arff import read_arff
from peakmix.formats.delimited import read_delimited
from peakmix.formats.excel import check_extent, read_excel
from peakmix.formats.feather import read_feather
from peakmix.formats.frames import read_frame
from peakmix.formats.jsons import read_json
from peakmix.formats.linking import link, records_by_stem
from peakmix.formats.mediums import SUFFIXES
from peakmix.formats.parquet import read_parquet
from peakmix.formats.source import Source
from peakmix.formats.statistical import read_sas, read_sas_transport, read_spss, read_stata
from peakmix.formats.terms import Terms
from peakmix.runtime.limits import Limits

Reader = Callable[[Path, Terms], Source]
_START = 1 << 14  # bytes: past the comments that some formats open with
_ZIP = b"PK\x03\x04", b"PK\x05\x06"
_PACKINGS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_READERS: dict[bytes, Reader] = {
    rb"PAR1": read_parquet,
    rb"ARROW1": read_feather,
    rb"\xd0\xcf\x11\xe0": read_excel,
    rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00": read_stata,
    rb"\$FL[23]@": read_spss,
    rb"\x00{12}\xc2\xea\x81\x60": read_sas,
    rb"HEADER RECORD\*{7}LIB": read_sas_transport,
    rb"(?i:\s*+(?:%[^\n]*+\s++)*+@relation\s)": read_arff,
    rb'\s*(?:\{\s*["}]|\[\s*[{\[\]])'
    rb'|(?:(?://|```)[^\n]*\n)*+(?:[^\n]*\n)?\s*(?:\[\s*)?\{\s*"[^"\n]*":': read_json,
}
_AS_A_TABLE = "Save its table as CSV or xlsx."
_UNPACK = "Unpack it, or pack it as zip or gzip."
_NOT_READ: dict[bytes, tuple[str, str]] = {
    rb"(?i:\s*<(?:!doctype|html|table\b))": ("a web page", _AS_A_TABLE),
    rb"\s*<(?:\?xml|[A-Za-z][\w:-]*(?:\s[^<>]*)?>\s*<)": ("XML", _AS_A_TABLE),
    rb"%PDF-|\{\\rtf|\\(?:documentclass|begin\{)": ("a document", _AS_A_TABLE),
    rb"\x93NUMPY": ("a NumPy array", "Save it as CSV, or pass it to the client as an array."),
    rb"\x80[\x02-\x05]": ("a Python pickle, which is never opened", "Save it as Parquet."),
    rb"RD[XAB][23]\n|X\n\x00\x00\x00[\x02\x03]": ("R data", "Save it with write.csv."),
    rb"MATLAB \d": ("MATLAB data", _AS_A_TABLE),
    rb"\x89HDF": ("HDF5", "Save it as Parquet or CSV."),
    rb"FEA1": ("Feather of version 1", "Save it as version 2, or as Parquet."),
    rb"Obj\x01": ("Avro", "Save it as Parquet or CSV."),
    rb"ORC[\x00-\x1f]": ("ORC", "Save it as Parquet or CSV."),
    rb"SQLite format 3|.{4}Standard (?:Jet|ACE)": ("a database", "Export one table as CSV."),
    rb"(?i:\s*+(?:(?:--|/\*)[^\n]*+\s++)*+(?:(?:create|drop) table |insert into \S+ (?:\(|values)"
    rb"|begin transaction;|pragma \w+=|set \w+ = ))": ("an SQL dump", "Export the table as CSV."),
    rb"(?:---\s+)?- \w+: [^\n]*\n  \w+: ": ("YAML", "Save it as JSON or CSV."),
    rb"(?:[-+]?[\d.]++(?: \d++:[-\d.e]++)++ *\r?\n){2}": (
        "in the LIBSVM format",
        "Save it as CSV.",
    ),
    rb".{257}ustar": ("a tar archive", _UNPACK),
    rb"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    rb"Rar!\x1a": ("a RAR archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("packed with Zstandard", _UNPACK),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}W|.{4}ftyp": ("one media file", "Zip many together."),
}


def open_source(data: Any, terms: Terms, scratch: Path) -> Source:
    """Start to read a path or a table in memory. What has to be unpacked goes into `scratch`."""
    if not isinstance(data, str | Path):
        return read_frame(data, terms)
    path, limits = Path(data), terms.limits
    if unpack := _look_up(_PACKINGS, _start(path)):
        with unpack(path) as packed:
            path = _unpack(packed, scratch, limits)
    if (archive := open_archive(path, limits)) is None or archive.is_workbook:
        return _open_table(path, terms)
    if archive.table is None:
        source = Source("zip", records_by_stem(archive), terms.given)
        source.declared = {"name": ("identifier", "file names"), "text": ("text", "text files")}
        source.declared |= {each: (each, f"{each} files") for each in SUFFIXES}
    else:
        with archive.open(archive.table) as packed:
            source = _open_table(_unpack(packed, scratch, limits), terms)
        link(source, archive)
    source.archive = archive
    return source


def open_archive(path: Path, limits: Limits) -> Archive | None:
    """The upload as a zip, if it is one."""
    return Archive(path, limits) if _start(path).startswith(_ZIP) else None


def _open_table(path: Path, terms: Terms) -> Source:
    if book := open_archive(path, terms.limits):
        with _damage_reported():
            check_extent(book.parts("sheet"), book.parts("sharedStrings"), terms.limits)
        return read_excel(path, terms)
    start = _start(path)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        start = start.decode("utf-16", "ignore").encode()
    start = start.removeprefix(codecs.BOM_UTF8)
    if read := _look_up(_READERS, start):
        return read(path, terms)
    if not terms.given.delimiter and (other := _look_up(_NOT_READ, start)):
        raise PeakmixError("unreadable_file", "The file is {}. {}".format(*other))
    return read_delimited(path, terms)


_Found = TypeVar("_Found")


def _look_up(by_pattern: Mapping[bytes, _Found], start: bytes) -> _Found | None:
    return next((each for key, each in by_pattern.items() if re.match(key, start, re.DOTALL)), None)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_START)


def _unpack(packed: IO[bytes], scratch: Path, limits: Limits) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as target:
        while True:
            with _damage_reported():
                if not (chunk := packed.read(1 << 20)):
                    return Path(target.name)
            limits.check_unpacked(target.tell() + len(chunk))
            target.write(chunk)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise PeakmixError("unreadable_file", f"The packed file is damaged: {error}.") from None
