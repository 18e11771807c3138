"""What a method is given, what it does, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from peakmix.columns.base.column import Column
from peakmix.columns.base.modality import Modality, modalities_of
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.encoders.embedding import Embedding
from peakmix.encoders.remote import RemoteGroups
from peakmix.errors import Notice
from peakmix.methods.survey import Survey
from peakmix.peaks.centers import Centers
from peakmix.peaks.density import Peaks
from peakmix.results.plots import KneeRound
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.runtime.progress import Progress
from peakmix.tables.sample import Ranked
from peakmix.tables.typed import Rows

FOLDS = 5  # each judge then learns from four fifths of the rows, and is nearly the model


@dataclass(frozen=True)
class Guide:
    """Rows whose outcome may shape the embedding."""

    rows: Rows
    targets: Floats
    """A column for each class, or one of ranks."""
    folds: Indexes
    weights: Values


@dataclass(frozen=True)
class Sample:
    """The rows that are searched for groups."""

    rows: Rows
    columns: list[Column]
    """The scalar columns and then the others, as in `rows`."""
    seed: int
    device: torch.device
    progress: Progress
    remote: RemoteGroups | None = None
    weights: Values | None = None
    """What each row stands for. Rows are drawn by weight, so these mostly differ little."""
    guide: Guide | None = None

    @property
    def scalars(self) -> list[Scalar]:
        """The columns whose cells are one number each."""
        return scalars_of(self.columns)

    @property
    def categorical(self) -> NDArray[np.bool_]:
        """Which of the scalar columns hold codes, whose order means nothing."""
        return np.array([not column.ordered for column in self.scalars], bool)

    @property
    def modalities(self) -> list[Modality]:
        """The columns whose cells are vectors."""
        return modalities_of(self.columns)

    def remote_group(self) -> Indexes:
        """Each row's remote group, or -1."""
        values = self.rows.values
        return self.remote.group_of(values) if self.remote else np.full(len(values), -1)

    def ordinary(self) -> "Sample":
        """Without the rows of remote groups."""
        if not self.remote:
            return self
        kept = self.remote_group() < 0
        weights = None if self.weights is None else self.weights[kept]
        return replace(self, rows=self.rows.take(kept), remote=None, weights=weights)


@dataclass(frozen=True)
class Cut:
    """Centres in an embedding, and how they were come by."""

    embedding: Embedding
    centers: Centers
    peaks: Peaks
    searched: Indexes
    """The sample's rows that `peaks` covers."""
    scores: dict[int, float]
    """For each number of clusters that was weighed; higher is better."""
    rivals: list[Indexes] = field(default_factory=list)
    """What other seeds might have made of the sample's ordinary rows; -1 where unknown."""
    knee_rounds: list[KneeRound] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)
    """What the automatic choices among the method's settings became."""


OwnParams = TypeVar("OwnParams")


class Method(ABC, Generic[OwnParams]):
    """A way to cluster. A fit surveys and then cuts; a re-cut only cuts."""

    def __init__(self, params: OwnParams) -> None:
        self.params = params

    def find_remote(self, ranked: Ranked, sample: Values) -> tuple[RemoteGroups | None, Indexes]:
        """Small groups that the sample may have missed, and the positions of some of their rows."""
        return None, np.zeros(0, np.intp)

    def warnings(self, sampled: int, rows: int) -> list[Notice]:
        """What to say of a fit on so many of the table's rows."""
        return []

    @abstractmethod
    def survey(self, sample: Sample) -> Survey:
        """Train, and learn all that does not depend on k."""

    @abstractmethod
    def cut(self, found: Survey, sample: Sample, k: int | None, view: int) -> Cut:
        """The centres of one view, with `k` clusters or as many as were found."""
