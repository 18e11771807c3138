"""The first step of publishing: cut the survey, and make a scorer of the centres."""

from dataclasses import dataclass, replace

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.fitting.trained import Trained
from peakmix.methods.base import Cut
from peakmix.methods.registry import method_of
from peakmix.model.model import Scorer
from peakmix.options import Options, unknown_view
from peakmix.peaks.centers import Centers
from peakmix.peaks.space import Space
from peakmix.profiles.outliers import distance_bounds, value_bounds
from peakmix.runtime.arrays import Floats


@dataclass(frozen=True)
class Centered:
    """Clusters that are not yet numbered by size."""

    cut: Cut
    space: Space
    """The sample's points."""
    scorer: Scorer
    percentiles: Floats


def center(trained: Trained, options: Options) -> Centered:
    """Place the centres of the view and the k that were asked for, and bound each cluster."""
    cut, sample = _cut(trained, options), trained.sample
    space = Space(cut.embedding(sample.rows), cut.embedding.splits, sample.device)
    centers = _occupied(cut.centers, space, options.k)
    near = centers.nearest(space.points)
    percentiles, reach = distance_bounds(near.cluster, near.distance)
    low, high = value_bounds(trained.blocks, sample.scalars)
    scorer = Scorer(embedding=cut.embedding, centers=centers, reach=reach, low=low, high=high)
    return Centered(cut, space, scorer, percentiles)


def _cut(trained: Trained, options: Options) -> Cut:
    survey = trained.survey
    if options.view >= (count := len(survey.views) or 1):
        raise unknown_view(options.view, range(count))
    cut = method_of(options).cut(survey, trained.sample, options.k, options.view)
    if trained.standing:
        return replace(cut, embedding=trained.standing.embedding, centers=trained.standing.centers)
    return cut


def _occupied(centers: Centers, space: Space, k: int | None) -> Centers:
    """Without any cluster that wins no point."""
    winners = np.unique(centers.nearest(space.points).cluster)
    if k and len(winners) < k:
        message = (
            f"k is {k}, but only {len(winners)} kinds of row can be told apart. Choose a smaller k."
        )
        raise PeakmixError("k_too_large", message)
    kept = np.isin(centers.owner, winners)
    return Centers.of(
        centers.points[kept], np.searchsorted(winners, centers.owner[kept]), centers.splits
    )
