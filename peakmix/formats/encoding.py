"""Bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer

from peakmix.errors import Notice, PeakmixError, quoted
from peakmix.formats.terms import Terms

_WORD = re.compile(r'[^\s,;|"\d]{1,30}')
_SAMPLE_WORDS = 5
_CHUNK = 1 << 20  # bytes: a sample large enough that few wrong encodings pass


def match_encoding(data: bytes, usual: str | None = None) -> tuple[str, str] | None:
    """The first that fits, and the text. A table is too unlike prose for the library's ranking.

    Text that passes as UTF-8 is that, and nearly anything passes as Windows-1252.
    """
    order = [codecs.lookup(name).name for name in ("utf-8", "utf-16", usual or "utf-8", "cp1252")]
    fits = charset_normalizer.from_bytes(
        data, cp_isolation=order, threshold=10, enable_fallback=False, preemptive_behaviour=False
    )
    names = {codecs.lookup(name).name: fit for fit in fits for name in fit.could_be_from_charset}
    return next(((name, str(names[name])) for name in order if name in names), None)


def find_encoding(path: Path, terms: Terms) -> str:
    """As it was given, or as the file's first letters that are not ASCII show it."""
    if terms.given.encoding or (sample := _telling_bytes(path)) is None:
        return terms.given.encoding or "utf-8"
    if (best := match_encoding(sample, terms.usual.encoding)) is None:
        raise not_a_table()
    return best[0]


def sample_of(path: Path, encoding: str, terms: Terms) -> tuple[str | None, list[Notice]]:
    """Unless the file is UTF-8, with some of its words as they were read; and a word on a guess."""
    if encoding == "utf-8":
        return None, []
    text = (_telling_bytes(path) or b"").decode(encoding, "ignore")
    words = dict.fromkeys(_WORD.findall(text.removeprefix("\ufeff")))
    odd = [word for word in words if not word.isascii()]
    sample = ", ".join((odd or list(words))[:_SAMPLE_WORDS])
    if encoding not in ("utf-16", terms.given.encoding, terms.usual.encoding):
        message = (
            f"The file is not UTF-8, and was read as {encoding}: {quoted(sample)}. "
            "If those letters are wrong, set table.encoding."
        )
        return sample, [Notice(code="encoding_assumed", message=message)]
    return sample, []


def _telling_bytes(path: Path) -> bytes | None:
    """The first stretch of the file that is not plain ASCII, since only that can tell."""
    with path.open("rb") as file:
        chunks = iter(lambda: file.read(_CHUNK), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk), None)
        return sample + file.readline(_CHUNK) if sample and b"\0" not in sample else sample


def not_a_table() -> PeakmixError:
    """The refusal of bytes that are no text."""
    return PeakmixError(
        "unreadable_file",
        "The file is binary, and in no format that is read. Save it as CSV. If it is text "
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
