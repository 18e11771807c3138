"""An order for columns and a sample of rows that depend on the typed values alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from peakmix.columns.base.column import Column
from peakmix.columns.base.modality import modalities_of
from peakmix.columns.base.scalar import scalars_of
from peakmix.formats.cells import Cells
from peakmix.runtime.arrays import Indexes, Mask, Values
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, Rows, matrix_of

Hashes = NDArray[np.uint64]
_LARGEST = np.finfo(np.float64).max
_MASK = 2**64 - 1
_SAMPLE_CELLS = 40_000_000  # 320 MB of values


@dataclass(frozen=True)
class Ranked:
    """A typed table whose columns and rows are ordered by their content alone."""

    blocks: Spool
    features: list[Column]
    order: Indexes
    firsts: Indexes
    """Where in `order` each distinct row first appears."""

    @classmethod
    def of(cls, blocks: Spool, columns: list[Column], ties: Sequence[Values] = ()) -> "Ranked":
        """Hash and order the rows by the given columns, and equal rows by their `ties`."""
        features, hashes = _canonical_order(blocks, [*scalars_of(columns), *modalities_of(columns)])
        order = np.lexsort([*ties, hashes]) if ties else np.argsort(hashes)
        return cls(blocks, features, order, _firsts(hashes[order]))

    def among(self, wanted: Mask) -> "Ranked":
        """With only some of the table's rows."""
        kinds, kept = np.zeros(len(self.order), np.intp), wanted[self.order]
        kinds[self.firsts] = 1
        return replace(self, order=self.order[kept], firsts=_firsts(kinds.cumsum()[kept]))

    def room(self, size: int) -> int:
        """So many rows, or fewer of a very wide table."""
        return min(size, _SAMPLE_CELLS // len(self.features))

    def choose(self, size: int) -> Indexes:
        """The positions of an even sample."""
        return evenly(self.order, self.room(size), self.firsts)


def rows_at(blocks: Spool, positions: Indexes, columns: list[Column]) -> Rows:
    """The typed values of some rows."""
    return Rows.of(take_rows(blocks, positions, [column.name for column in columns]), columns)


def content_hashes(blocks: Spool, columns: Sequence[Column]) -> Hashes:
    """Of each row. Unlike the order, they do not depend on the table's other rows."""
    return _row_hashes(blocks, columns, _mix(np.arange(len(columns), dtype=np.uint64)).tolist())


def _canonical_order(blocks: Spool, columns: Sequence[Column]) -> tuple[list[Column], Hashes]:
    """The columns, scalars first, in an order that shuffling cannot change; and each row's hash.

    A column is first known by the values that it holds. Columns that hold the same values are
    then told apart by the rows in which they hold them.
    """
    salts = [0] * len(columns)
    for block in blocks:
        for at, column in enumerate(columns):
            cells, hashes = _hashed(block, column)
            salts[at] += int(hashes @ cells.counts().astype(np.uint64))
    rows = _row_hashes(blocks, columns, salts)
    for _ in range(3):
        if len({salt & _MASK for salt in salts}) == len(salts):
            break
        start = 0
        for block in blocks:
            context = rows[start : (start := start + block.num_rows)]
            for at, column in enumerate(columns):
                cells, hashes = _hashed(block, column)
                salts[at] += int(_mix(cells.spread(hashes) ^ context).sum())
        rows = _row_hashes(blocks, columns, salts)
    ordered = [columns[at] for at in sorted(range(len(columns)), key=lambda at: salts[at] & _MASK)]
    return [*scalars_of(ordered), *modalities_of(ordered)], rows


def _firsts(ordered: NDArray[Any]) -> Indexes:
    return np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])


def evenly(order: Indexes, size: int, firsts: Indexes | None = None) -> Indexes:
    """Up to `size` rows. Even steps through the hash order keep duplicates in proportion."""
    picks = np.linspace(0, len(order), min(size, len(order)), endpoint=False).astype(np.intp)
    if firsts is not None and len(firsts) <= size // 4:  # few enough to give each a place
        picks = np.union1d(picks, firsts)
    return order[picks]


def stratified(
    labels: Indexes, size: int, least: int, random: np.random.Generator | None = None
) -> Indexes:
    """About `size` positions, from each cluster by its size but no fewer than `least`."""
    picks = []
    for cluster in range(labels.max() + 1):
        rows = np.flatnonzero(labels == cluster)
        rows = rows if random is None else random.permutation(rows)
        picks.append(rows[: max(least, round(len(rows) * size / len(labels)))])
    return np.sort(np.concatenate(picks))


def take_rows(blocks: Spool, chosen: Indexes, names: Sequence[str]) -> pa.RecordBatch:
    """The rows at the chosen positions, in that order, with their row numbers."""
    order, names = np.argsort(chosen), [ROW, *names]
    in_file_order, places = chosen[order], np.empty_like(order)
    places[order] = np.arange(len(order))
    parts, start = [], 0
    for block in blocks:
        low, high = np.searchsorted(in_file_order, [start, start + block.num_rows])
        part = block.select(names).take(in_file_order[low:high] - start)
        parts.append(pa.record_batch(list(map(_decoded, part.columns)), names=names))
        start += block.num_rows
    return pa.concat_batches(parts).take(places)


def _decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _row_hashes(blocks: Spool, columns: Sequence[Column], salts: list[int]) -> Hashes:
    parts = []
    for block in blocks:
        total = np.zeros(block.num_rows, np.uint64)
        for column, salt in zip(columns, salts, strict=True):
            cells, hashes = _hashed(block, column)
            total += cells.spread(_mix(hashes + np.uint64(salt & _MASK)))
        parts.append(total)
    return np.concatenate(parts)


def _hashed(block: pa.RecordBatch, column: Column) -> tuple[Cells, Hashes]:
    cells = Cells.of(block[column.name])
    if not pa.types.is_fixed_size_list(cells.values.type):
        return cells, _hash_numbers(cells.values.to_numpy())
    digests = (blake2b(row, digest_size=8).digest() for row in matrix_of(block, column.name))
    return cells, np.frombuffer(b"".join(digests), np.uint64)


def _hash_numbers(values: NDArray[Any]) -> Hashes:
    """By the first 11 digits or so, which survive a trip through a spreadsheet."""
    numbers = (values.astype(np.float64) + 0.0).clip(-_LARGEST, _LARGEST)
    bits = np.where(numbers == numbers, numbers, np.pi * 1e300).view(np.uint64)
    return _mix(((bits + np.uint64(1 << 15)) >> np.uint64(16)) + np.uint64(1))


def _mix(bits: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))
