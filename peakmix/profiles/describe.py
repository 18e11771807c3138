"""Put each cluster into words and figures."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from peakmix.columns.base.column import written
from peakmix.columns.base.embedded import embedded_of
from peakmix.columns.base.modality import modalities_of
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.encoders.embedding import Layout
from peakmix.errors import Notice, listed, quoted
from peakmix.peaks.refine import overlaps
from peakmix.profiles.influence import by_influence, explained_share
from peakmix.profiles.members import Members
from peakmix.profiles.naming import Profiles, name_clusters, traits_of
from peakmix.profiles.quality import Assessment
from peakmix.profiles.words import distinguishing_words
from peakmix.results.clusters import Alternative, Cluster, Clusters, HeatRow, Influence
from peakmix.results.plots import Distributions
from peakmix.tables.typed import matrix_of, numbers_of

_ALTERNATIVES = 4  # more would not be read
_HEAT_FITTED, _HEAT_DESCRIBED = 30, 20  # columns; two printed pages
_RESTATES = 0.98  # leaves room for a few slips in the columns


@dataclass(frozen=True)
class Profile:
    """All that is said of the clusters."""

    clusters: Clusters
    distributions: Distributions
    columns: Profiles
    restated: list[str]
    """Categorical columns that alone give the clusters away."""

    def warnings(self, asked: bool, layout: Layout, min_share: float) -> list[Notice]:
        """What to know before the clusters are used. `asked` is whether k was set."""
        found = []
        if min_share and not asked and self.clusters.k == 1 and layout != "none":
            message = (
                f"There is one cluster, since no split was found that leaves each {min_share:.1%} "
                "of the rows. Lower `min_share`, or set `k`."
            )
            found.append(Notice(code="min_share_unmet", message=message))
        elif self.clusters.quality.verdict == "none" and not (asked and self.clusters.k == 1):
            ending = (
                "The split that `k` asked for is arbitrary." if asked else "Set `k` to force one."
            )
            message = f"The rows look like one population, with no distinct groups. {ending}"
            found.append(Notice(code="no_structure", message=message))
        if layout == "continuum" and self.clusters.k > 1:
            message = (
                "The rows form one continuum, with no gaps between groups. The clusters are "
                "slices of it, and their borders a convenience: set `k` to suit your use."
            )
            found.append(Notice(code="continuum", message=message))
        if (lift := self.clusters.guide) and (lift.low or 0) <= 0.5:
            message = (
                "For rows that did not guide them, the clusters tell the outcome no better than "
                "chance might. Do not act on their rates."
            )
            found.append(Notice(code="no_lift", message=message))
        changes = self.clusters.comparison
        for code, verb, clusters in (
            ("cluster_gone", "Gone since the earlier fit", changes.gone if changes else []),
            ("cluster_appeared", "New since the earlier fit", changes.appeared if changes else []),
        ):
            named = listed([f"cluster {each.id} ({quoted(each.name)})" for each in clusters])
            found += [Notice(code=code, message=f"{verb}: {named}.")] * bool(clusters)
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
    assessment: Assessment,
    scores: dict[int, float],
    ids: list[int],
    names: Mapping[int, str],
) -> Profile:
    """`scores` are those of each k that was weighed. Some of the `ids` may have `names` already."""
    table, k = members.table, members.k
    scalars = scalars_of(table.with_role("feature", "describe"))
    profiles = {c.name: c.profile(numbers_of(members.block, c.name), members) for c in scalars}
    fitted = sorted((c for c in scalars if c.used), key=lambda c: -profiles[c.name].explained)
    traits = traits_of(profiles, k)
    words = _words(members)
    clusters = [
        Cluster(
            id=ids[at],
            name=name,
            size=int(members.rows[at]),
            share=float(members.sizes[at] / members.sizes.sum()),
            center={c.name: c.shown(profiles[c.name].typical[at]) for c in scalars},
            traits=traits[at],
            words=words[at],
            examples=members.row_numbers(members.examples[at]),
            silhouette=float(assessment.silhouettes[at]),
            stability=float(assessment.stabilities[at]),
        )
        for at, name in enumerate(name_clusters(traits, words, fitted, profiles, ids, names))
    ]
    weighed = [Alternative(k=level, score=round(scores[level], 4)) for level in sorted(scores)]
    others = sorted((each for each in weighed if each.k != k), key=lambda each: -each.score)
    result = Clusters(
        k=k,
        alternatives=others[:_ALTERNATIVES],
        scores=weighed,
        quality=assessment.quality,
        influence=_influence(members, fitted, profiles),
        clusters=clusters,
        heat=_heat(scalars, profiles),
    )
    distributions = Distributions(columns=[each.distribution for each in profiles.values()])
    return Profile(result, distributions, profiles, _restated(members, fitted, profiles))


def _heat(scalars: list[Scalar], profiles: Profiles) -> list[HeatRow]:
    ranked = sorted(scalars, key=lambda column: -profiles[column.name].explained)
    fitted, described = ([c for c in ranked if c.used == used] for used in (True, False))
    shown = fitted[:_HEAT_FITTED] + described[:_HEAT_DESCRIBED]
    return [row for column in shown for row in profiles[column.name].heat()]


def _words(members: Members) -> list[list[str]]:
    columns = [column for column in embedded_of(members.table.with_role("feature")) if column.wordy]
    if not columns:
        return [[] for _ in range(members.k)]
    cells = [members.block[written(column.name)].to_pylist() for column in columns]
    return distinguishing_words(
        [". ".join(row) for row in zip(*cells, strict=True)], members.labels
    )


def _influence(members: Members, fitted: list[Scalar], profiles: Profiles) -> list[Influence]:
    shares: dict[str, float | None] = {each.name: profiles[each.name].explained for each in fitted}
    for column in modalities_of(members.table.with_role("feature")):
        matrix = matrix_of(members.block, column.name)
        shares[column.name] = explained_share(matrix, members.labels, members.weights)
    return by_influence(shares)


def _restated(members: Members, fitted: list[Scalar], profiles: Profiles) -> list[str]:
    """One or two categories or flags from which the cluster can be read off."""
    named = [
        c.name for c in fitted if not c.ordered or len(profiles[c.name].distribution.bins) <= 3
    ]
    codes = np.zeros(len(members.labels), np.intp)
    for count, name in enumerate(named[:2] if members.k > 1 else (), 1):
        own = np.unique(numbers_of(members.block, name), return_inverse=True)[1]
        codes = np.unique(codes * (own.max() + 1) + own, return_inverse=True)[1]
        hits = overlaps(codes, members.labels).max(axis=1).sum()
        if hits >= _RESTATES * len(codes) and codes.max() < len(codes) / 5:
            return named[:count]
    return []
