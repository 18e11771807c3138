"""Principal components, and the reduction of a modality's vectors by them."""

from typing import Any

import numpy as np

from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored

_GAIN = 1.25


def principal_axes(centered: Floats, count: int) -> Floats:
    """Up to `count` directions of greatest variance, as columns.

    A wide matrix is first narrowed by subspace iteration (Halko, Martinsson and Tropp 2011).
    """
    rows, width = centered.shape
    if width <= 4 * count:
        basis = np.eye(width, dtype=centered.dtype)
    else:
        basis = np.random.default_rng(0).standard_normal((width, count + 16)).astype(centered.dtype)
        for _ in range(3):
            basis = np.linalg.qr(centered.T @ (centered @ basis)).Q
    narrow = (centered @ basis).astype(np.float64)
    variance, axes = np.linalg.eigh(narrow.T @ narrow)
    real = max(1, min(count, rows, int((variance > 1e-9 * variance[-1]).sum())))
    axes = basis @ axes[:, ::-1][:, :real]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(real)])
    return np.asarray(axes * signs, centered.dtype)


class Reducer(Stored, frozen=True):
    """An absent vector comes out as the average one."""

    mean: Array
    axes: Array
    base: Array
    length: float | None
    """The length given to every reduced vector, if any."""

    def __call__(self, vectors: Floats, dtype: type[Any] = np.float32) -> Floats:
        reduced = np.nan_to_num((vectors.astype(dtype) - self.mean) @ self.axes, copy=False)
        if self.length is not None:
            reduced *= self.length / (np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-12)
        return np.asarray(reduced + self.base)


def fit_reducer(vectors: Floats, count: int, weight: float | None) -> Reducer:
    """With a `weight`, the modality weighs about as much as `count` columns. With none, each
    component is brought into the papers' range from 0 to 1.

    The components are mixed by a rotation. Principal ones are uncorrelated, so none could be
    predicted from the others, and scaling each to one range would drown the strong in the weak.
    """
    present = vectors[~np.isnan(vectors[:, 0])]
    present = present if len(present) else np.zeros_like(vectors[:1])
    mean = present.mean(axis=0)
    axes = principal_axes(present - mean, count)
    width = axes.shape[1]
    axes @= np.linalg.qr(np.random.default_rng(0).standard_normal((width, width))).Q
    reduced = (present - mean) @ axes
    if weight is None:
        span = np.maximum(np.ptp(reduced, axis=0), 1e-12)
        return Reducer(mean=mean, axes=axes / span, base=-reduced.min(axis=0) / span, length=None)
    length = _GAIN * weight * min(count, vectors.shape[1]) ** 0.5
    axes *= length / (np.sqrt(reduced.var(axis=0).sum()) or 1)
    # In a long vector the direction is what tells; in a short one the length does too.
    is_long = vectors.shape[1] > count
    return Reducer(
        mean=mean, axes=axes, base=np.zeros(width, np.float32), length=length if is_long else None
    )
