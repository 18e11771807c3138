"""How one model's clusters map to another's."""

from pathlib import Path

import numpy as np

from peakmix.fitting.files import BLOCKS, WORKSET
from peakmix.fitting.workset import Workset
from peakmix.model.model import Model
from peakmix.profiles.bins import in_user_units
from peakmix.results import Move
from peakmix.tables.sample import evenly, rows_at
from peakmix.tables.schema import Column
from peakmix.tables.spool import Spool
from peakmix.tables.typed import Rows

_PROBES = 2000


def map_clusters(old: Model, new: Model, folder: Path) -> list[Move]:
    """Score a sample of the old model's rows with both. `folder` holds the old working set.

    Where that has passed its retention time, each cluster's typical record stands in for its rows.
    """
    if (folder / WORKSET).exists():
        chosen = evenly(Workset.from_bytes((folder / WORKSET).read_bytes()).sample, _PROBES)
        rows = rows_at(Spool(folder / BLOCKS), chosen, old.features)
        before = old.score(rows).cluster
    else:
        absent = [
            np.full((old.clusters.k, _width(old, c)), np.nan)
            for c in old.features
            if not c.is_scalar
        ]
        rows, before = Rows(old.typical, absent), np.arange(old.clusters.k)
    if (carried := _carried(old, new, rows)) is None:
        return []
    after = new.score(carried).cluster
    moves = []
    for cluster in np.unique(before).tolist():
        counts = np.bincount(after[before == cluster])
        moves.append(
            Move(old=cluster, new=int(counts.argmax()), share=float(counts.max() / counts.sum()))
        )
    return moves


def _carried(old: Model, new: Model, rows: Rows) -> Rows | None:
    """The rows as the new model reads them, or None if the two share no column."""
    count = len(rows.values)
    values = np.full((count, len(new.parsers)), np.nan)
    known = {column.name: (at, column) for at, column in enumerate(old.features)}
    for place, parser in enumerate(new.parsers):
        at, column = known.get(parser.name, (0, None))
        if column and column.is_scalar:
            values[:, place] = parser.of_objects(
                [in_user_units(column, v) for v in rows.values[:, at].tolist()]
            )
    values[np.isinf(values)] = np.nan
    vectors = []
    for wanted in new.features[len(new.parsers) :]:
        at, column = known.get(wanted.name, (0, None))
        alike = column and not column.is_scalar and _space(old, column) == _space(new, wanted)
        vectors.append(
            rows.vectors[at - len(old.parsers)]
            if alike
            else np.full((count, _width(new, wanted)), np.nan)
        )
    carried = Rows(values, vectors)
    return None if all(np.isnan(part).all() for part in (values, *vectors)) else carried


def _space(model: Model, column: Column) -> object:
    """Vectors can be compared only if they were made in the same way."""
    featurizer = model.featurizers.get(column.name)
    return (
        (
            featurizer.model_dump_json(context={}),
            featurizer.tfidf and featurizer.tfidf.topics.tobytes(),
        )
        if featurizer
        else column.width
    )


def _width(model: Model, column: Column) -> int:
    return column.width or model.featurizers[column.name].width
