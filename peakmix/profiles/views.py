"""The other groupings of a table, each with the columns that drive it."""

import numpy as np

from peakmix.columns.base.profile import Groups
from peakmix.methods.base import Sample
from peakmix.methods.survey import DIFFERENT, Survey
from peakmix.peaks.refine import agreement, renumbered
from peakmix.profiles.influence import by_influence, explained_share
from peakmix.profiles.naming import name_clusters, traits_of
from peakmix.results.clusters import Influence, Sketch, View
from peakmix.runtime.arrays import Indexes

_ROWS = 1000  # enough to rank a few columns
_SKETCHES = 12  # as many as are taken in at a glance


def other_views(survey: Survey, sample: Sample, labels: Indexes, published: int) -> list[View]:
    """Those that differ from the published `labels` of the sample."""
    ordinary, labels = sample.ordinary(), labels[sample.remote_group() < 0]
    views = []
    for number, grouping in enumerate(survey.views):
        rows = np.flatnonzero(grouping.labels >= 0)
        own = grouping.labels[rows].astype(np.intp)
        if number != published and agreement(own, labels[rows]) < DIFFERENT:
            few = slice(None, None, -(-len(rows) // _ROWS))
            influence = _influence(ordinary, rows[few], own[few])
            view = View.of(number, grouping.k + survey.remote_groups, influence)
            view.clusters = _sketches(ordinary, rows, own, view.columns)
            views.append(view)
    return views


def _sketches(sample: Sample, rows: Indexes, labels: Indexes, driving: list[str]) -> list[Sketch]:
    """The largest clusters, named by the `driving` columns alone."""
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    labels = renumbered(labels)
    sizes = np.bincount(labels, weights).astype(float)
    values = {c.name: own for c, own in zip(sample.scalars, sample.rows.values.T, strict=True)}
    groups = Groups(labels, weights, sizes, lambda name: (values[name][rows], labels, weights))
    columns = [column for column in sample.scalars if column.name in driving]
    profiles = {
        column.name: column.profile(values[column.name][rows], groups) for column in columns
    }
    order = np.argsort(-sizes, kind="stable")
    ids, wordless = np.argsort(order).tolist(), [list[str]() for _ in sizes]
    names = name_clusters(traits_of(profiles, groups.k), wordless, columns, profiles, ids, {})
    return [Sketch(name=names[at], share=sizes[at] / sizes.sum()) for at in order[:_SKETCHES]]


def _influence(sample: Sample, rows: Indexes, labels: Indexes) -> list[Influence]:
    values, vectors = sample.rows.take(rows)
    matrices = [column.points(own) for column, own in zip(sample.scalars, values.T, strict=True)]
    pairs, weights = zip(sample.columns, [*matrices, *vectors], strict=True), np.ones(len(rows))
    return by_influence({c.name: explained_share(matrix, labels, weights) for c, matrix in pairs})
