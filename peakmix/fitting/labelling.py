"""The second step of publishing: score every row, and give the clusters their ids."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from peakmix.fitting.centering import Centered
from peakmix.fitting.succession import heirs, next_id
from peakmix.fitting.trained import Trained
from peakmix.model.model import Scorer
from peakmix.peaks.centers import Centers
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.runtime.context import Context
from peakmix.scoring.labels import labels_of_block
from peakmix.scoring.score import score_block, watched


@dataclass(frozen=True)
class Labelled:
    """Every row's result, and the scorer, with the clusters in the order of their `ids`."""

    ids: Indexes
    scorer: Scorer
    percentiles: Floats
    parts: list[pa.RecordBatch]
    """The labels of each block, yet to be finished."""
    labels: Indexes
    distances: Floats
    row_numbers: Indexes
    outlier_share: float
    blank_rows: bool


def label_rows(trained: Trained, centered: Centered, context: Context) -> Labelled:
    """By the function that scores new rows."""
    scorer, features = centered.scorer, trained.sample.columns
    identifiers = trained.table.with_role("identifier")
    parts, blank = list[pa.RecordBatch](), list[np.bool_]()
    for block in trained.blocks:
        context.progress("labelling", len(parts) / len(trained.blocks))
        scores = watched(
            score_block(scorer, features, block), lambda s: blank.append(s.blank.any())
        )
        labels = labels_of_block(block, scores, features, identifiers, blank_rows=True)
        parts.append(labels.drop_columns("error"))
    found, distances, rows, outliers = (
        np.concatenate([part[name] for part in parts])
        for name in ("cluster", "distance", "row", "outlier")
    )
    ids = centered.simplified.ids if centered.simplified else _ids(trained, centered, found)
    place = np.argsort(by_id := np.argsort(ids))
    at = parts[0].schema.get_field_index("cluster")
    centers = Centers.of(scorer.centers.points, place[scorer.centers.owner], scorer.centers.splits)
    return Labelled(
        ids[by_id],
        scorer.model_copy(update={"centers": centers, "reach": scorer.reach[by_id]}),
        centered.percentiles[by_id],
        [p.set_column(at, "cluster", pa.array(place[p["cluster"]], pa.int32())) for p in parts],
        place[found],
        distances,
        rows,
        float(outliers.mean()),
        any(blank),
    )


def _ids(trained: Trained, centered: Centered, labels: Indexes) -> Indexes:
    """A cluster that continues an earlier one has its id. The others follow, by falling size."""
    ids, earlier = np.full(centered.scorer.centers.k, -1), trained.earlier
    if earlier and centered.lineage is not None:
        for old, new in heirs(centered.lineage, labels[trained.workset.sample]).items():
            ids[new] = earlier.ids[old] if old < earlier.clusters.k else -1
    by_size = np.argsort(-np.bincount(labels, trained.weights, len(ids)), kind="stable")
    fresh = by_size[ids[by_size] < 0]
    ids[fresh] = next_id(earlier) + np.arange(len(fresh))
    return ids
