"""In a training table, what cannot be read counts as missing, and the user is told."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import UNREADABLE, Column
from peakmix.columns.base.embedded import embedded_of
from peakmix.columns.base.modality import as_lists, modalities_of
from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice, listed, quoted
from peakmix.formats.cells import Cells, fold, spell
from peakmix.tables.raw import raw_column
from peakmix.tables.typed import ROW, matrix_of

_MOST_STRAY_WORDS = 10_000  # each is stored with the model
_ROWS_NAMED = 10  # as many as a message lists


class Gaps:
    """Counts the missing values of some columns, block by block."""

    def __init__(self, columns: Sequence[Column], rows: int) -> None:
        self._scalars, self._modalities = scalars_of(columns), modalities_of(columns)
        self._missing = dict.fromkeys((c.name for c in (*self._scalars, *self._modalities)), 0)
        self._table_rows = rows
        self._strays: Counter[str] = Counter()
        self._words: dict[str, dict[str, None]] = defaultdict(dict)
        self._rows: dict[str, list[int]] = defaultdict(list)

    def absorb(self, raw: pa.RecordBatch, typed: pa.RecordBatch) -> pa.RecordBatch:
        """The typed block, with NaN for all that was unreadable."""
        mended = {column.name: self._numbers(column.name, raw, typed) for column in self._scalars}
        mended |= {column.name: self._vectors(column.name, typed) for column in self._modalities}
        for name, cells in mended.items():
            if cells is not None:
                typed = typed.set_column(typed.schema.get_field_index(name), name, cells)
        return typed

    def _numbers(self, name: str, raw: pa.RecordBatch, typed: pa.RecordBatch) -> pa.Array | None:
        cells = Cells.of(typed[name])
        values = cells.values.to_numpy()
        if np.isfinite(values).all():
            return None
        self._missing[name] += int(cells.counts()[~np.isfinite(values)].sum())
        stray = values == UNREADABLE
        if not len(rows := typed[ROW].to_numpy()[cells.spread(stray)]):
            return None
        self._strays[name] += len(rows)
        self._rows[name] += rows[:_ROWS_NAMED].tolist()
        if len(self._words[name]) < _MOST_STRAY_WORDS:
            words = Cells.of(raw_column(raw, name)).values.filter(stray).to_pylist()
            self._words[name] |= dict.fromkeys(fold(spell(word)) for word in words)
        return Cells(pa.array(np.where(stray, np.nan, values)), cells.index).packed()

    def _vectors(self, name: str, typed: pa.RecordBatch) -> pa.Array | None:
        matrix = matrix_of(typed, name)
        self._missing[name] += int((~np.isfinite(matrix[:, 0])).sum())
        stray = matrix[:, :1] == UNREADABLE
        return as_lists(np.where(stray, np.nan, matrix)) if stray.any() else None

    def noted(self, column: Column) -> Column:
        """With its count, and with its stray words as codes, so that scoring accepts them too."""
        if (missing := self._missing.get(column.name)) is None:
            return column
        if missing == self._table_rows and embedded_of([column]):
            why = "none of its files can be used"
            return column.changed(missing=missing, role="unused", reason=why)
        codes = column.missing_codes + sorted(self._words.get(column.name, ()))
        return column.changed(missing=missing, missing_codes=codes)

    def warnings(self) -> list[Notice]:
        """One for each column with stray words."""
        return [self._warning(column) for column in self._scalars if column.name in self._rows]

    def _warning(self, column: Column) -> Notice:
        name = column.name
        words = listed([quoted(word) for word in self._words[name]], most=5)
        return Notice(
            code="stray_words",
            message=f"Column {quoted(name)} has cells that are not {column.expected} ({words}) "
            f"in row {listed(self._rows[name], self._strays[name])}. They count as missing.",
        )
