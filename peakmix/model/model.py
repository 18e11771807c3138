"""The fitted model: immutable, complete, and the one function that scores rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from peakmix.encoders.embedding import Embedding
from peakmix.media.featurizer import Featurizer
from peakmix.options import Options
from peakmix.peaks.centers import Centers, Nearest
from peakmix.results import Bins, Clusters
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.stored import Array, Stored
from peakmix.tables.parser import CellParser
from peakmix.tables.schema import Column, Schema
from peakmix.tables.typed import Rows

_BORDER = 1e-4
_CHUNK_CELLS = 1 << 18


class Scores(NamedTuple):
    cluster: NDArray[np.intp]
    distance: Floats
    runner_up: NDArray[np.intp]
    margin: Floats
    outlier: NDArray[np.bool_]
    beyond: NDArray[np.bool_]
    """For each row and scalar column, whether the value lies far outside the training range."""


class Scorer(Stored, frozen=True):
    """The part of a model that turns typed rows into clusters."""

    embedding: Embedding
    centers: Centers
    reach: Array
    """For each cluster, the distance past which a row is an outlier."""
    low: Array
    high: Array
    """For each scalar column, the values past which a row is an outlier."""

    def __call__(self, rows: Rows, each: Callable[..., Iterator[Nearest]] = map) -> Scores:
        """A row's result does not depend on the rows that are scored with it.

        `each` maps over the chunks of a large input, and may do so in parallel.
        """
        step = max(64, min(1024, _CHUNK_CELLS // (len(self.embedding.inputs.scaler.base) + 1)))
        if len(rows.values) <= step:
            near = self._nearest(rows)
        else:
            parts = (rows.take(slice(at, at + step)) for at in range(0, len(rows.values), step))
            near = Nearest(*map(np.concatenate, zip(*each(self._nearest, parts), strict=True)))
        beyond = (rows.values < self.low) | (rows.values > self.high)
        outlier = (near.distance > self.reach[near.cluster]) | beyond.any(axis=1)
        margin = near.runner_up_distance - near.distance
        return Scores(near.cluster, near.distance, near.runner_up, margin, outlier, beyond)

    def _nearest(self, rows: Rows) -> Nearest:
        near = self.centers.nearest(self.embedding(rows))
        # float32 rounds differently from one batch to another, so close calls are made again.
        close = near.runner_up_distance <= near.distance * (1 + _BORDER) + _BORDER
        if close.any():
            again = self.centers.nearest(self.embedding(rows.take(close), np.float64))
            for first, second in zip(near, again, strict=True):
                first[close] = second
        return near


class Model(Stored, frozen=True):
    options: Options
    table: Schema
    feature_names: list[str]
    """In the order that the scorer takes them: scalar columns first."""
    featurizers: dict[str, Featurizer]
    score: Scorer
    percentiles: Array
    """For each cluster, its members' distances from the 0th to the 100th percentile."""
    typical: Array
    """For each cluster, the typical value of each scalar column."""
    baseline: list[Bins]
    clusters: Clusters

    @cached_property
    def features(self) -> list[Column]:
        return self.table.named(self.feature_names)

    @cached_property
    def parsers(self) -> list[CellParser]:
        return [CellParser(column) for column in self.features if column.is_scalar]

    @cached_property
    def identifiers(self) -> list[Column]:
        return self.table.with_role("identifier")

    def renamed(self, names: Mapping[int, str]) -> "Model":
        return self.model_copy(update={"clusters": self.clusters.renamed(names)})

    def assign(
        self, records: Sequence[Mapping[str, Any]], explain: bool = False
    ) -> list[dict[str, Any]]:
        """What `POST /assign` answers for these records."""
        from peakmix.scoring.assign import Assigner

        return Assigner(self, Context())(records, explain)

    def label(self, data: Any) -> pa.Table:
        """What a batch gives for a file or a table in memory."""
        from peakmix.scoring.batch import label_table

        return label_table(self, data, Context())

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.to_bytes())


def load(path: str | Path) -> Model:
    """Open a model that `GET /jobs/{id}/model`, `peakmix fit` or `Model.save` wrote."""
    return Model.from_bytes(Path(path).read_bytes())
