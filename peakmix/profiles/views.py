"""The other groupings of a table, each with the columns that drive it."""

import numpy as np

from peakmix.methods.base import Sample
from peakmix.methods.survey import DIFFERENT, Survey
from peakmix.peaks.refine import agreement
from peakmix.profiles.influence import by_influence, explained_share
from peakmix.results.clusters import Influence, View
from peakmix.runtime.arrays import Indexes

_ROWS = 1000  # enough to rank a few columns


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
            views.append(View.of(number, grouping.k + survey.remote_groups, influence))
    return views


def _influence(sample: Sample, rows: Indexes, labels: Indexes) -> list[Influence]:
    values, vectors = sample.rows.take(rows)
    matrices = [column.points(own) for column, own in zip(sample.scalars, values.T, strict=True)]
    pairs, weights = zip(sample.columns, [*matrices, *vectors], strict=True), np.ones(len(rows))
    return by_influence({c.name: explained_share(matrix, labels, weights) for c, matrix in pairs})
