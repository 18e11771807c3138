"""A training table: read, given a schema, and typed."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from peakmix.errors import Notice, listed, quoted
from peakmix.formats.cells import Cells, fold, spell
from peakmix.options import Options
from peakmix.runtime.progress import Progress
from peakmix.tables.decide import decide
from peakmix.tables.parser import UNREADABLE, CellParser, expected
from peakmix.tables.raw import RawTable
from peakmix.tables.schema import Column, Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, Embedder, coded, raw_column, type_block

_MOST_STRAY_WORDS = 10_000


@dataclass
class Table:
    schema: Schema
    blocks: Spool
    warnings: list[Notice]


def draft_schema(raw: RawTable, options: Options) -> tuple[Schema, list[Notice], list[Notice]]:
    """The schema before typing, with its warnings and its doubts."""
    source, decision = raw.source, decide(raw.evidence, raw.source, options)
    schema = Schema(
        rows=raw.rows,
        format=source.format,
        conventions=source.conventions,
        columns=decision.columns,
    )
    return schema, source.warnings + decision.warnings, decision.doubts


def type_table(
    raw: RawTable,
    draft: Schema,
    embedders: Mapping[str, Embedder],
    folder: Path,
    progress: Progress,
) -> Table:
    """Type every column that matters, and finish the schema with what that shows."""
    kept = [column for column in draft.columns if column.role != "unused"]
    parsers = {column.name: CellParser(column) for column in kept if column.is_scalar}
    blocks, gaps, done = Spool(folder), _Gaps(), 0
    for numbers, block in raw.numbered_blocks():
        typed = type_block(block, numbers, kept, parsers, embedders)
        for name in parsers:
            typed = gaps.absorb(name, block, typed)
        blocks.append(typed)
        done += block.num_rows
        progress("reading", done / raw.rows)
    columns = [gaps.finished(c) if c.name in parsers else c for c in draft.columns]
    warnings = [gaps.warning(column) for column in columns if column.name in gaps.rows]
    return Table(draft.model_copy(update={"columns": columns}), blocks, warnings)


class _Gaps:
    """Counts missing values, and turns stray words among numbers into more of them."""

    def __init__(self) -> None:
        self.missing: Counter[str] = Counter()
        self.strays: Counter[str] = Counter()
        self.words: dict[str, dict[str, None]] = defaultdict(dict)
        self.rows: dict[str, list[int]] = defaultdict(list)

    def absorb(self, name: str, raw: pa.RecordBatch, typed: pa.RecordBatch) -> pa.RecordBatch:
        cells = Cells.of(typed[name])
        values = cells.values.to_numpy()
        if np.isfinite(values).all():
            return typed
        self.missing[name] += int(cells.counts()[~np.isfinite(values)].sum())
        stray = values == UNREADABLE
        if not len(rows := typed[ROW].to_numpy()[cells.spread(stray)]):
            return typed
        self.strays[name] += len(rows)
        self.rows[name] += rows[:10].tolist()
        if len(self.words[name]) < _MOST_STRAY_WORDS:
            words = Cells.of(raw_column(raw, name)).values.filter(stray).to_pylist()
            self.words[name] |= dict.fromkeys(fold(spell(word)) for word in words)
        mended = coded(np.where(stray, np.nan, values), cells.index)
        return typed.set_column(typed.schema.get_field_index(name), name, mended)

    def finished(self, column: Column) -> Column:
        codes = column.missing_codes + sorted(self.words.get(column.name, ()))
        return column.model_copy(
            update={"missing": self.missing[column.name], "missing_codes": codes}
        )

    def warning(self, column: Column) -> Notice:
        name = column.name
        words = listed([quoted(word) for word in self.words[name]], most=5)
        return Notice(
            code="stray_words",
            message=f"Column {quoted(name)} has cells that are not {expected(column)} ({words}) "
            f"in row {listed(self.rows[name], self.strays[name])}. They count as missing.",
        )
