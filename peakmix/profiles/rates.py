"""The outcome in each cluster of a fit, and how well guided clusters tell it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from peakmix.columns.base.scalar import scalars_of
from peakmix.profiles.members import Members
from peakmix.results.clusters import Clusters
from peakmix.results.outcomes import Lift
from peakmix.runtime.arrays import Indexes, Mask, Values
from peakmix.scoring.outcomes import OutcomeReader

# Two rows that agree by chance each help to foretell the other, which can double the variance.
_CROSSED = math.sqrt(2)


class Blind(NamedTuple):
    """Each row's fold, and the cluster that it gets when that fold's outcomes are unknown."""

    folds: Indexes
    cases: Indexes
    """Copies of a row share a number: they are one piece of evidence."""
    labels: Indexes


def with_rates(clusters: Clusters, members: Members, blind: Blind | None) -> Clusters:
    """Over every row. In a guided fit, a row counts for the cluster that it gets `blind`."""
    for column in scalars_of(members.table.with_role("outcome")):
        values, labels, weights = members.every_row(column.name)
        reader = OutcomeReader.of(column, values)
        sums = reader.sums(values, blind.labels if blind else labels, weights, members.k)
        each = [
            cluster.model_copy(update={"outcome": reader.outcome(own)})
            for cluster, own in zip(clusters.clusters, sums, strict=True)
        ]
        changes = {"clusters": each, "outcome": reader.outcome(sums.sum(axis=0))}
        lift = blind and _lift(reader, values, labels, weights * ~np.isnan(values), blind)
        return Clusters(**dict(clusters) | changes | {"guide": lift})
    return clusters


def _lift(
    reader: OutcomeReader, values: Values, labels: Indexes, weights: Values, blind: Blind
) -> Lift:
    """Of several classes, the mean of each against the rest. A number is cut at its median."""
    classes = [values == code for code in reader.rated] or [_upper_half(values)]
    found = [
        estimate
        for hits in (classes[:1] if len(classes) == 2 else classes)
        if (estimate := _auc(labels, blind, weights * hits, weights * ~hits))
    ]
    rows = np.count_nonzero(weights)
    if not found:
        return Lift(rows=rows, auc=None, low=None, high=None)
    auc, error = np.mean(found, axis=0).tolist()
    half = special.ndtri(0.975) * error
    auc, low, high = (round(min(max(auc + off, 0), 1), 4) for off in (0, -half, half))
    return Lift(rows=rows, auc=auc, low=low, high=high)


def _upper_half(values: Values) -> Mask:
    above = values > np.nanmedian(values)
    return above if above.any() else values >= np.nanmedian(values)


def _auc(labels: Indexes, blind: Blind, hits: Values, misses: Values) -> tuple[float, float] | None:
    """With its standard error. `hits` and `misses` are rows' weights.

    The other folds rank the clusters for each. Were its own rows to, chance would show a lift.
    """
    k, right, pairs = labels.max() + 1, 0.0, 0.0
    for own in (blind.folds == fold for fold in np.unique(blind.folds)):
        ups, downs = (np.bincount(labels, each * ~own, k) for each in (hits, misses))
        rates = ups / (ups + downs).clip(1e-300)
        ups, downs = (np.bincount(blind.labels, each * own, k) for each in (hits, misses))
        right += ups @ (1 + np.sign(rates[:, None] - rates)) @ downs / 2
        pairs += ups.sum() * downs.sum()
    if not pairs:
        return None
    by_case = (np.bincount(blind.cases, each).astype(float) for each in (hits, misses))
    return right / pairs, _CROSSED * _error(right / pairs, *by_case)


def _error(auc: float, hits: Values, misses: Values) -> float:
    """Hanley and McNeil (1982), kept off the ends, where a handful of rows would seem certain."""
    ups, downs = (each.sum() ** 2 / (each @ each) for each in (hits, misses))
    a = min(max(auc, 1 / (ups + downs + 2)), 1 - 1 / (ups + downs + 2))
    spread = (ups - 1) * (a / (2 - a) - a**2) + (downs - 1) * (2 * a**2 / (1 + a) - a**2)
    return math.sqrt((a * (1 - a) + spread) / (ups * downs))
