"""Lines become one row for each key. Memory grows with the keys, and not with the lines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from peakmix.columns.base.column import UNREADABLE, written
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.cells import ALWAYS_MISSING, Cells, spell
from peakmix.formats.source import Source, block_rows
from peakmix.options import ColumnType
from peakmix.runtime.arrays import Values
from peakmix.runtime.context import Context
from peakmix.tables.embedder import Embedder
from peakmix.tables.raw import RawTable
from peakmix.tables.reopening import restyled
from peakmix.tables.schema import Figure, RollUp
from peakmix.tables.typed import ROW, numbers_of, typed_blocks

_KEY, _DAY = "key", 86_400
_MERGE_FROM = 500_000  # rows of partial totals; merging sooner would only repeat work
_DIGITS = 12  # of a sum; the later ones depend on the order of its terms
_ROWS_NAMED = 10  # as many as a message lists
_REASONS = {
    "count": "the key's number of lines",
    "sum": "the sum over the key's lines",
    "mean": "the mean over the key's lines",
    "share": "the share of the key's lines",
    "same": "the same on all of the key's lines",
    "recency": "days from the key's last line to {}",
    "tenure": "days from the key's first line to {}",
}


@dataclass(frozen=True)
class Totals:
    """For each key, in the order of their first lines: what its figures are made from."""

    table: pa.Table
    """Each column is named for how it is merged, as in `max 3`, and then for its figure."""
    warnings: list[Notice]

    @classmethod
    def of(cls, blocks: Iterable[pa.RecordBatch], key: str, figures: Sequence[Figure]) -> "Totals":
        """From typed blocks of lines. A line with no key is left out, and named."""
        parts, keyless, count = list[pa.Table](), list[int](), 0
        for block in blocks:
            terms = pa.table({_KEY: block[written(key)], **_terms(block, figures)})
            blank = pc.is_in(pc.utf8_lower(terms[_KEY]), pa.array(ALWAYS_MISSING))
            if lacking := block[ROW].filter(blank).to_pylist():
                keyless, count = (keyless + lacking)[:_ROWS_NAMED], count + len(lacking)
                terms = terms.filter(pc.invert(blank))
            parts.append(_merged([terms]))
            if sum(map(len, parts[1:])) > max(_MERGE_FROM, len(parts[0])):
                parts = [_merged(parts)]
        if not len(table := _merged(parts).sort_by("min line")):
            message = f"Column {quoted(key)} is blank on every line. Choose another `group_by.key`."
            raise PeakmixError("invalid_options", message)
        message = f"Left out lines with no {quoted(key)}: row {listed(keyless, count)}."
        return cls(table, [Notice(code="lines_without_key", message=message)] * bool(count))

    def __getitem__(self, name: str) -> Values:
        return np.asarray(self.table[name].to_numpy(), np.float64)

    def steady(self, figures: Sequence[Figure]) -> set[str]:
        """The columns that no key has two values of, where some key has several lines."""
        if len(self.table) == self["sum lines"].sum():
            return set()
        return {
            f.of
            for at, f in enumerate(figures)
            if not (self[f"min {at}"] < self[f"max {at}"]).any()
        }

    def last_day(self, figures: Sequence[Figure]) -> str | None:
        """Of any line."""
        ends = [self[f"max {at}"] for at, each in enumerate(figures) if each.how == "recency"]
        known = [end[np.isfinite(end)] for end in ends if np.isfinite(end).any()]
        return str(np.datetime64(int(known[0].max() // _DAY), "D")) if known else None


def rolled_up(totals: Totals, recipe: RollUp, lines: Source) -> Source:
    """A table of the keys and their figures, to be read like any other."""
    columns = {column.name: column for column in scalars_of(recipe.columns)}
    declared: dict[str, tuple[ColumnType, str]] = {recipe.by.key: ("identifier", "the key")}
    for each in recipe.figures:
        as_written = each.how == "same" and not columns[each.of].continuous
        kind: ColumnType = "numeric"
        if as_written:
            kind = "ordinal" if columns[each.of].ordered else "categorical"
        declared[each.name] = kind, _REASONS[each.how].format(recipe.as_of)
    step = block_rows(len(declared))

    def blocks() -> Iterator[pa.RecordBatch]:
        for start in range(0, len(totals.table), step):
            part = replace(totals, table=totals.table.slice(start, step))
            cells = [
                _cells(_figure(part, at, each, recipe.as_of), each, columns.get(each.of))
                for at, each in enumerate(recipe.figures)
            ]
            yield pa.record_batch([part.table[_KEY].combine_chunks(), *cells], list(declared))

    return replace(
        lines,
        blocks=blocks(),
        names=list(declared),
        declared=declared,
        warnings=lines.warnings + totals.warnings,
        left_out=[],
    )


def roll_up_again(raw: RawTable, recipe: RollUp, context: Context) -> tuple[Source, str | None]:
    """New lines by a model's recipe, and the day to which their recency counts.

    That is their last day, but none before the training file's: some customers' lines, cut from
    that file, are then rolled up just as they were in it.
    """
    given = [c for c in recipe.columns if c.given_as in raw.evidence and c.role != "unused"]
    key = [column for column in given if column.name == recipe.by.key]
    columns = restyled(key + scalars_of(given), raw)
    figures = [each for each in recipe.figures if each.of in {c.name for c in columns}]
    typed = typed_blocks(raw, columns, Embedder({}, None, raw.rows, context, "cpu"))
    totals = Totals.of((block for _, block in typed), recipe.by.key, figures)
    as_of = max(filter(None, [totals.last_day(figures), recipe.as_of]), default=None)
    again = recipe.model_copy(update={"figures": figures, "as_of": as_of})
    return rolled_up(totals, again, raw.source), as_of


def _terms(block: pa.RecordBatch, figures: Sequence[Figure]) -> dict[str, pa.Array]:
    """What each line adds. An unreadable cell is infinite, and so is all that is made of it."""
    terms = {"min line": block[ROW].to_numpy(), "sum lines": np.ones(block.num_rows)}
    for at, figure in enumerate(figures):
        if figure.how == "count":
            continue
        values = numbers_of(block, figure.of)
        if figure.how == "share":
            values = np.where(values == UNREADABLE, values, values == figure.level)
        if figure.how in ("sum", "mean", "share"):
            terms |= {f"sum {at}": values, f"sum {at} known": ~np.isnan(values) * 1.0}
        else:
            terms |= {f"min {at}": values, f"max {at}": values}
    return {name: pa.array(values, from_pandas=True) for name, values in terms.items()}


def _merged(parts: list[pa.Table]) -> pa.Table:
    whole = pa.concat_tables(parts)
    names = whole.schema.names[1:]
    merged = whole.group_by(_KEY, use_threads=False).aggregate([(n, n[:3]) for n in names])
    return merged.rename_columns({f"{name}_{name[:3]}": name for name in names})


def _figure(totals: Totals, at: int, figure: Figure, as_of: str | None) -> Values:
    if figure.how == "count":
        return totals["sum lines"]
    if figure.how in ("sum", "mean", "share"):
        known = 1 if figure.how == "sum" else totals[f"sum {at} known"].clip(1)
        return totals[f"sum {at}"] / known
    first, last = totals[f"min {at}"], totals[f"max {at}"]
    if figure.how == "same":
        return last
    today = np.datetime64(as_of or "1970", "D").astype(float)
    days = today - np.floor((last if figure.how == "recency" else first) / _DAY)
    return np.where(last == UNREADABLE, UNREADABLE, days)


def _cells(values: Values, figure: Figure, column: Scalar | None) -> pa.Array:
    """A level is spelt out again."""
    if figure.how == "same" and column and not column.continuous:
        distinct, index = np.unique(values, return_inverse=True)
        words = [_level(column, each) for each in distinct.tolist()]
        return Cells(pa.array(words), index).packed()
    if figure.how in ("sum", "mean"):
        scale = 10 ** (_DIGITS - np.log10(np.abs(values).clip(1e-9, 1e99)).round())
        values = np.round(values * scale) / scale
    return pa.array(values, from_pandas=True)


def _level(column: Scalar, value: float) -> str:
    return "" if np.isnan(value) else spell(column.shown(value) or "(another)")
