"""The conditions from which rules are made, each with the rows that meet it as a set of bits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from peakmix.columns.base.scalar import Scalar
from peakmix.model.takeaway import Test
from peakmix.runtime.arrays import Mask, Values
from peakmix.wording import Value

Bits = NDArray[np.uint64]
Priced = Iterator[tuple[Test, float]]
"""Conditions, each with what it costs a reader. The plainest costs 1."""
_GRIDS = (6, 1.0), (16, 1.15), (48, 1.4)  # the more thresholds, the less round each can be
_MOST_LISTED, _EACH_LISTED, _OR_BLANK = 4, 0.25, 0.4
_EACH_DIGIT = 0.6  # of a threshold, past its second
_FEW_BLANKS = 0.01  # of the rows; so few are not worth a mention


def bits_of(mask: Mask) -> Bits:
    """Along the last axis."""
    packed = np.packbits(mask, axis=-1)
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view(np.uint64)


def meets(test: Test, values: Values) -> Mask:
    """Which rows of a table's typed values meet it."""
    own = values[:, test.column]
    if test.how in ("in", "not in"):
        met = np.isin(own, test.values) == (test.how == "in")
    else:
        met = own <= test.values[0] if test.how == "<=" else own > test.values[0]
    return np.where(np.isnan(own), test.blank, met)


class Pool(NamedTuple):
    """Conditions, with an entry for each in every field."""

    tests: list[Test]
    costs: Values
    bits: Bits

    @classmethod
    def of(cls, priced: Priced, values: Values) -> "Pool":
        """Of those that pick the same rows, the cheapest alone."""
        distinct: dict[bytes, tuple[Test, float]] = {}
        for test, cost in sorted(priced, key=lambda pair: pair[1]):
            distinct.setdefault(bits_of(meets(test, values)).tobytes(), (test, cost))
        bits = np.frombuffer(b"".join(distinct), np.uint64).reshape(-1, -(-len(values) // 64))
        tests, costs = ([pair[at] for pair in distinct.values()] for at in (0, 1))
        return cls(tests, np.array(costs), bits)  # type: ignore[arg-type]

    def joined(self, other: "Pool") -> "Pool":
        """With another's too."""
        costs, bits = np.r_[self.costs, other.costs], np.vstack([self.bits, other.bits])
        return Pool(self.tests + other.tests, costs, bits)


def for_any_cluster(columns: Sequence[tuple[int, Scalar]], values: Values) -> Priced:
    """Thresholds across each column's range, and its being blank."""
    for at, column in columns:
        known = np.sort(values[~np.isnan(values[:, at]), at])
        if 0 < len(known) < len(values):
            yield Test(column=at, how="in", values=[], blank=True), 1
            yield Test(column=at, how="not in", values=[]), 1
        if column.ordered and len(few := np.unique(known)) == 2:  # a flag
            yield from ((Test(column=at, how="in", values=[each]), 0.99) for each in few.tolist())
        for parts, cost in _GRIDS if column.ordered and len(known) else ():
            edges = np.unique(np.quantile(known, np.linspace(0, 1, parts + 1), method="lower"))
            for low, high in zip(edges.tolist(), edges[1:].tolist(), strict=False):
                yield from _thresholds(at, column, low, high, cost, len(known) / len(values))


def for_cluster(columns: Sequence[tuple[int, Scalar]], values: Values, members: Mask) -> Priced:
    """Thresholds at a cluster's own ends, which a small one needs; and its lists of levels."""
    for at, column in columns:
        known = ~np.isnan(cells := values[:, at])
        if not len(own := cells[members & known]):
            continue
        if not column.ordered:
            yield from _lists(at, cells, members)
            continue
        low, high = np.quantile(own, [0.01, 0.99], method="nearest").tolist()
        others = cells[known & ~members]
        for start, end in (
            (others[others < low].max(initial=-np.inf), low),
            (high, others[others > high].min(initial=np.inf)),
        ):
            if np.isfinite([start, end]).all():
                yield from _thresholds(
                    at, column, float(start), float(end), _GRIDS[-1][1], known.mean()
                )


def _thresholds(
    at: int, column: Scalar, low: float, high: float, cost: float, filled: float
) -> Priced:
    threshold = column.round_between(low, high) if column.continuous else low
    cost += _EACH_DIGIT * max(0, _digits(column.shown(threshold)) - 2)
    for how in ("<=", ">"):
        yield Test(column=at, how=how, values=[threshold]), cost
        if filled < 1 - _FEW_BLANKS:
            yield Test(column=at, how=how, values=[threshold], blank=True), cost + _OR_BLANK


def _digits(value: Value) -> int:
    """Those that count. A year, such as 1975, is as easy to say as 75."""
    if not isinstance(value, float) or (value.is_integer() and 1900 <= value <= 2100):
        return 0
    return len(f"{abs(value):.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def _lists(at: int, cells: Values, members: Mask) -> Priced:
    """The levels that the cluster has most in excess, and those that it most lacks."""
    listed = cells >= 0
    codes = cells[listed].astype(np.intp)
    excess = np.bincount(codes, members[listed] - members.mean())
    order = np.argsort(-excess, kind="stable")
    blanks = (False, True)[: 1 + bool(np.isnan(cells).mean() > _FEW_BLANKS)]
    for how, ranked in (
        ("in", order[excess[order] > 0]),
        ("not in", order[excess[order] < 0][::-1]),
    ):
        first = ranked[:_MOST_LISTED].tolist()
        for some in [[code] for code in first] + [first[:n] for n in range(2, len(first) + 1)]:
            for blank in blanks:
                cost = 1 + _EACH_LISTED * (len(some) - 1 + (how != "in") / 2) + _OR_BLANK * blank
                yield Test(column=at, how=how, values=sorted(some), blank=blank), cost
