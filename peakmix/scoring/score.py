"""The one scoring function. A fit's labels, batches, the estimator and `/assign` all call it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import UNREADABLE, Column
from peakmix.model.model import Scorer
from peakmix.peaks.centers import Nearest
from peakmix.runtime.arrays import Floats, Indexes, Mask
from peakmix.runtime.threads import in_parallel
from peakmix.tables.typed import Rows

_BORDER = 1e-4  # a hundred times what float32 rounding moves a distance by
_CHUNK_CELLS = 1 << 18  # a chunk's inputs then stay in the cache through every layer
_PART_ROWS = 8192  # of a block, for one thread


class Scores(NamedTuple):
    """An entry for each row. For a row with an `unreadable` cell, the others mean nothing."""

    cluster: Indexes
    """Its place in the model; `Model.ids` has the id of each."""
    distance: Floats
    runner_up: Indexes
    margin: Floats
    outlier: Mask
    distances: Floats
    """To each cluster."""
    beyond: Mask
    """For each scalar column, whether the value lies far outside the training range."""
    unreadable: Mask
    """For each feature."""
    blank: Mask
    """Whether the row has no value at all."""


def score_rows(scorer: Scorer, rows: Rows, each: Callable[..., Iterator[Floats]] = map) -> Scores:
    """A row's result does not depend on the rows that are scored with it.

    `each` maps over the chunks of a large input, and may do so in parallel.
    """
    cells = rows.values
    if rows.vectors:
        cells = np.column_stack([cells, *(vectors[:, 0] for vectors in rows.vectors)])
    unreadable, blank = cells == UNREADABLE, np.asarray(np.isnan(cells).all(axis=1))
    if unreadable.any():
        values, *vectors = (
            np.where(part == UNREADABLE, np.nan, part) for part in (rows.values, *rows.vectors)
        )
        rows = Rows(values, vectors)
    step = max(64, min(1024, _CHUNK_CELLS // (len(scorer.embedding.inputs.scaler.base) + 1)))
    if len(rows.values) <= step:
        distances = _distances(scorer, rows)
    else:
        parts = (rows.take(slice(at, at + step)) for at in range(0, len(rows.values), step))
        distances = np.vstack(list(each(partial(_distances, scorer), parts)))
    near = Nearest.of(distances)
    # float32 rounds differently from one batch to another, so close calls are made again.
    if (close := near.runner_up_distance <= near.distance * (1 + _BORDER) + _BORDER).any():
        distances[close] = _distances(scorer, rows.take(close), np.float64)
        near = Nearest.of(distances)
    beyond = (rows.values < scorer.low) | (rows.values > scorer.high)
    outlier = (near.distance > scorer.reach[near.cluster]) | beyond.any(axis=1)
    margin = near.runner_up_distance - near.distance
    return Scores(
        near.cluster,
        near.distance,
        near.runner_up,
        margin,
        outlier,
        distances,
        beyond,
        unreadable,
        blank,
    )


def score_block(
    scorer: Scorer, features: Sequence[Column], block: pa.RecordBatch
) -> Iterator[Scores]:
    """The scores of a typed block, part after part, made on every core."""

    def score_part(start: int) -> Scores:
        return score_rows(scorer, Rows.of(block.slice(start, _PART_ROWS), features))

    return in_parallel(score_part, range(0, block.num_rows, _PART_ROWS))


def every_cluster(
    scorer: Scorer, features: Sequence[Column], blocks: Iterable[pa.RecordBatch]
) -> Indexes:
    """The place of each row's cluster, in a typed table."""
    parts = (part for block in blocks for part in score_block(scorer, features, block))
    return np.concatenate([part.cluster for part in parts])


def watched(scores: Iterable[Scores], watch: Callable[[Scores], object] | None) -> Iterator[Scores]:
    """The same parts, each shown to `watch` on its way."""
    for part in scores:
        if watch:
            watch(part)
        yield part


def _distances(scorer: Scorer, rows: Rows, dtype: type[Any] = np.float32) -> Floats:
    return scorer.centers.distances(scorer.embedding(rows, dtype))
