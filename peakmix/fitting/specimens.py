"""The rows from which a model's scorecard and rules are worked out."""

from pathlib import Path
from typing import Any

import numpy as np

from peakmix.errors import PeakmixError, issue
from peakmix.fitting import files
from peakmix.fitting.checks import LEAST_ROWS
from peakmix.fitting.workset import Workset
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.context import Context
from peakmix.scoring.batch import open_batch
from peakmix.scoring.score import score_rows
from peakmix.tables.sample import Ranked, evenly, rows_at
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

_ROWS, _CELLS = 20_000, 4_000_000  # a share is then right to about half a per cent
"""A density needs neighbours, and a scorecard a row to be checked on."""


def specimens(model: Model, blocks: Spool, order: Indexes) -> Rows:
    """An even sample of a typed table, whose rows have this hash `order`."""
    vectors = sum(len(reducer.mean) for reducer in model.score.embedding.inputs.reducers)
    size = min(_ROWS, _CELLS // (len(model.scalars) + vectors))
    return rows_at(blocks, evenly(order, size), model.features)


def stored_specimens(model: Model, folder: Path) -> Rows:
    """From the working set that its fit left in `folder`."""
    order = Workset.from_bytes((folder / files.WORKSET).read_bytes()).order
    return specimens(model, Spool(folder / files.BLOCKS), order)


def read_specimens(model: Model, data: Any) -> Rows:
    """From a path or a table in memory, read as for a batch, without rows that it would refuse."""
    with open_batch(model, data, Options(), Context()) as batch:
        rows = specimens(model, batch.blocks, Ranked.of(batch.blocks, model.features).order)
    issue(batch.warnings)
    scores = score_rows(model.score, rows)
    if len(good := np.flatnonzero(~scores.unreadable.any(axis=1) & ~scores.blank)) < LEAST_ROWS:
        message = f"Only {len(good)} rows can be scored, and at least {LEAST_ROWS} are needed."
        raise PeakmixError("too_few_rows", message)
    return rows.take(good)
