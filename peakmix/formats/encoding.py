"""Bytes as text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from peakmix.errors import PeakmixError
from peakmix.formats.terms import Terms

_CHUNK = 1 << 20  # bytes: a sample large enough that few wrong encodings pass


def match_encoding(data: bytes, usual: str | None = None) -> charset_normalizer.CharsetMatch | None:
    """The first that fits. A table is too unlike prose for the library's own ranking.

    Text that passes as UTF-8 is that, and nearly anything passes as Windows-1252.
    """
    order = [codecs.lookup(name).name for name in ("utf-8", "utf-16", usual or "utf-8", "cp1252")]
    fits = (
        charset_normalizer.from_bytes(
            data, cp_isolation=[name], threshold=10, enable_fallback=False
        ).best()
        for name in dict.fromkeys(order)
    )
    return next((fit for fit in fits if fit is not None), None)


def find_encoding(path: Path, terms: Terms) -> str:
    """Judge by the first stretch of the file that is not plain ASCII, since only that can tell."""
    if terms.given.encoding:
        return terms.given.encoding
    with path.open("rb") as file:
        chunks = iter(lambda: file.read(_CHUNK), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk), None)
        if sample is None:
            return "utf-8"
        if b"\0" not in sample:
            sample += file.readline(_CHUNK)
    if (best := match_encoding(sample, terms.usual.encoding)) is None:
        raise not_a_table()
    return codecs.lookup(best.encoding).name


def not_a_table() -> PeakmixError:
    """The refusal of bytes that are no text."""
    return PeakmixError(
        "unreadable_file",
        "The file is binary, and is not CSV, xlsx, Parquet, JSON Lines, gzip or zip. If it is text "
        "in an encoding other than UTF-8, UTF-16 or Windows-1252, set table.encoding.",
    )


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    """Without a byte-order mark, and with line ends as they are."""
    try:
        codec = "utf-8-sig" if encoding == "utf-8" else encoding
        with path.open(encoding=codec, newline="") as file:
            yield file
    except UnicodeError:
        message = (
            f"Part of the file is not {encoding} text. Set table.encoding, or save it as UTF-8."
        )
        raise PeakmixError("unreadable_file", message) from None
