"""Put each cluster into words and figures."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from peakmix.encoders.embedding import Layout
from peakmix.errors import Notice, quoted
from peakmix.peaks.refine import overlaps
from peakmix.profiles.bins import in_user_units
from peakmix.profiles.columns import ColumnProfile, explained_share, profile_column
from peakmix.profiles.members import Members
from peakmix.profiles.outcomes import summarize_outcome
from peakmix.profiles.quality import Assessment
from peakmix.profiles.words import distinguishing_words
from peakmix.results import Alternative, Cluster, Clusters, Distributions, Influence, Outcome
from peakmix.runtime.arrays import Values
from peakmix.tables.spool import Spool
from peakmix.tables.typed import matrix_of, numbers_of, written

_TRAITS, _LEAST_EFFECT, _ALTERNATIVES = 8, 0.2, 4
_RESTATES = 0.98


@dataclass(frozen=True)
class Profile:
    clusters: Clusters
    distributions: Distributions
    columns: dict[str, ColumnProfile]
    restated: list[str]
    """Categorical columns that alone give the clusters away."""

    def typical_of(self, names: list[str]) -> Values:
        typical = [self.columns[name].typical for name in names if name in self.columns]
        return np.array(typical).reshape(-1, self.clusters.k).T

    def warnings(self, asked: bool, layout: Layout) -> list[Notice]:
        """What to know before the clusters are used. `asked` is whether k was set."""
        found = []
        if self.clusters.quality.verdict == "none" and not (asked and self.clusters.k == 1):
            ending = (
                "The split that k asked for is arbitrary." if asked else "Set k to force a split."
            )
            message = f"The rows look like one population, with no distinct groups. {ending}"
            found.append(Notice(code="no_structure", message=message))
        if layout == "continuum" and self.clusters.k > 1:
            message = (
                "The rows form one continuum, with no gaps between groups. The clusters are "
                "slices of it, and their borders a convenience: set k to suit your use."
            )
            found.append(Notice(code="continuum", message=message))
        if self.restated:
            names = " and ".join(map(quoted, self.restated))
            message = (
                f"The clusters only restate {names}. List under `describe` what is already "
                "known, to look past it."
            )
            found.append(Notice(code="restates_columns", message=message))
        return found


def describe(
    members: Members,
    blocks: Spool,
    labels: NDArray[np.int32],
    assessment: Assessment,
    scores: dict[int, float],
) -> Profile:
    table, k = members.table, members.k
    scalars = [column for column in table.with_role("feature", "describe") if column.is_scalar]
    profiles = [profile_column(column, members) for column in scalars]
    ranked = [_strongest(profiles, cluster) if k > 1 else [] for cluster in range(k)]
    words = _words(members)
    overall, outcomes = _outcomes(members, blocks, labels)
    clusters = [
        Cluster(
            id=at,
            name=name,
            size=int(members.sizes[at]),
            share=float(members.sizes[at] / table.rows),
            center={
                each.column.name: in_user_units(each.column, each.typical[at]) for each in profiles
            },
            traits=[each.trait(at) for each in ranked[at]],
            words=words[at],
            examples=members.row_numbers(members.examples[at]),
            silhouette=float(assessment.silhouettes[at]),
            stability=float(assessment.stabilities[at]),
            outcome=outcomes[at],
        )
        for at, name in enumerate(_names(ranked, words, profiles))
    ]
    weighed = [Alternative(k=level, score=round(scores[level], 4)) for level in sorted(scores)]
    others = sorted((each for each in weighed if each.k != k), key=lambda each: -each.score)
    result = Clusters(
        k=k,
        alternatives=others[:_ALTERNATIVES],
        scores=weighed,
        quality=assessment.quality,
        influence=_influence(members, profiles),
        outcome=overall,
        clusters=clusters,
    )
    distributions = Distributions(columns=[each.distribution for each in profiles])
    return Profile(
        result,
        distributions,
        {each.column.name: each for each in profiles},
        _restated(members, profiles),
    )


def _strongest(profiles: list[ColumnProfile], cluster: int) -> list[ColumnProfile]:
    """Categories with the very same shares mark the same rows, and one of them says it all."""
    notable = (each for each in profiles if abs(each.effects[cluster]) >= _LEAST_EFFECT)
    distinct: dict[object, ColumnProfile] = {}
    for each in sorted(notable, key=lambda each: -abs(each.effects[cluster])):
        shares = each.shares and tuple(round(side[cluster], 9) for side in each.shares)
        distinct.setdefault(shares or each.column.name, each)
    return list(distinct.values())[:_TRAITS]


def _names(
    ranked: list[list[ColumnProfile]], words: list[list[str]], columns: list[ColumnProfile]
) -> list[str]:
    """The two strongest marks of each cluster, and more where two names would be the same."""
    if len(ranked) == 1:
        return ["All rows"]
    names: list[str] = []
    numbers = (each for each in columns if each.column.used and not each.shares)
    leading = sorted(numbers, key=lambda each: -each.explained)[:1]
    for cluster, profiles in enumerate(ranked):
        present_first = sorted(profiles, key=lambda each: math.isnan(each.values[cluster]))
        marks = words[cluster][:3] or [
            each.label(cluster) for each in present_first if each.column.used
        ]
        marks = marks or [f"middling {each.column.name}" for each in leading]
        tries = [", ".join(marks[:count]) for count in (3 if words[cluster] else 2, 3, 4)]
        fallback = f"{tries[0]} ({cluster})" if marks else f"Cluster {cluster}"
        names.append(next((name for name in tries if name and name not in names), fallback))
    return names


def _words(members: Members) -> list[list[str]]:
    columns = [column for column in members.table.with_role("feature") if column.type == "text"]
    if not columns:
        return [[] for _ in range(members.k)]
    cells = [members.block[written(column.name)].to_pylist() for column in columns]
    return distinguishing_words([" ".join(row) for row in zip(*cells, strict=True)], members.labels)


def _outcomes(
    members: Members, blocks: Spool, labels: NDArray[np.int32]
) -> tuple[Outcome | None, list[Outcome] | list[None]]:
    for column in members.table.with_role("outcome"):
        values = np.concatenate([numbers_of(block, column.name) for block in blocks])
        return summarize_outcome(column, values, labels)
    return None, [None] * members.k


def _influence(members: Members, profiles: list[ColumnProfile]) -> list[Influence]:
    shares = {each.column.name: each.explained for each in profiles if each.column.used}
    for column in members.table.with_role("feature"):
        if not column.is_scalar:
            matrix = matrix_of(members.block, column.name)
            if (present := ~np.isnan(matrix[:, 0])).any():
                share = explained_share(
                    matrix[present], members.labels[present], members.weights[present]
                )
                shares[column.name.replace("\t", " ")] = share
    ranked = sorted(shares, key=lambda name: -shares[name])
    return [Influence(column=name, influence=round(shares[name], 4)) for name in ranked]


def _restated(members: Members, profiles: list[ColumnProfile]) -> list[str]:
    """One or two categorical columns from which the cluster can be read off."""
    used = sorted((each for each in profiles if each.column.used), key=lambda each: -each.explained)
    named = [each for each in used if each.shares or len(each.distribution.bins) <= 3][:2]
    codes = np.zeros(len(members.labels), np.intp)
    for count, each in enumerate(named if members.k > 1 else (), 1):
        own = np.unique(numbers_of(members.block, each.column.name), return_inverse=True)[1]
        codes = np.unique(codes * (own.max() + 1) + own, return_inverse=True)[1]
        hits = overlaps(codes, members.labels).max(axis=1).sum()
        if hits >= _RESTATES * len(codes) and codes.max() < len(codes) / 5:
            return [each.column.name for each in named[:count]]
    return []
