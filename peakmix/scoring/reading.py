"""Read a new table as a model's training file was read, and type it by the model's columns."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import Column
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.categorical import UNSEEN
from peakmix.errors import Notice, listed, quoted
from peakmix.formats.cells import Cells
from peakmix.formats.terms import Terms
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.runtime.context import Context
from peakmix.runtime.progress import silent
from peakmix.tables.embedder import Embedder
from peakmix.tables.raw import RawTable, read_raw
from peakmix.tables.reopening import absent_columns, reopen, restyled
from peakmix.tables.rollup import roll_up_again
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, typed_blocks

_LEFT_OUT = b"left out"
_REMEDY = "To score without, name them in the option `optional`."


class Reading(NamedTuple):
    """What is learnt of a table on its way into typed blocks."""

    warnings: list[Notice]
    as_of: str | None
    """The day to which recency counted."""


def read_for_scoring(
    model: Model, data: Any, given: Options, blocks: Spool, context: Context, describe: bool = False
) -> Reading:
    """Fill `blocks` with typed ones; also of the columns that are only there to `describe`."""
    table, optional = model.table, [*given.optional, *model.options.get("optional", ())]
    with TemporaryDirectory(prefix="peakmix-") as name:
        source = reopen(table, data, Terms(given.table, context.limits), scratch := Path(name))
        if source.names:  # so that a large file is refused before it is read
            absent_columns(table, source.names, optional, _REMEDY)
        raw = read_raw(source, context.limits, scratch, context.within(0, 0.5).progress)
        absent, as_of = absent_columns(table, raw.evidence, optional, _REMEDY), None
        if table.roll_up:
            source, as_of = roll_up_again(raw, table.roll_up, context)
            raw = read_raw(source, context.limits, scratch / "rows", silent)
        checked = [c for c in table.with_role("outcome", "weight") if c.name in raw.evidence]
        described = [
            c for c in table.with_role("describe") if describe and c.given_as in raw.evidence
        ]
        embedder = Embedder.of(raw, model.featurizers, context.within(0.5, 1), "auto")
        columns = restyled(model.features + checked + described, raw) + model.identifiers
        unseen = _fill(blocks, raw, columns, embedder, model)
    unweighted = {c.name for c in table.with_role("weight") if checked and c not in checked}
    warnings = [
        *source.warnings,
        *embedder.warnings(),
        *_naming(absent, "missing_column", "The file lacks {}; taken as missing."),
        *_naming(unweighted, "missing_column", "The file lacks {}; its outcomes are unweighted."),
        *_naming(
            unseen,
            "unseen_category",
            "Categories that the training file had rarely or never occur in {}.",
        ),
    ]
    return Reading(warnings, as_of)


def _fill(
    blocks: Spool, raw: RawTable, columns: list[Column], embedder: Embedder, model: Model
) -> set[str]:
    """Returns the names of the columns that hold unseen levels."""
    gaps, unseen = raw.source.left_out, set[str]()
    left_out = np.add(gaps, np.arange(1, len(gaps) + 1), dtype=float)
    for _, typed in typed_blocks(raw, columns, embedder):
        unseen |= {column.name for column in model.scalars if _has_unseen(typed, column)}
        last = np.inf if len(blocks) + 1 == len(raw.spool) else typed[ROW][-1].as_py()
        own, left_out = left_out[left_out < last], left_out[left_out > last]
        blocks.append(typed.replace_schema_metadata({_LEFT_OUT: json.dumps(own.tolist())}))
    return unseen


def rows_left_out(block: pa.RecordBatch) -> list[int]:
    """The numbers of the malformed rows that lay among those of a typed block."""
    return list(map(int, json.loads((block.schema.metadata or {}).get(_LEFT_OUT, "[]"))))


def _has_unseen(typed: pa.RecordBatch, column: Scalar) -> bool:
    return not column.continuous and UNSEEN in Cells.of(typed[column.name]).values.to_numpy()


def _naming(names: set[str], code: str, message: str) -> list[Notice]:
    shown = listed([quoted(name) for name in sorted(names)])
    return [Notice(code=code, message=message.format(shown))] if names else []
