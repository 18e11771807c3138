"""How one model's clusters map to another's."""

from pathlib import Path

import numpy as np

from peakmix.columns.base.column import UNREADABLE
from peakmix.fitting.files import BLOCKS, WORKSET
from peakmix.fitting.workset import Workset
from peakmix.model.model import Model
from peakmix.results.clusters import Move
from peakmix.runtime.arrays import Floats
from peakmix.scoring.score import score_rows
from peakmix.tables.sample import evenly, rows_at
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

_PROBES = 2000  # rows; a share is then right to a few hundredths


def map_clusters(old: Model, new: Model, folder: Path) -> list[Move]:
    """Score a sample of the old model's rows with both. `folder` holds the old working set.

    Where that has passed its retention time, each cluster's typical record stands in for its rows.
    """
    if (folder / WORKSET).exists():
        chosen = evenly(Workset.from_bytes((folder / WORKSET).read_bytes()).sample, _PROBES)
        rows = rows_at(Spool(folder / BLOCKS), chosen, old.features)
        before = score_rows(old.score, rows).cluster
    else:
        rows, before = Rows(old.typical, _absent(old, old.clusters.k)), np.arange(old.clusters.k)
    if (carried := _carried(old, new, rows)) is None:
        return []
    after = score_rows(new.score, carried).cluster
    moves = []
    for cluster in np.unique(before).tolist():
        counts = np.bincount(after[before == cluster])
        moves.append(
            Move(old=cluster, new=int(counts.argmax()), share=float(counts.max() / counts.sum()))
        )
    return moves


def _carried(old: Model, new: Model, rows: Rows) -> Rows | None:
    """The rows as the new model reads them, or None if the two share no column."""
    values = np.full((len(rows.values), len(new.scalars)), np.nan)
    scalars = {c.name: (c, own) for c, own in zip(old.scalars, rows.values.T, strict=True)}
    for place, wanted in enumerate(new.scalars):
        if wanted.name in scalars:
            values[:, place] = wanted.carried(*scalars[wanted.name])
    values[values == UNREADABLE] = np.nan
    alike = dict(zip(_spaces(old), rows.vectors, strict=True))
    vectors = list(map(alike.get, _spaces(new), _absent(new, len(values))))
    carried = Rows(values, vectors)
    return None if all(np.isnan(part).all() for part in (values, *vectors)) else carried


def _absent(model: Model, rows: int) -> list[Floats]:
    return [np.full((rows, len(r.mean)), np.nan) for r in model.score.embedding.inputs.reducers]


def _spaces(model: Model) -> list[object]:
    """Vectors can be compared only if they were made in the same way."""
    made = {name: each.fingerprint() for name, each in model.featurizers.items()}
    pairs = zip(model.modalities, model.score.embedding.inputs.reducers, strict=True)
    return [(column.name, len(reducer.mean), made.get(column.name)) for column, reducer in pairs]
