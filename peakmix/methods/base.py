"""What a method is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import Any

import torch

from peakmix.peaks.centers import Centers
from peakmix.peaks.density import Peaks
from peakmix.progress import Progress
from peakmix.results import KneeRound
from peakmix.tables.schema import Column
from peakmix.tables.typed import Rows


@dataclass(frozen=True)
class Sample:
    rows: Rows
    columns: list[Column]
    """The scalar columns and then the others, as in `rows`."""
    seed: int
    device: torch.device
    progress: Progress
    k: int | None = None

    @property
    def scalars(self) -> list[Column]:
        return [column for column in self.columns if column.is_scalar]

    @property
    def modalities(self) -> list[Column]:
        return [column for column in self.columns if not column.is_scalar]


@dataclass(frozen=True)
class Cut:
    centers: Centers
    peaks: Peaks
    scores: dict[int, float]
    """For each number of clusters that was weighed; higher is better."""
    knee_rounds: list[KneeRound] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)
    """What the automatic choices among the method's settings became."""
