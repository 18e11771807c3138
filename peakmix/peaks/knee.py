"""The L-method (Salvador and Chan 2004): where a falling curve turns from steep to flat."""

import math

import numpy as np
from numpy.typing import NDArray

from peakmix.results.plots import KneeRound

_LEAST_POINTS = 20  # the floor that the method's authors give for its refinement


def split_errors(curve: NDArray[np.float64]) -> dict[int, float]:
    """For each knee, the error of one line up to it and another after it. Linear time."""
    count = len(curve)
    x = np.arange(count, dtype=np.float64)
    sums = np.cumsum([np.ones(count), x, curve, x * x, x * curve, curve * curve], axis=1)
    left = sums[:, 1 : count - 2]
    error = (_weighted_error(left) + _weighted_error(sums[:, -1:] - left)) / count
    return dict(enumerate(error.tolist(), 2))


def _weighted_error(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """The root mean squared error of a fitted line, times its number of points."""
    n, x, y, xx, xy, yy = sums
    residual = yy - y * y / n - (xy - x * y / n) ** 2 / (xx - x * x / n)
    return np.asarray(np.sqrt(np.maximum(residual, 0) * n))


def find_knee(gamma: NDArray[np.float64], rows: int) -> list[KneeRound]:
    """Each round of the refinement, on descending gamma. The last one's knee is the answer.

    The search starts from the top 2 sqrt(N) values: the whole curve has a second bend in its tail.
    """
    rounds: list[KneeRound] = []
    points = min(len(gamma), max(_LEAST_POINTS, math.ceil(2 * math.sqrt(rows))))
    while points >= 4:
        errors = split_errors(gamma[:points])
        knee = min(errors, key=errors.__getitem__)
        rounds.append(KneeRound(points=points, knee=knee, error=errors[knee]))
        fewer = max(2 * knee, _LEAST_POINTS)
        if fewer >= points or (len(rounds) > 1 and knee >= rounds[-2].knee):
            break
        points = fewer
    return rounds
