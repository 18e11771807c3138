"""Points on a device, and their squared distances one tile at a time. Memory is linear in N."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from peakmix.peaks.metric import paired_inner, paired_squared_distances, squared_distances
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.runtime.devices import linear

Span = slice | Tensor
_GROUP = 16  # entries; with fewer, the bound costs more to find
_PAIR_CELLS = 1 << 21  # of each side at once: 16 MB


class Space:
    """With `splits`, the points stand for outer products; see `peaks.metric`."""

    def __init__(
        self,
        points: Floats,
        splits: Sequence[int] = (),
        device: torch.device | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self.points, self.splits, self.device = points, splits, device or torch.device("cpu")
        if points.shape[1] <= 3:  # neighbours lie so close here that float32 cannot rank them
            dtype = torch.float64
        # Centring shrinks the norms, and with them what cancellation can lose.
        moved = points if splits else points - points.mean(axis=0, dtype=np.float64)
        self._x = torch.tensor(moved, dtype=dtype, device=self.device)
        norms = paired_inner(self._x, self._x, splits)[:, None]
        self.rounding = 8 * torch.finfo(dtype).eps * float(norms.max())
        """About the most by which a tile's entry can be wrong."""
        if not splits:  # one product then gives all three terms of `squared_distances`
            ones = torch.ones_like(norms)
            self._left = torch.hstack([self._x, norms, ones])
            self._right = torch.hstack([-2 * self._x, ones, norms])
        # A CPU's tile fits its cache; a GPU's is large enough to keep it busy.
        self.tile_rows, self.tile_columns = (8192, 16384) if self._x.is_cuda else (512, 1024)

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Any, dtype: torch.dtype | None = None) -> "Space":
        """Some of the points."""
        return Space(self.points[rows], self.splits, self.device, dtype or self._x.dtype)

    def precise(self) -> "Space":
        """In float64."""
        return self.take(slice(None), torch.float64)

    def tile(self, rows: Span, columns: Span = slice(None), factor: float = 1.0) -> Tensor:
        """Squared distances times `factor`. Rounding can put a zero on either side."""
        if not self.splits:
            return linear(self._left[rows] * factor, self._right[columns])
        return squared_distances(self._x[rows], self._x[columns], self.splits).mul_(factor)

    def strips(self) -> Iterator[tuple[slice, Tensor]]:
        """Tiles that reach across all points."""
        height = max(16, self.tile_rows * self.tile_columns // len(self))
        for span in spans(0, len(self), height):
            yield span, self.tile(span)

    def distances(self, rows: Indexes, others: Indexes) -> NDArray[np.float64]:
        """Between pairs of points, in float64 and free of cancellation."""
        squared = np.empty(len(rows))
        for span in spans(0, len(rows), max(1, _PAIR_CELLS // self.points.shape[1])):
            a, b = (self.points[at[span]].astype(np.float64) for at in (rows, others))
            squared[span] = paired_squared_distances(a, b, self.splits)
        return np.sqrt(squared)

    def neighbors(self, count: int) -> tuple[Indexes, Floats]:
        """Each point's nearest others, nearest first, and the distances to them."""
        found = []
        for rows, tile in self.strips():
            tile[:, rows].fill_diagonal_(torch.inf)
            found.append(_least(tile, count))
        squared, index = (torch.cat(part).cpu().numpy() for part in zip(*found, strict=True))
        return index, np.sqrt(np.where(squared > self.rounding, squared, 0))


def _least(tile: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each row's least entries and their places, in rising order.

    On a CPU selection is slow and minima are quick, so those of groups of entries give a bound
    first. Only a few entries lie under it, unless many points coincide.
    """
    (rows, width), groups = tile.shape, tile.shape[1] // _GROUP
    if not tile.is_cuda and groups >= 4 * count:
        cells = tile.numpy()
        minima = cells[:, : groups * _GROUP].reshape(rows, _GROUP, groups).min(axis=1)
        under = np.flatnonzero(cells <= np.partition(minima, count - 1)[:, count - 1, None])
        if len(under) <= 4 * count * rows:
            row, place = np.divmod(under, width)
            order = np.lexsort((cells[row, place], row))
            firsts = np.searchsorted(row, np.arange(rows))[:, None]
            places = torch.from_numpy(place[order[firsts + np.arange(count)]])
            return tile.gather(1, places), places
    return tile.topk(count, largest=False)


def spans(start: int, end: int, step: int) -> Iterator[slice]:
    """Slices of at most `step` that cover the range."""
    return (slice(at, min(at + step, end)) for at in range(start, end, step))
