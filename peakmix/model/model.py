"""The fitted model: immutable and complete. Its fields, and theirs, are the file format."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from peakmix.columns.base.bins import Bins
from peakmix.columns.base.column import Column
from peakmix.columns.base.modality import Modality, modalities_of
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.encoders.embedding import Embedding
from peakmix.errors import PeakmixError, listed, quoted
from peakmix.media.featurizers import AnyFeaturizer
from peakmix.model.description import Description
from peakmix.model.takeaway import StandIn, Takeaway
from peakmix.peaks.centers import Centers
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.stored import Array, Stored
from peakmix.tables.schema import Schema


class Scorer(Stored, frozen=True):
    """The part of a model that turns typed rows into clusters; see `scoring.score`."""

    embedding: Embedding
    centers: Centers
    reach: Array
    """For each cluster, the distance past which a row is an outlier."""
    low: Array
    high: Array
    """For each scalar column, the values past which a row is an outlier."""


class Baseline(Bins, frozen=True):
    """A column's bins, with the share of the training table in each."""

    overall: list[float]


class Model(Stored, frozen=True):
    """All that scoring needs, and what is known of the clusters."""

    options: dict[str, Any]
    """Of the fit, with what each automatic choice became."""
    table: Schema
    feature_names: list[str]
    """In the order that the scorer takes them: scalar columns first."""
    featurizers: dict[str, AnyFeaturizer]
    score: Scorer
    percentiles: Array
    """For each cluster, its members' distances from the 0th to the 100th percentile."""
    typical: Array
    """For each cluster, the typical value of each scalar column."""
    baseline: list[Baseline]
    clusters: Description
    outlier_share: float = 0.01
    """Of the training rows. Format 1 has none, and aimed at this."""
    blank_rows: bool = False
    """Whether the training table had rows with no value in any column of the fit."""
    means: Array | None = None
    """Of each cluster's points, by which a refit sees that it has moved. Format 1 has none."""
    odds: Array | None = None
    """For each cluster, what turns a lead into a probability. Format 1 has none."""
    next_id: int = 0
    """No cluster of this model, or of those that it continues, has had this id or a higher one."""
    origin: "Model | None" = None
    """Of a simplified model: the one that it was made from, where re-cuts and refits start."""
    takeaway: Takeaway | None = None
    """Only in a file that was saved or downloaded."""

    @property
    def stand_in(self) -> StandIn | None:
        """Its own scorecard, if it is a simplified model."""
        card = self.score.embedding.card
        return StandIn(card=card, centers=self.score.centers) if card else None

    @property
    def learned(self) -> "Model":
        """As it was before any simplifying, with the names that it has now."""
        return self.origin.renamed(self.cluster_names) if self.origin else self

    @cached_property
    def features(self) -> list[Column]:
        """The columns of the fit, as in `feature_names`."""
        return self.table.named(self.feature_names)

    @cached_property
    def scalars(self) -> list[Scalar]:
        """The features whose cell is one number."""
        return scalars_of(self.features)

    @cached_property
    def modalities(self) -> list[Modality]:
        """The features whose cell is a vector."""
        return modalities_of(self.features)

    @cached_property
    def identifiers(self) -> list[Column]:
        """The columns that come back with the labels."""
        return self.table.with_role("identifier")

    @cached_property
    def needed(self) -> frozenset[str]:
        """The names under which users give the features."""
        return frozenset(column.given_as for column in self.features)

    @cached_property
    def given_names(self) -> frozenset[str]:
        """Those of all columns of the training table."""
        return frozenset(column.given_as for column in self.table.columns)

    @property
    def cluster_names(self) -> dict[int, str]:
        """By id."""
        return {cluster.id: cluster.name for cluster in self.clusters.clusters}

    @property
    def cluster_marks(self) -> dict[int, int]:
        """Each one's place in the palette, by id."""
        return {c.id: c.id if c.mark is None else c.mark for c in self.clusters.clusters}

    @property
    def ids(self) -> Indexes:
        """Of the clusters, rising. Arrays go by place in this list, as a refit can leave gaps."""
        return np.array(list(self.cluster_names))

    def check_plain(self) -> None:
        """Refuse a model that a database could not work out."""
        if names := [f"{quoted(c.name)} ({c.type})" for c in self.modalities if not c.source]:
            raise PeakmixError(
                "needs_encoder",
                f"The model uses {listed(names)}. No query or scorecard can turn text, media or "
                "vectors into points. Score with /assign or a batch, or fit again with those "
                "columns under `ignore`.",
            )

    def by_influence(self) -> list[tuple[int, Scalar]]:
        """The scalar columns with their places, those that matter most to the clusters first."""
        strength = {each.column: each.influence for each in self.clusters.influence}
        return sorted(enumerate(self.scalars), key=lambda pair: -strength.get(pair[1].name, 0))

    def discreet(self) -> "Model":
        """With no value of a column that is left out, be it from the table or from the options."""
        ignored = self.options["ignore"]
        columns = {
            name: own for name, own in self.options["columns"].items() if name not in ignored
        }
        changes = {"table": self.table.discreet(), "options": self.options | {"columns": columns}}
        return self.model_copy(update=changes | {"origin": self.origin and self.origin.discreet()})

    def renamed(self, names: Mapping[int, str]) -> "Model":
        """With other names for some clusters, by id."""
        return self.model_copy(update={"clusters": with_names(self.clusters, names)})


_Described = TypeVar("_Described", bound=Any)


def with_names(described: _Described, names: Mapping[int, str]) -> _Described:
    """A description, stored or as an answer, with other names for some clusters."""
    clusters = [
        each
        if names.get(each.id, each.name) == each.name
        else each.model_copy(update={"name": names[each.id], "renamed": True})
        for each in described.clusters
    ]
    return described.model_copy(update={"clusters": clusters})  # type: ignore[no-any-return]
