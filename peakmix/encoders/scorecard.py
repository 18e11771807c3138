"""A scorecard: an embedding in which each column adds its own points, whatever the others hold."""

import numpy as np

from peakmix.runtime.arrays import Indexes, Values
from peakmix.runtime.stored import Array, Stored


class Term(Stored, frozen=True):
    """What one column adds. It has either `knots` or `groups`."""

    column: int
    """Its place among the model's scalar columns."""
    knots: Array | None = None
    """Rising values. Points run straight from one to the next, and stay level beyond the ends."""
    groups: Array | None = None
    """The row of `points` for each level's code, counted from -2, which is missing."""
    points: Array
    """Whole numbers, with a column for each score. After those of the knots, a row for missing."""

    def locate(self, values: Values) -> tuple[Indexes, Indexes, Values]:
        """Two rows of `points` for each value, and how far it lies from the first to the second."""
        if self.groups is not None:
            rows = self.groups[np.fmax(values, -2).astype(np.intp) + 2]
            return rows, rows, np.zeros(len(values))
        assert self.knots is not None
        count = len(self.knots)
        place = np.where(np.isnan(values), count, np.interp(values, self.knots, np.arange(count)))
        rows = place.astype(np.intp)
        return rows, np.minimum(rows + 1, count), place - rows

    def __call__(self, values: Values) -> Values:
        """Each value's points."""
        first, second, way = self.locate(values)
        start = self.points[first]
        return np.asarray(start + way[:, None] * (self.points[second] - start))


class Scorecard(Stored, frozen=True):
    """Plain enough for a database to work out with the same result."""

    terms: list[Term]
    base: Array
    """Of each score. None is a round number, so that no row lies just between two centres."""
    unit: float
    """The length of one point in the embedding. A power of two, which rounds nothing."""

    def __call__(self, values: Values) -> Values:
        """Each row's scores, as its place in the embedding."""
        scores = np.tile(self.base, (len(values), 1))
        for term in self.terms:
            scores += term(values[:, term.column])
        return np.asarray(scores * self.unit)
