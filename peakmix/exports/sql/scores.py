"""A scorecard's sums, and the choice of the nearest centre."""

from collections import defaultdict
from itertools import pairwise

import numpy as np
from sqlglot import exp

from peakmix.encoders.scorecard import Term
from peakmix.exports.sql.parts import as_double, case, greatest, is_among, is_null, joined, number
from peakmix.model.takeaway import StandIn
from peakmix.runtime.arrays import Values


def score(stand_in: StandIn, at: int, values: dict[int, str]) -> exp.Expr:
    """One score. `values` names the typed value of the column at each place."""
    terms = [term for term in stand_in.card.terms if term.points[:, at].any()]
    parts = [_points(term, at, values[term.column]) for term in terms]
    return joined(exp.Add, [as_double(number(stand_in.card.base[at])), *parts])


def _points(term: Term, at: int, value: str) -> exp.Expr:
    """A missing value has none."""
    points = term.points[:, at].tolist()
    if term.groups is not None:
        codes = defaultdict[int, list[float]](list)
        for code in told_apart(term):
            codes[points[term.groups[code + 2]]].append(code)
        branches = [(is_among(exp.column(value), some), number(n)) for n, some in codes.items()]
        return case(
            [(is_null(exp.column(value)), number(0)), *branches], number(points[term.groups[1]])
        )
    assert term.knots is not None
    knots = term.knots.tolist()
    lines = [_line(value, *ends) for ends in pairwise(zip(knots, points, strict=False))]
    branches = [
        (exp.LTE(this=exp.column(value), expression=number(knot)), line)
        for knot, line in zip(knots, [number(points[0]), *lines], strict=True)
    ]
    return case([(is_null(exp.column(value)), number(0)), *branches], number(points[-2]))


def told_apart(term: Term) -> list[int]:
    """The codes of the levels whose points are not those of an unknown one."""
    assert term.groups is not None
    return list(np.flatnonzero(term.groups[2:] != term.groups[1]).tolist())


def _line(value: str, start: tuple[float, int], end: tuple[float, int]) -> exp.Expr:
    if start[1] == end[1]:
        return number(start[1])
    past = joined(exp.Sub, [exp.column(value), number(start[0])]) if start[0] else exp.column(value)
    slope = float(f"{(end[1] - start[1]) / (end[0] - start[0]):.13g}")
    return exp.Add(this=number(start[1]), expression=exp.Mul(this=past, expression=number(slope)))


def nearness(stand_in: StandIn, scores: list[str]) -> dict[int, exp.Expr]:
    """By the place of each cluster, what is highest for that of the nearest centre."""
    centers, owner = stand_in.centers.points / stand_in.card.unit, stand_in.centers.owner
    on_axes = (np.count_nonzero(centers, axis=1) == 1) & (centers.sum(axis=1) == centers.max())
    return {
        cluster: greatest(
            [
                exp.column(scores[center.argmax()]) if on_axes.all() else _pull(center, scores)
                for center in centers[owner == cluster].astype(np.float64)
            ]
        )
        for cluster in np.unique(owner).tolist()
    }


def _pull(center: Values, scores: list[str]) -> exp.Expr:
    """Less half the squared distance, but for a part that is the same for all centres."""
    pairs = zip(center.tolist(), scores, strict=True)
    products = [exp.Mul(this=number(c), expression=exp.column(s)) for c, s in pairs if c]
    return joined(exp.Add, [*products, number(-float(center @ center) / 2)])
