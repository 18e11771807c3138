"""What a method is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from peakmix.encoders.embedding import Embedding
from peakmix.encoders.remote import RemoteGroups
from peakmix.peaks.centers import Centers
from peakmix.peaks.density import Peaks
from peakmix.results import KneeRound
from peakmix.runtime.arrays import Indexes
from peakmix.runtime.progress import Progress
from peakmix.tables.schema import Column
from peakmix.tables.typed import Rows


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

    @property
    def scalars(self) -> list[Column]:
        """The columns whose cells are one number each."""
        return [column for column in self.columns if column.is_scalar]

    @property
    def categorical(self) -> NDArray[np.bool_]:
        """Which of the scalar columns hold codes, whose order means nothing."""
        return np.array([column.type == "categorical" for column in self.scalars], bool)

    @property
    def modalities(self) -> list[Column]:
        """The columns whose cells are vectors."""
        return [column for column in self.columns if not column.is_scalar]

    def remote_group(self) -> Indexes:
        """Each row's remote group, or -1."""
        values = self.rows.values
        return self.remote.group_of(values) if self.remote else np.full(len(values), -1)

    def ordinary(self) -> "Sample":
        """Without the rows of remote groups."""
        if not self.remote:
            return self
        return replace(self, rows=self.rows.take(self.remote_group() < 0), remote=None)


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
