"""The other groupings of a table, each with the columns that drive it."""

import numpy as np

from peakmix.methods.base import Sample
from peakmix.methods.survey import DIFFERENT, Survey
from peakmix.peaks.refine import agreement
from peakmix.profiles.columns import explained_share
from peakmix.results import Influence, View
from peakmix.runtime.arrays import Floats, Indexes

_LEVELS = 30  # of a category; the rarer ones count as one
_ROWS = 1000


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
    matrices = [
        _one_hot(column) if named else _fenced(column)
        for column, named in zip(values.T, sample.categorical, strict=True)
    ]
    found = []
    for column, matrix in zip(sample.columns, [*matrices, *vectors], strict=True):
        if (present := ~np.isnan(matrix[:, 0])).any():
            share = explained_share(matrix[present], labels[present], np.ones(present.sum()))
            found.append(Influence(column=column.name.replace("\t", " "), influence=share))
    return sorted(found, key=lambda each: -each.influence)


def _one_hot(codes: Floats) -> Floats:
    return np.eye(_LEVELS + 3)[np.fmax(codes, -2).clip(max=_LEVELS).astype(np.intp)]


def _fenced(numbers: Floats) -> Floats:
    """One absurd value must not decide."""
    known = np.sort(numbers[~np.isnan(numbers)])
    edge = len(known) // 500
    return (numbers.clip(known[edge], known[-1 - edge]) if len(known) else numbers)[:, None]
