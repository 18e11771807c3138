"""A column cut into a few bins, for plots and for measuring drift."""

import math

import numpy as np
from numpy.typing import NDArray

from peakmix.formats.dates import spell_datetime
from peakmix.results import Bins, Value
from peakmix.runtime.arrays import Values
from peakmix.tables.schema import Column

_BINS = 10


def in_user_units(column: Column, value: float) -> Value:
    if not math.isfinite(value) or (column.levels and value < 0):
        return None
    if column.levels:
        return column.levels[int(value)]
    return spell_datetime(value) if column.type == "datetime" else float(f"{value:.12g}")


def in_words(value: Value) -> str:
    if not isinstance(value, float):
        return "missing" if value is None else value
    if 1900 <= value <= 2100:
        return f"{value:.0f}"  # it may be a year
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def quantiles(ordered: Values, weights: Values, shares: Values | list[float]) -> Values:
    """Values that occur in the data. `ordered` is ascending."""
    if not len(ordered):
        return np.full(len(shares), np.nan)
    total = np.cumsum(weights)
    return np.asarray(ordered[np.searchsorted(total, total[-1] * np.asarray(shares) * (1 - 1e-12))])


def make_bins(column: Column, ordered: Values, weights: Values) -> Bins:
    """Deciles, or the commonest categories. The shares are yet to be filled in."""
    if column.type == "categorical":
        names = [*column.levels[:_BINS], "(other)"]
        return Bins(column=column.name, bins=[*names, "(missing)"], edges=None, overall=[])
    distinct = ordered[np.r_[True, np.diff(ordered) > 0]] if len(ordered) else ordered
    tops = distinct
    if len(distinct) > _BINS:
        tops = np.unique(quantiles(ordered, weights, np.arange(1, _BINS + 1) / _BINS))
    edges = tops[:-1]
    bottoms = distinct[np.r_[0, np.searchsorted(distinct, edges, "right")]] if len(tops) else tops
    names = [
        " to ".join(dict.fromkeys(in_words(in_user_units(column, end)) for end in ends))
        for ends in zip(bottoms.tolist(), tops.tolist(), strict=True)
    ]
    return Bins(
        column=column.name,
        bins=[*(names or ["any"]), "(missing)"],
        edges=edges.tolist(),
        overall=[],
    )


def bin_numbers(bins: Bins, values: Values) -> NDArray[np.intp]:
    last = len(bins.bins) - 1
    if bins.edges is None:
        found = np.where((values >= 0) & (values < last - 1), values, last - 1)
    else:
        found = np.searchsorted(bins.edges, values)
    return np.where(np.isfinite(values), found, last).astype(np.intp)
