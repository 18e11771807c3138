"""Read a new table as a model's training file was read, and type it by the model's columns."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import Column
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.categorical import UNSEEN
from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.cells import Cells
from peakmix.formats.opening import open_source
from peakmix.formats.source import Source
from peakmix.formats.terms import Terms
from peakmix.model.model import Model
from peakmix.options import TableOptions
from peakmix.runtime.context import Context
from peakmix.tables.embedder import Embedder
from peakmix.tables.raw import RawTable, read_raw
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, typed_blocks

_LEFT_OUT = b"left out"


def read_for_scoring(
    model: Model, data: Any, given: TableOptions, blocks: Spool, context: Context
) -> list[Notice]:
    """Fill `blocks` with typed ones, and return the warnings."""
    with TemporaryDirectory(prefix="peakmix-") as scratch:
        source = _open(model, data, Terms(given, context.limits), Path(scratch))
        raw = read_raw(source, context.limits, Path(scratch), context.within(0, 0.5).progress)
        needed = {column.given_as for column in model.features}
        if not needed & raw.evidence.keys():
            names = listed([quoted(name) for name in sorted(needed)])
            message = f"The file has none of the model's columns: {names}."
            raise PeakmixError("no_known_columns", message)
        columns = _restyled(model.features, raw)
        embedder = Embedder.of(raw, model.featurizers, context.within(0.5, 1), "auto")
        left_out = np.add(source.left_out, np.arange(1, len(source.left_out) + 1), dtype=float)
        unseen: set[str] = set()
        for _, typed in typed_blocks(raw, columns + model.identifiers, embedder):
            unseen |= {column.name for column in model.scalars if _has_unseen(typed, column)}
            last = np.inf if len(blocks) + 1 == len(raw.spool) else typed[ROW][-1].as_py()
            own, left_out = left_out[left_out < last], left_out[left_out > last]
            blocks.append(typed.replace_schema_metadata({_LEFT_OUT: json.dumps(own.tolist())}))
    absent = needed - raw.evidence.keys()
    return [
        *source.warnings,
        *embedder.warnings(),
        *_naming(absent, "missing_column", "The file lacks {}; taken as missing."),
        *_naming(
            unseen,
            "unseen_category",
            "Categories that the training file had rarely or never occur in {}.",
        ),
    ]


def rows_left_out(block: pa.RecordBatch) -> list[int]:
    """The numbers of the malformed rows that lay among those of a typed block."""
    return list(map(int, json.loads((block.schema.metadata or {}).get(_LEFT_OUT, "[]"))))


def _open(model: Model, data: Any, terms: Terms, scratch: Path) -> Source:
    """The first reading that shows a column of the model; or else the first that works at all."""
    needed = {column.given_as for column in model.features}
    failures: list[Source | PeakmixError] = []
    for each in _readings(terms, model.table.conventions):
        try:
            source = open_source(data, each, scratch)
        except PeakmixError as error:
            if error.code == "limit_exceeded":
                raise
            failures.append(error)
            continue
        if source.names is None or needed.intersection(source.names):
            return source
        failures.append(source)
    if isinstance(failures[0], PeakmixError):
        raise failures[0]
    return failures[0]


def _readings(terms: Terms, trained: TableOptions) -> Iterator[Terms]:
    """As the file shows; with ever more of the training file's layout; and with none of it."""
    given = terms.given.model_dump(exclude_none=True)
    guesses: list[dict[str, Any]] = [
        {},
        {"header_row": int(trained.header_row != 0)},
        trained.model_dump(include={"header_row", "delimiter"}),
        trained.model_dump(include={"header_row", "delimiter", "encoding"}),
    ]
    for options in dict.fromkeys(TableOptions(**guess | given) for guess in guesses):
        yield Terms(options, terms.limits, trained)
    yield terms


def _restyled(features: Sequence[Column], raw: RawTable) -> list[Column]:
    """The new file may write numbers or dates otherwise than the training file did."""
    found = raw.evidence
    typed = [(column.type, found[column.name]) for column in features if column.name in found]
    conventions = Conventions(raw.source.conventions, typed)
    return [c.restyled(found[c.name], conventions) if c.name in found else c for c in features]


def _has_unseen(typed: pa.RecordBatch, column: Scalar) -> bool:
    return not column.continuous and UNSEEN in Cells.of(typed[column.name]).values.to_numpy()


def _naming(names: set[str], code: str, message: str) -> list[Notice]:
    shown = listed([quoted(name) for name in sorted(names)])
    return [Notice(code=code, message=message.format(shown))] if names else []
