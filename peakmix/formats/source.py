"""What every file format gives to the typing code."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa

from peakmix.errors import Notice, PeakmixError
from peakmix.formats.archive import Archive
from peakmix.formats.encoding import sample_of
from peakmix.formats.terms import Terms
from peakmix.options import ColumnType, TableOptions

_BLOCK_CELLS = 2_000_000  # tens of megabytes: memory stays flat, and calls into Arrow stay few


@dataclass
class Source:
    """A table being read. The fields are complete once `blocks` is exhausted.

    A block's columns are strings (perhaps dictionary-encoded), float64 or lists of float32.
    """

    format: str
    blocks: Iterator[pa.RecordBatch] = field(default_factory=lambda: iter(()))
    conventions: TableOptions = field(default_factory=TableOptions)
    names: list[str] | None = None
    """The columns, where they had to be found before any row could be read."""
    declared: dict[str, tuple[ColumnType, str]] = field(default_factory=dict)
    """The types that the format itself gives to some columns, and why."""
    encoding_sample: str | None = None
    sheets: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    left_out: list[int] = field(default_factory=list)
    """For each malformed row, how many good rows came before it."""
    archive: Archive | None = None
    fraction_read: float = 0.0

    def decoded(self, path: Path, terms: Terms) -> "Source":
        """Itself, once it has noted how the letters of this text file are read."""
        self.encoding_sample, warnings = sample_of(path, str(self.conventions.encoding), terms)
        self.warnings += warnings
        return self


def block_rows(width: int) -> int:
    """How many rows a block of so many columns has."""
    return min(100_000, max(256, _BLOCK_CELLS // max(width, 1)))


def empty_file(has_header: bool = False) -> PeakmixError:
    """The refusal of a table with no rows."""
    said = (
        "has a header, but no rows of data under it" if has_header else "is empty: it holds no rows"
    )
    return PeakmixError("empty_file", f"The file {said}.")


def clean_name(name: str) -> str:
    """A column's name without what cannot be seen in it."""
    return " ".join(
        unicodedata.normalize("NFC", name).replace("\ufeff", "").replace("\0", "").split()
    )


def matching_names(found: Iterable[str], wanted: Collection[str]) -> dict[str, str]:
    """The wanted name for each found one that differs from it only in case or spacing.

    An exact match comes first, and a name that could be either of two matches none.
    """
    found = list(found)
    sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((set(found) - set(wanted), set(wanted) - set(found))):
        for name in names:
            sides[_loose(name)][side].append(name)
    return {own[0]: other[0] for own, other in sides.values() if len(own) == len(other) == 1}


@lru_cache(maxsize=1 << 14)
def _loose(name: str) -> str:
    return clean_name(name).casefold().replace(" ", "").replace("_", "")


def flattened(record: Mapping[Any, Any], depth: int = 8) -> Mapping[Any, Any]:
    """With the keys of any object inside it, to some `depth`, as `outer.inner`."""
    if not depth or dict not in map(type, record.values()):
        return record
    flat: dict[Any, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": each for name, each in flattened(value, depth - 1).items()}
        else:
            flat[key] = value
    return flat


def unique_names(names: list[str]) -> list[str]:
    """Give a blank name its position and a repeated one a suffix."""
    cleaned = list(map(clean_name, names))
    reserved = set(cleaned)
    result: dict[str, None] = {}
    for position, name in enumerate(cleaned, 1):
        base = candidate = name or f"column_{position}"
        copy = 1
        while candidate in result or (candidate != name and candidate in reserved):
            copy += 1
            candidate = f"{base}_{copy}"
        result[candidate] = None
    return list(result)
