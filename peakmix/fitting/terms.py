"""The shape of a scorecard: which columns it has, and where their points may bend."""

from itertools import accumulate, pairwise

import numpy as np

from peakmix.columns.base.scalar import Scalar
from peakmix.encoders.scorecard import Term
from peakmix.model.model import Model
from peakmix.runtime.arrays import Floats, Indexes, Values

_MOST_COLUMNS, _MOST_ROWS = 500, 2000
"""PostgreSQL selects at most 1,664 columns, and the fit takes the square of the rows of points."""
_MOST_POINTS = 12_000  # in all, which keeps a query under BigQuery's megabyte
_SHARES = [0.5, 0.1, 0.9, 0.3, 0.7, 0.02, 0.98]  # a wide table gets the first few alone
_NEAR = 0.015  # of the rows, that a knot may move by to be round
_STRAIGHT = 2.0  # points, of about a thousand between two centres


def plan_terms(model: Model, values: Values, scores: int) -> list[Term]:
    """For the most influential columns, with no points yet."""
    ranked = model.by_influence()
    room = min(_MOST_ROWS, _MOST_POINTS // scores)
    shares = _SHARES[: max(0, room // len(ranked) - 5)]  # beside the ends, and missing
    terms = [
        _term(model, at, column, values[:, at], shares) for at, column in ranked[:_MOST_COLUMNS]
    ]
    sizes = accumulate(len(term.points) for term in terms)
    return [term for term, size in zip(terms, sizes, strict=True) if size <= room] or terms[:1]


def _term(model: Model, at: int, column: Scalar, values: Values, shares: list[float]) -> Term:
    if not column.ordered:
        groups = np.unique(model.score.embedding.inputs.scaler.slots_of(at), return_inverse=True)[1]
        return Term(column=at, groups=groups, points=np.zeros((groups.max() + 1, 0)))
    if column.continuous:
        known = np.sort(np.r_[values, model.typical[:, at]])
        knots = _knots(column, known[~np.isnan(known)], shares)
    else:
        knots = np.unique(np.linspace(0, column.code_count - 1, len(shares) + 4).round())
    return Term(column=at, knots=knots, points=np.zeros((len(knots) + 1, 0)))


def _knots(column: Scalar, known: Values, shares: list[float]) -> Values:
    """Round values near some quantiles and the ends; and further out, for later rows."""
    if len(distinct := np.unique(known)) <= 2:
        return distinct if len(distinct) else np.zeros(1)
    low, high, span = known[0], known[-1], known[-1] - known[0]
    near = [np.quantile(known, [share - _NEAR, share + _NEAR]).tolist() for share in shares]
    ends = [(low - span / 50, np.nextafter(low, np.inf)), (high, high + span / 50)]
    beyond = [(low - span * 0.6, low - span * 0.4), (high + span * 0.4, high + span * 0.6)]
    windows = [*near, *ends, *beyond[(low >= 0) * 1 :] * bool(shares)]
    return np.unique([column.round_between(*map(float, window)) for window in windows])


def size_of(terms: list[Term]) -> int:
    """Their rows of points."""
    return sum(len(term.points) for term in terms)


def design(terms: list[Term], values: Values) -> Floats:
    """How much each row takes of each of the terms' rows of points, which lie end to end."""
    starts = [0, *accumulate(len(term.points) for term in terms)]
    matrix, rows = np.zeros((len(values), starts[-1]), np.float32), np.arange(len(values))
    for term, start in zip(terms, starts, strict=False):
        first, second, way = term.locate(values[:, term.column])
        matrix[rows, start + second] = way
        matrix[rows, start + first] += 1 - way
    return matrix


def filled(terms: list[Term], points: Values) -> tuple[list[Term], Values]:
    """The terms with whole `points` that count from missing, and what that leaves for the base.

    Knots at which nothing bends are dropped, and so are columns that add nothing.
    """
    starts = [0, *accumulate(len(term.points) for term in terms)]
    kept, base = [], np.zeros(points.shape[1])
    for term, (start, end) in zip(terms, pairwise(starts), strict=True):
        own, knots = points[start:end], term.knots
        base += (missing := own[-1 if term.groups is None else term.groups[0]])
        if knots is not None:
            bends = _bends(knots, own[:-1])
            own, knots = own[np.r_[bends, -1]], knots[bends]
        if abs(own := (own - missing).round().astype(np.int32)).max() > _STRAIGHT:
            kept.append(term.model_copy(update={"knots": knots, "points": own}))
    return kept, base


def _bends(knots: Values, points: Values) -> Indexes:
    kept = [0]
    for at in range(1, len(knots) - 1):
        span = slice(kept[-1], at + 2)
        way = (knots[span] - knots[kept[-1]]) / (knots[at + 1] - knots[kept[-1]])
        line = points[kept[-1]] + way[:, None] * (points[at + 1] - points[kept[-1]])
        kept += [at] * bool(abs(line - points[span]).max() > _STRAIGHT)
    return np.unique([*kept, len(knots) - 1])
