"""The first step of publishing: cut the survey, and make a scorer of the centres."""

from dataclasses import dataclass, replace

from peakmix.fitting.continuing import continued
from peakmix.fitting.sizing import best_cut, resized
from peakmix.fitting.succession import placed_by
from peakmix.fitting.trained import Trained
from peakmix.methods.base import Cut
from peakmix.model.model import Model, Scorer
from peakmix.options import Options
from peakmix.peaks.space import Space
from peakmix.profiles.outliers import distance_bounds, value_bounds
from peakmix.runtime.arrays import Floats, Indexes


@dataclass(frozen=True)
class Simplified:
    """What a scorecard's clusters owe to the model that they come from."""

    source: Model
    ids: Indexes
    before: Indexes
    """The id that the `source` gives to each row of the table."""
    judge: Scorer
    """The learnt scorer of these clusters, which can be blind to a fold's outcomes."""
    steeper: float
    """The logarithm of how much smaller leads are in the scorecard."""


@dataclass(frozen=True)
class Centered:
    """Clusters that have no ids yet."""

    cut: Cut
    space: Space
    """The sample's points."""
    scorer: Scorer
    percentiles: Floats
    lineage: Indexes | None
    """For each row of the sample, the place of the earlier model's cluster that it continues."""
    simplified: Simplified | None = None


def center(trained: Trained, options: Options) -> Centered:
    """Place the centres of the view and the k that were asked for, and bound each cluster."""
    sample, (cut, lineage) = trained.sample, _start(trained, options)
    cut = resized(cut, trained, options)
    space = Space(cut.embedding(sample.rows), cut.embedding.splits, sample.device)
    near = cut.centers.nearest(space.points)
    percentiles, reach = distance_bounds(near.cluster, near.distance)
    low, high = value_bounds(trained.blocks, sample.scalars)
    scorer = Scorer(embedding=cut.embedding, centers=cut.centers, reach=reach, low=low, high=high)
    return Centered(cut, space, scorer, percentiles, lineage)


def _start(trained: Trained, options: Options) -> tuple[Cut, Indexes | None]:
    earlier, standing, sample = trained.earlier, trained.standing, trained.sample
    is_refit = earlier and earlier.table is not trained.table
    if earlier and is_refit and (found := continued(earlier, trained, options)):
        return found
    if standing:
        own = options.model_copy(update={"k": standing.centers.k, "min_share": 0})
        cut = best_cut(trained, own)
        cut = replace(cut, embedding=standing.embedding, centers=standing.centers)
    else:
        cut = best_cut(trained, options)
    if not earlier:
        return cut, None
    return cut, placed_by(earlier, sample.rows, sample.columns, trained.featurizers)
