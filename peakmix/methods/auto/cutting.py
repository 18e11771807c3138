"""From a survey to the centres of one view at one k."""

from dataclasses import replace

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.encoders.remote import RemoteGroups
from peakmix.methods.auto.continuum import compact_cut, compact_space
from peakmix.methods.auto.marginals import blurred
from peakmix.methods.base import Cut, Sample
from peakmix.methods.survey import Grouping, Survey
from peakmix.peaks.centers import Centers
from peakmix.peaks.levels import choose_level
from peakmix.peaks.placing import place_centers, straightened
from peakmix.peaks.refine import means_of
from peakmix.peaks.regrouping import choose_regrouped
from peakmix.peaks.space import Space
from peakmix.peaks.tree import grow_tree
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.tables.typed import Rows

_BASINS = 128  # each may get a centre: enough to trace a spiral, and still quick to score
_FINE = 32  # clusters: as many as the networks' space has dimensions to tell apart
_SLICED = ("none", "continuum", "guided")  # with no borders to find, these are cut compactly


def cut(survey: Survey, sample: Sample, k: int | None, view: int) -> Cut:
    """The view as it was found, or cut into `k` clusters. The k that was found changes nothing."""
    sample = replace(sample, remote=survey.remote)
    ordinary, found = sample.ordinary(), survey.views[view]
    remote = survey.remote if not k or k >= found.k + survey.remote_groups else None
    wanted = k - (survey.remote_groups if remote else 0) if k else found.k
    spread = Rows(blurred(ordinary.rows.values, sample.categorical), ordinary.rows.vectors)
    spread = ordinary.rows if survey.layout == "kinds" else spread
    grouping = _grouping(survey, ordinary, spread, wanted, view)
    compact = survey.layout in _SLICED and not view
    result = _placed(grouping, ordinary.rows if compact else spread, ordinary, survey)
    if len(np.unique(result.centers.nearest(result.embedding(ordinary.rows)).cluster)) < wanted:
        # The view's own columns cannot tell so many clusters apart, but all columns may.
        space = compact_space(ordinary)
        grouping = Grouping(space=space, labels=compact_cut(space(ordinary.rows), wanted))
        result = _placed(grouping, ordinary.rows, ordinary, survey)
    inside = np.flatnonzero(sample.remote_group() < 0)
    result = replace(result, searched=inside[result.searched])
    scores = {level + survey.remote_groups: score for level, score in survey.scores.items()}
    result = replace(result, scores={} if view else scores)
    return _with_remote(result, remote, sample) if remote else result


def _grouping(survey: Survey, sample: Sample, spread: Rows, k: int, view: int) -> Grouping:
    found = survey.views[view]
    kept = [found] if view else [found, *survey.levels]
    if known := next((each for each in kept if each.k == k), None):
        return known
    if survey.layout in _SLICED and not view:
        labels = compact_cut(found.space(sample.rows), k, sample.weights)
        return Grouping(space=found.space, labels=labels)
    if sample.modalities:
        space = survey.fine if survey.fine and not view and k >= _FINE else found.space
        choice = choose_regrouped(Space(space(spread), device=sample.device), k)
        return Grouping(space=space, labels=choice.labels)
    space = found.space if view or survey.learned is None else survey.learned
    points = Space(space(spread), device=sample.device)
    return Grouping(space=space, labels=choose_level(points, k, survey.layout == "shapes").labels)


def _placed(grouping: Grouping, rows: Rows, sample: Sample, survey: Survey) -> Cut:
    """Centres that give the grouping back, in its own space or in one stretched to suit it."""
    searched = np.flatnonzero(grouping.labels >= 0)
    labels, embedding = grouping.labels[searched].astype(np.intp), grouping.space
    points = embedding(rows.take(searched))
    if survey.layout != "shapes" and (turn := straightened(points, labels)) is not None:
        embedding, points = embedding.then(turn), points @ turn
    embedding = embedding.model_copy(update={"layout": survey.layout})
    result = cut_along(embedding, points, labels, sample)
    return replace(result, searched=searched, rivals=grouping.rivals)


def cut_along(embedding: Embedding, points: Floats, labels: Indexes, sample: Sample) -> Cut:
    """Centres that give back the `labels` of the `points`."""
    basins = max(min(_BASINS, len(points) // 3), 2 * (labels.max() + 1))
    tree = grow_tree(Space(points, device=sample.device), basins, by_links=False)
    centers = place_centers(points, labels, tree.basins)
    return Cut(embedding, centers, tree.peaks, np.arange(len(points)), scores={})


def _with_remote(cut: Cut, remote: RemoteGroups, sample: Sample) -> Cut:
    """Lift each remote group out of the others' space, and give it a centre there."""
    group, flat = sample.remote_group(), cut.embedding(sample.rows)
    height = 2 * float(np.linalg.norm(flat - flat.mean(axis=0), axis=1).max()) + 1
    # One population and a remote group are two groups.
    layout = "groups" if cut.centers.k == 1 else cut.embedding.layout
    embedding = cut.embedding.model_copy(
        update={"remote": remote.model_copy(update={"height": height}), "layout": layout}
    )
    members = np.flatnonzero(group >= 0)
    points = embedding(sample.rows.take(members))
    means = means_of(group[members], points)
    centers = Centers.of(
        np.vstack([np.pad(cut.centers.points, [(0, 0), (0, len(means))]), means]),
        np.r_[cut.centers.owner, cut.centers.k + np.arange(len(means))],
        [],
    )
    # The graph gains each group's rows, under a peak that lies as far off as the group does.
    tops = np.array([np.flatnonzero(group[members] == at)[0] for at in range(len(means))])
    delta = np.linalg.norm(points - means[group[members]], axis=1)
    delta[tops] = height
    peaks = replace(
        cut.peaks,
        density=np.r_[cut.peaks.density, np.full(len(members), cut.peaks.density.min())],
        delta=np.r_[cut.peaks.delta, delta],
        parent=np.r_[cut.peaks.parent, np.zeros(len(members), np.intp)],
    )
    return replace(
        cut,
        embedding=embedding,
        centers=centers,
        peaks=peaks,
        searched=np.r_[cut.searched, members],
    )
