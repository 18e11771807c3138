"""The shape of one numeric column: its resolution, a spike at one value, and valleys."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from peakmix.runtime.arrays import Mask, Values

ALPHA = 0.003
"""Of each test against the null. There are several, and together they err in 1 or 2% of tables."""
_LENIENT, _FEW_ROWS = 0.03, 150  # ten times `ALPHA`, where a test has hardly any power
FEW_VALUES = 3
"""A number with no more values than this is as good as a category."""
_ON_LATTICE = 0.8  # leaves room for imputed means and for a few finer readings
_SPIKE_SHARE, _SPIKE_HEIGHT = 0.03, 3
"""A spike holds this share of rows, and this many times the rows of the values beside it."""
_LEAST_SPREAD = 6  # among fewer values, the commonest is a level and no spike


def lenient_alpha(rows: int) -> float:
    """With few rows, missing what is there is the greater risk. With more, it falls to `ALPHA`."""
    return float(np.clip(_LENIENT * (_FEW_ROWS / rows) ** 2, ALPHA, _LENIENT))


def blurred(values: Values, categorical: Mask) -> Values:
    """Each rounded number moved to a random place in the interval that it stands for.

    Rows then no longer pile up on the points of a lattice, where each pile would be a peak.
    """
    random, spread = np.random.default_rng(0), values.copy(order="F")
    for at in np.flatnonzero(~categorical):
        if unit := resolution(values[:, at]):
            spread[:, at] += unit * (random.random(len(values)) - 0.5)
    return spread


def resolution(column: Values) -> float:
    """The step of the lattice on which repeated values lie. Flags and free numbers have 0."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if not 3 <= len(levels) <= counts.sum() / 2:
        return 0.0
    for steps in (levels[counts > max(1, counts.sum() / 200)], levels):
        if len(steps) >= 3:
            unit = float(np.diff(steps).min())
            place = (levels - steps[0]) / unit
            near = np.abs(place - place.round()) < 0.05
            if counts @ near >= _ON_LATTICE * counts.sum() and near.sum() >= 3:
                return unit
    return 0.0


def ranks_of(column: Values) -> Values:
    """From 1, with ties at their mean, and blanks left blank. SciPy's takes 0.4 s to import."""
    known, ranks = ~np.isnan(column), np.full(len(column), np.nan)
    _, index, ties = np.unique(column[known], return_inverse=True, return_counts=True)
    ranks[known] = (np.cumsum(ties) - (ties - 1) / 2)[index]
    return ranks


def without_spike(known: Values) -> Values:
    """A sorted column, less the rows at a zero, a cap or a code that towers over its neighbours."""
    levels, counts = np.unique(known, return_counts=True)
    if len(levels) < _LEAST_SPREAD:
        return known
    for at in (*np.flatnonzero(levels == 0), counts.argmax()):
        if counts[at] >= max(5, _SPIKE_SHARE * len(known)) and _towers(counts, levels, at):
            return np.asarray(known[known != levels[at]])
    return known


def _towers(counts: NDArray[np.intp], levels: Values, at: int | np.intp) -> bool:
    beside = np.abs(levels - levels[at]) <= 1.5 * np.median(np.diff(levels))
    beside[at] = False
    return bool(counts[at] > _SPIKE_HEIGHT * counts[beside].max(initial=1))


def has_valley(known: Values, tests: int) -> bool:
    """Whether some stretch of a sorted column holds far fewer values than one on each side."""
    return _valley(known, tests) is not None


def valleys(known: Values) -> list[float]:
    """The values that part a sorted column's modes, in order."""
    if (cut := _valley(known, 1)) is None:
        return []
    return [*valleys(known[known <= cut]), cut, *valleys(known[known > cut])]


def _valley(known: Values, tests: int) -> float | None:
    """The middle of the least likely such stretch."""
    inner = known[4:-4]
    steps = np.diff(inner)
    if np.count_nonzero(steps) < 1:
        return None
    # Bins are whole multiples of the column's resolution, or rounding would carve valleys.
    unit = np.median(steps[steps > 0]) if np.count_nonzero(steps) > 64 else steps[steps > 0].min()
    size = unit * np.ceil((inner[-1] - inner[0]) / unit / 48)
    counts = np.bincount(((inner - inner[0] + unit / 2) / size).astype(int))
    for width in (1, 2, 4, 8):
        windows = np.convolve(counts, np.ones(width, int))[width - 1 :]
        if len(windows) <= 2 * width:
            break
        left = np.maximum.accumulate(windows)[: -2 * width]
        right = np.maximum.accumulate(windows[::-1])[::-1][2 * width :]
        valley, rim = windows[width:-width], np.minimum(left, right)
        chance = np.where(valley < 0.6 * rim, special.bdtr(valley, valley + rim, 0.5), 1)
        if chance.min() < ALPHA / 30 / tests:
            start = width + _middle_of_first(chance == chance.min())
            return float(inner[0] - unit / 2 + size * (start + width / 2))
    return None


def _middle_of_first(run: Mask) -> float:
    """The middle of the first run of true values."""
    first = int(run.argmax())
    return first + (int(np.r_[run[first:], False].argmin()) - 1) / 2


def mostly_amounts(numbers: Values) -> bool:
    """Whether most columns are like money and counts: never negative, and with a long tail."""
    numbers = numbers[:, ~np.isnan(numbers).all(axis=0)]
    z = (numbers - np.nanmean(numbers, axis=0)) / (np.nanstd(numbers, axis=0) + 1e-300)
    amounts = (np.nanmean(z * z * z, axis=0) > 1) & ~(numbers < 0).any(axis=0)
    return bool(2 * amounts.sum() > len(amounts))
