"""Columns whose cell becomes a vector."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import Column, Embed
from peakmix.runtime.arrays import Floats


class Modality(Column, frozen=True):
    """An absent vector is all NaN, and one that cannot be read is all `UNREADABLE`."""

    @abstractmethod
    def parse_objects(self, cells: list[Any], embed: Embed) -> Floats:
        """A vector for each cell."""


def modalities_of(columns: Iterable[Column]) -> list[Modality]:
    """Those whose cell is a vector."""
    return [column for column in columns if isinstance(column, Modality)]


def as_lists(matrix: Floats) -> pa.Array:
    """Vectors as a typed block keeps them."""
    flat = pa.array(matrix.astype(np.float32, copy=False).ravel())
    return pa.FixedSizeListArray.from_arrays(flat, matrix.shape[1])
