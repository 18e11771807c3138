"""Each cluster's traits, and the name that is made of them."""

from collections.abc import Mapping

from peakmix.columns.base.profile import NOTABLE, ColumnProfile
from peakmix.columns.base.scalar import Scalar
from peakmix.results.clusters import Trait

_TRAITS = 8  # more would not be read
Profiles = dict[str, ColumnProfile]


def traits_of(profiles: Profiles, k: int) -> list[list[Trait]]:
    """For each cluster, strongest first. A lone cluster has none."""
    return [_strongest(profiles, cluster) if k > 1 else [] for cluster in range(k)]


def _strongest(profiles: Profiles, cluster: int) -> list[Trait]:
    """Categories with the very same shares mark the same rows, and one of them says it all."""
    notable = (each for each in profiles.values() if abs(each.effects[cluster]) >= NOTABLE)
    distinct: dict[object, Trait] = {}
    for each in sorted(notable, key=lambda each: -abs(each.effects[cluster])):
        trait = each.trait(cluster)
        shares = trait.share, trait.overall_share
        distinct.setdefault(trait.column if trait.share is None else shares, trait)
        if len(distinct) == _TRAITS:
            break
    return list(distinct.values())


def name_clusters(
    traits: list[list[Trait]],
    words: list[list[str]],
    fitted: list[Scalar],
    profiles: Profiles,
    ids: list[int],
    given: Mapping[int, str],
) -> list[str]:
    """The two strongest phrases of each that is not `given`, and more where two would be alike."""
    names = dict(given)
    phrases = _phrases(traits, words, fitted, profiles)
    for number, own, wordy in zip(ids, phrases, words, strict=True):
        tries = [", ".join(own[:count]) for count in (3 if wordy else 2, 3, 4)]
        fallback = f"{tries[0]} ({number})" if own else f"Cluster {number}"
        free = (name for name in tries if name and name not in names.values())
        names.setdefault(number, next(free, fallback))
    return [names[number] for number in ids]


def _phrases(
    traits: list[list[Trait]], words: list[list[str]], fitted: list[Scalar], profiles: Profiles
) -> list[list[str]]:
    """For each cluster, strongest first."""
    if len(traits) == 1:
        return [["All rows"]]
    used, every = {column.name for column in fitted}, []
    middling = [f"middling {column.name}" for column in fitted if column.ordered][:1]
    for cluster, own in enumerate(traits):
        present_first = sorted(own, key=lambda trait: trait.value is None)
        marks = [profiles[t.column].mark(cluster) for t in present_first if t.column in used]
        every.append(words[cluster][:3] or marks or middling * (not own))
    return every
