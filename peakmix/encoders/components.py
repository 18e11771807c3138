"""Principal components, and the reduction of a modality's vectors by them."""

from typing import Any

import numpy as np

from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored

_GAIN = 1.25  # about what a one-hot column weighs, beside a standardised number
_SPARE, _POWERS = 16, 3  # further directions and rounds, with which the leading ones are near exact
_LONG = 32  # numbers, past which a vector is an embedding, and weighs no more


def principal_axes(centered: Floats, count: int) -> Floats:
    """Up to `count` directions of greatest variance, as columns; none that is only rounding."""
    if centered.shape[1] <= 4 * count:  # so narrow that the exact way is also the quickest
        variance, axes = _exact_axes(centered)
    else:
        basis = _leading_span(centered, count + _SPARE)
        variance, axes = _exact_axes(centered @ basis)
        axes = basis @ axes
    real = max(1, min(count, len(centered), int((variance > 1e-9 * variance[0]).sum())))
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(variance))])
    return np.asarray((axes * signs)[:, :real], centered.dtype)


def _exact_axes(centered: Floats) -> tuple[Floats, Floats]:
    exact = centered.astype(np.float64)
    variance, axes = np.linalg.eigh(exact.T @ exact)
    return variance[::-1], axes[:, ::-1]


def _leading_span(centered: Floats, count: int) -> Floats:
    """Orthonormal columns, by power iteration from a random start (Halko et al. 2011).

    scikit-learn's version takes longer to import than a small fit takes to run.
    """
    basis = np.random.default_rng(0).standard_normal((centered.shape[1], count), np.float32)
    for _ in range(_POWERS):
        basis = np.linalg.qr(centered.T @ (centered @ basis)).Q
    return basis


class Reducer(Stored, frozen=True):
    """An absent vector comes out as the average one."""

    mean: Array
    axes: Array
    base: Array
    length: float | None
    """The length given to every reduced vector, if any."""

    def __call__(self, vectors: Floats, dtype: type[Any] = np.float32) -> Floats:
        """The vectors' components."""
        reduced = np.nan_to_num((vectors.astype(dtype) - self.mean) @ self.axes, copy=False)
        if self.length is not None:
            reduced *= self.length / (np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-12)
        return np.asarray(reduced + self.base)


def fit_reducer(vectors: Floats, count: int, weight: float | None) -> Reducer:
    """With a `weight`, the modality weighs as much as up to 32 columns. With none, each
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
    length = _GAIN * weight * min(_LONG, vectors.shape[1]) ** 0.5
    axes *= length / (np.sqrt(reduced.var(axis=0).sum()) or 1)
    # In a long vector the direction is what tells; in a short one the length does too.
    is_long = vectors.shape[1] > _LONG
    return Reducer(
        mean=mean, axes=axes, base=np.zeros(width, np.float32), length=length if is_long else None
    )
