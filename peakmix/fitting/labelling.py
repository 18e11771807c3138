"""The second step of publishing: score every row, and number the clusters by falling size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from peakmix.fitting.centering import Centered
from peakmix.fitting.trained import Trained
from peakmix.model.model import Scorer
from peakmix.peaks.centers import Centers
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.runtime.context import Context
from peakmix.scoring.labels import labels_of_block, write_parquet
from peakmix.scoring.score import score_block, watched


@dataclass(frozen=True)
class Labelled:
    """Every row's result, and the scorer, in the clusters' final numbers."""

    scorer: Scorer
    percentiles: Floats
    labels: Indexes
    distances: Floats
    row_numbers: Indexes
    outlier_share: float
    blank_rows: bool


def label_rows(trained: Trained, centered: Centered, path: Path, context: Context) -> Labelled:
    """Write the labels to `path`."""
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
    by_size = np.argsort(-np.bincount(found, minlength=scorer.centers.k), kind="stable")
    number = np.argsort(by_size)
    at = parts[0].schema.get_field_index("cluster")
    write_parquet(
        (
            part.set_column(at, "cluster", pa.array(number[part["cluster"]], pa.int32()))
            for part in parts
        ),
        path,
    )
    centers = Centers.of(scorer.centers.points, number[scorer.centers.owner], scorer.centers.splits)
    scorer = scorer.model_copy(update={"centers": centers, "reach": scorer.reach[by_size]})
    return Labelled(
        scorer,
        centered.percentiles[by_size],
        number[found],
        distances,
        rows,
        float(outliers.mean()),
        any(blank),
    )
