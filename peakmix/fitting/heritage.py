"""The names and colours that clusters take over from those of an earlier model."""

from typing import NamedTuple

from peakmix.fitting.labelling import Labelled
from peakmix.fitting.succession import heirs
from peakmix.fitting.trained import Trained
from peakmix.palette import marks_for
from peakmix.peaks.refine import overlaps
from peakmix.scoring.score import score_rows

_UNCHANGED = 0.75  # of the rows of either, in both: Hennig's (2007) bound for a stable cluster


class Heritage(NamedTuple):
    """What the new clusters start with, by id."""

    names: dict[int, str]
    renamed: set[int]
    """Those whose name a user gave."""
    marks: dict[int, int]


def heritage(trained: Trained, labelled: Labelled) -> Heritage:
    """In a refit, both go with the id. A re-cut numbers its clusters anew, so there the rows
    decide: a colour follows most of them, and a user's name stays only where it still fits."""
    ids: list[int] = labelled.ids.tolist()
    if not (source := trained.earlier or trained.recut_of):
        return Heritage({}, set(), marks_for(ids, {}, []))
    old = source.clusters.clusters
    if trained.earlier:
        continued = named = {each.id: each for each in old if each.id in ids}
    else:
        before = score_rows(source.score, trained.sample.rows).cluster
        after = labelled.labels[trained.workset.sample]
        both, pairs = overlaps(before, after), heirs(before, after).items()
        alike = both >= _UNCHANGED * (both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both)
        continued = {ids[b]: old[a] for a, b in pairs}
        named = {ids[b]: old[a] for a, b in pairs if alike[a, b] and old[a].renamed}
    marks = source.cluster_marks
    return Heritage(
        (source.cluster_names if trained.earlier else {}) | {n: c.name for n, c in named.items()},
        {number for number, each in named.items() if each.renamed},
        marks_for(ids, {n: marks[each.id] for n, each in continued.items()}, marks.values()),
    )
