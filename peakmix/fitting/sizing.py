"""A cut that obeys `k` and `min_share`. Shares are counted over every row, and not the sample."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.fitting.trained import Trained
from peakmix.methods.auto.continuum import compact_space
from peakmix.methods.auto.cutting import cut_along
from peakmix.methods.base import Cut, Sample
from peakmix.methods.registry import method_of
from peakmix.model.model import Scorer
from peakmix.options import Options, unknown_view
from peakmix.peaks.centers import Centers
from peakmix.peaks.refine import means_of
from peakmix.peaks.resizing import divided, merged
from peakmix.runtime.arrays import Floats, Indexes
from peakmix.scoring.score import every_cluster, score_rows

_LEVELS_TRIED, _FINER = 3, 2  # each is a cut of its own, and later ones are seldom the first to fit
_ATTEMPTS, _MARGIN = 6, 0.001  # centres give a division back only to a row in a hundred


def best_cut(trained: Trained, options: Options) -> Cut:
    """The best level that has an allowed number of clusters once its small ones have merged."""
    least, most = options.bounds
    levels = _levels(trained, options)
    first = next(levels)
    if not options.min_share and least <= first.centers.k <= most:
        return first
    tried, wanted = [], max(least, min(first.centers.k, most, 2))  # any split is better than none
    for cut in chain([first], levels):
        points, labels, cut = labelled(cut, trained.sample)
        shares = np.bincount(labels, trained.sample.weights)
        groups = merged(
            means_of(labels, points), shares / shares.sum(), len(shares), options.min_share
        )
        if wanted <= groups.max() + 1 <= most:
            return cut
        tried.append(cut)
    return min(tried, key=lambda cut: max(least - cut.centers.k, cut.centers.k - most, 0))


def _levels(trained: Trained, options: Options) -> Iterator[Cut]:
    """The one that was found or asked for; the best within the range; and a few finer ones."""
    if options.view >= (count := len(trained.survey.views) or 1):
        raise unknown_view(options.view, range(count))
    least, most = options.bounds
    distinct = min(trained.workset.distinct, len(trained.workset.sample))
    cut = partial(method_of(options).cut, trained.survey, trained.sample, view=options.view)
    yield (first := cut(k=least if least == most else None))
    allowed = set(range(least, min(most, distinct) + 1)) - {found := first.centers.k}
    ranked = sorted(allowed, key=lambda k: (-first.scores.get(k, -np.inf), abs(k - found), k))
    finer = range(most + 1, min(most + _FINER, distinct) + 1) if options.min_share else ()
    yield from (cut(k=k) for k in (*ranked[:_LEVELS_TRIED], *finer))


def labelled(cut: Cut, sample: Sample) -> tuple[Floats, Indexes, Cut]:
    """The sample's points and their clusters; and the cut, without any cluster that wins none."""
    points, centers = cut.embedding(sample.rows), cut.centers
    winners, labels = np.unique(score_rows(_scorer(cut), sample.rows).cluster, return_inverse=True)
    return points, labels, replace(cut, centers=centers.only(winners))


def resized(cut: Cut, trained: Trained, options: Options) -> Cut:
    """The same cut if it will do. Otherwise clusters merge whole, and large ones are divided."""
    (least, most), sample, floor = options.bounds, trained.sample, options.min_share
    weights = np.ones(len(sample.rows.values)) if sample.weights is None else sample.weights
    points, start, cut = labelled(cut, sample)
    labels, margin = start, 0.0
    for attempt in range(_ATTEMPTS):
        own = np.bincount(labels, weights)
        shares = _shares(cut, trained) if floor else own / own.sum()
        groups = merged(means_of(labels, points), shares, most, floor * (1 - 1e-9))
        if groups.max() + 1 >= least:
            centers = Centers.of(cut.centers.points, groups[cut.centers.owner], cut.centers.splits)
            return cut if len(groups) == centers.k else replace(cut, centers=centers, rivals=[])
        weights = weights * (shares / own)[labels]
        margin += max(floor - shares.min(), 0) + _MARGIN if attempt else 0
        divide = partial(
            divided, labels=start, weights=weights, k=least, floor=floor and floor + margin
        )
        plain = cut.embedding.model_copy(update={"splits": []})
        if (wanted := divide(points)) is None:  # its own columns may tell too few rows apart
            plain = compact_space(sample).model_copy(update={"layout": plain.layout})
            if (wanted := divide(points := plain(sample.rows))) is None:
                break
        again = replace(
            cut_along(plain, points, wanted, sample), scores=cut.scores, settled=cut.settled
        )
        _, labels, cut = labelled(again, sample)
    raise _unmet(least, floor, cut.centers.k)


def _scorer(cut: Cut) -> Scorer:
    """Good for clusters alone, since it has no bounds for outliers."""
    bounds = {"reach": np.zeros(cut.centers.k), "low": np.zeros(1), "high": np.zeros(1)}
    return Scorer(embedding=cut.embedding, centers=cut.centers, **bounds)


def _shares(cut: Cut, trained: Trained) -> Floats:
    labels = every_cluster(_scorer(cut), trained.sample.columns, trained.blocks)
    sizes = np.bincount(labels, trained.weights, cut.centers.k)
    return np.asarray(sizes / sizes.sum())


def _unmet(k: int, floor: float, found: int) -> PeakmixError:
    if floor:
        message = (
            f"No {k} clusters were found that each hold {floor:.1%} of the rows. "
            "Lower `k` or `min_share`."
        )
        return PeakmixError("min_share_unmet", message)
    message = f"`k` is {k}, but only {found} kinds of row can be told apart. Lower it."
    return PeakmixError("k_too_large", message)
