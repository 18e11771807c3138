"""Fit a scorecard to a model, on some of its rows and on many more that are made up from them.

One kind copies the embedding and keeps all its centres. The other has a score for each cluster,
and a far shorter query; it is taken unless the first agrees with the model clearly more often.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # its optimisers load on first use
from scipy import linalg, special

from peakmix.encoders.scorecard import Scorecard, Term
from peakmix.fitting.terms import design, filled, plan_terms, size_of
from peakmix.model.model import Model
from peakmix.model.takeaway import StandIn
from peakmix.peaks.centers import Centers, Nearest
from peakmix.peaks.metric import squared_distances
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.scoring.score import score_rows
from peakmix.tables.typed import Rows

_HELD_OUT = 5  # one row in so many
_REAL, _MADE_UP, _MADE_UP_CELLS = 4000, 12_000, 4_000_000  # more rows did no better
_ODD_ROWS, _ODD_CELLS = 0.25, 1.5  # so that every blank, rare level and far value is met
_COORDINATES, _MOST_SCORES = 20_000, 32  # of all centres, and of one; they bound the query
_POINTS = 1000  # about, between two clusters
_SHARPNESS = 8  # log odds of a row with the median lead; 3 and 20 did no better
_ROUNDS, _RIDGE = 30, 1e-6
_WORTH_LENGTH = 0.01, 0.04
"""Of the real rows, and of the made-up ones. A model leaves its own rows clear of its borders, so
they alone would flatter the short kind."""


def distil(model: Model, rows: Rows) -> StandIn:
    """A simplified model stands in for itself."""
    model.check_plain()
    if own := model.stand_in:
        return own
    held = np.arange(len(rows.values)) % _HELD_OUT == _HELD_OUT - 1
    real = rows.values[~held]
    real = real[:: -(-len(real) // _REAL)]
    labels = _labels(model, real)
    found = _best(model, real, labels)
    agreed = _agreed(found, rows.values[held], _labels(model, rows.values[held]))
    return found.model_copy(update={"agreed": agreed, "checked": int(held.sum())})


def _best(model: Model, real: Values, labels: Indexes) -> StandIn:
    centers, k = model.score.centers, model.clusters.k
    if k == 1:
        card = Scorecard(terms=[], base=np.zeros(1), unit=1)
        return StandIn(card=card, centers=Centers.of(np.zeros((1, 1)), np.zeros(1, int), []))
    count, width = centers.points.shape
    scores = max(1, min(width, count - 1, _MOST_SCORES, _COORDINATES // count))

    def lesson_on(terms: list[Term]) -> _Lesson:
        return _Lesson(model, terms, np.vstack([real, _made_up(model, terms, real, labels)]))

    lesson = lesson_on(plan_terms(model, real, scores))
    copy = lesson.copy_embedding(scores)
    made_up = lesson.values[len(real) :][:_REAL]
    trials = (real, labels), (made_up, _labels(model, made_up))
    to_beat = [_agreed(copy, *each) / len(each[0]) for each in trials]
    if k > _MOST_SCORES or (count == k and min(to_beat) >= 1 - min(_WORTH_LENGTH)):
        return copy
    if size_of(terms := plan_terms(model, real, k)) != size_of(lesson.terms):
        lesson = lesson_on(terms)
    short = lesson.score_clusters()
    lost = np.subtract(to_beat, [_agreed(short, *each) / len(each[0]) for each in trials])
    return copy if (lost > _WORTH_LENGTH).any() else short


def _labels(model: Model, values: Values) -> Indexes:
    return score_rows(model.score, Rows(values, [])).cluster


def _agreed(found: StandIn, values: Values, labels: Indexes) -> int:
    distances = squared_distances(found.card(values), found.centers.points.astype(np.float64))
    return int((found.centers.owner[distances.argmin(axis=1)] == labels).sum())


def _made_up(model: Model, terms: list[Term], real: Values, labels: Indexes) -> Values:
    """Each lies up to half way from one row to another. Small clusters get their part."""
    random, count = np.random.default_rng(0), min(_MADE_UP, _MADE_UP_CELLS // real.shape[1])
    real, labels = np.vstack([real, model.typical]), np.r_[labels, np.arange(model.clusters.k)]
    chances = np.bincount(labels)[labels] ** -0.5
    start = real[random.choice(len(real), count, p=chances / chances.sum())]
    end, way = real[random.integers(len(real), size=count)], random.random((count, 1)) / 2
    between = start + way * (end - start)
    slides = np.array([column.continuous for column in model.scalars]) & ~np.isnan(between)
    swapped = np.where(random.random(start.shape) < way, end, start)
    values = np.where(slides & (random.random((count, 1)) < 0.5), between, swapped)
    odd_rows = np.flatnonzero(random.random(count) < _ODD_ROWS)
    for term in terms:
        odd = odd_rows[random.random(len(odd_rows)) < min(_ODD_CELLS / len(terms), 0.3)]
        values[odd, term.column] = random.choice(_marks(term), len(odd))
    return values


def _marks(term: Term) -> Values:
    """A value for each of its rows of points, and missing more often."""
    if term.groups is None:
        return np.asarray(np.r_[term.knots, np.nan, np.nan])
    codes = np.unique(term.groups, return_index=True)[1] - 2.0
    return np.asarray(np.r_[codes[codes > -2], np.nan, np.nan])


@dataclass(frozen=True)
class _Lesson:
    """Rows, with what the model makes of them."""

    model: Model
    terms: list[Term]
    values: Values

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats]:
        """The design as uncorrelated columns, and the map from their weights back to points."""
        matrix = design(self.terms, self.values)
        gram = (matrix.T @ matrix).astype(np.float64) / len(matrix)
        gram[np.diag_indices_from(gram)] *= 1 + 1e-4  # each term could hold the same constant
        gram[np.diag_indices_from(gram)] += _RIDGE
        back = linalg.solve_triangular(linalg.cholesky(gram), np.eye(len(gram)))
        return matrix @ back.astype(np.float32), back

    @cached_property
    def _points(self) -> Floats:
        parts = np.array_split(self.values, -(-len(self.values) // 1024))
        return np.vstack([self.model.score.embedding(Rows(part, [])) for part in parts])

    def copy_embedding(self, scores: int) -> StandIn:
        """By least squares, along the directions in which the centres differ most."""
        centers, (matrix, back) = self.model.score.centers, self._whitened
        middle = centers.points.mean(axis=0)
        turn = np.linalg.svd(centers.points - middle, full_matrices=False)[2][:scores].T
        places, wanted = (centers.points - middle) @ turn, (self._points - middle) @ turn
        mean = wanted.mean(axis=0)
        weights = back @ (matrix.T @ (wanted - mean)) / len(matrix)
        spread = np.median(np.linalg.norm(places, axis=1))
        return self._rounded(weights, mean, places, centers.owner, spread)

    def score_clusters(self) -> StandIn:
        """By multinomial regression. With a centre on each axis, the highest score is nearest."""
        (matrix, back), k = self._whitened, self.model.clusters.k
        distances = self.model.score.centers.distances(self._points)
        near = Nearest.of(distances)
        lead = np.median(near.runner_up_distance**2 - near.distance**2) + 1e-9
        wanted = special.softmax(distances**2 * (-_SHARPNESS / lead), axis=1).T.astype(np.float32)

        def loss(flat: Values) -> tuple[float, Values]:
            scores = flat.reshape(k, -1).astype(np.float32) @ matrix.T
            logs = special.log_softmax(scores, axis=0)
            slope = (np.exp(logs.clip(-60)) - wanted) @ matrix / len(matrix)
            mean = -(wanted * logs).sum(dtype=np.float64) / len(matrix)
            return mean + _RIDGE * flat @ flat / 2, slope.ravel() + _RIDGE * flat

        start, options = np.zeros(k * len(back)), {"maxiter": _ROUNDS}
        found = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
        height = float((found.reshape(k, -1) @ matrix[:_REAL].T).max(axis=0).mean())
        weights = back @ found.reshape(k, -1).T
        return self._rounded(weights, np.zeros(k), np.eye(k) * height, np.arange(k), height)

    def _rounded(
        self, weights: Values, base: Values, places: Values, owner: Indexes, spread: float
    ) -> StandIn:
        unit = 2.0 ** np.floor(np.log2(max(spread, 1e-6) / _POINTS))
        terms, rest = filled(self.terms, weights / unit)
        fractions = np.random.default_rng(0).random(len(base)).round(7)
        card = Scorecard(terms=terms, base=np.floor(base / unit + rest) + fractions, unit=unit)
        places, firsts = np.unique((places / unit).round(), axis=0, return_index=True)
        return StandIn(card=card, centers=Centers.of(places * unit, owner[firsts], []))
