"""A refit's clusters: the earlier model's, moved as far as the new rows demand.

While the earlier embedding can read the table and no group has arrived, it is kept, so that the
same people keep their cluster. Otherwise the same partition is laid into a fresh one.
"""

from dataclasses import replace

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.fitting.arrivals import find_arrivals, with_origins
from peakmix.fitting.sizing import best_cut
from peakmix.fitting.succession import carried
from peakmix.fitting.trained import Trained
from peakmix.methods.auto.continuum import compact_space
from peakmix.methods.auto.cutting import cut_along
from peakmix.methods.base import Cut, Sample
from peakmix.model.model import Model
from peakmix.options import Options
from peakmix.peaks.centers import Centers, Nearest
from peakmix.peaks.placing import kept_by_means, straightened
from peakmix.peaks.refine import means_of, renumbered
from peakmix.runtime.arrays import Floats, Indexes, Mask
from peakmix.tables.typed import Rows

_WORTH_SHIFTING = 0.9  # of the median distance; a shift of all centres by chance gains far less
_DWINDLED, _FRINGE, _LEAST_ROWS = 0.25, 80, 3
"""A cluster has gone if it keeps under this part of its share, and those rows lie beyond this
percentile: they are then its neighbours' strays."""
_NOISE, _ROUNDS = 6, 30  # chance moves a mean by so many squared standard errors once in seventy
_HELD = 0.8  # a space whose means give back less than this has lost the columns that mattered
_BEYOND = 0.2  # of the way from a column's range to the bound for outliers


def continued(earlier: Model, trained: Trained, options: Options) -> tuple[Cut, Indexes] | None:
    """The cut, and the place of each sampled row's earlier cluster; past the last for a new one.

    None if the refit asks another question, or lacks the columns that set the clusters apart.
    """
    sample, before = trained.sample, earlier.options
    rows = carried(earlier, sample.rows, sample.columns, trained.featurizers)
    asked = options.method, options.guide and options.outcome, options.view
    if not rows or asked != (before["method"], before.get("guide", False) and before["outcome"], 0):
        return None
    same = _reads_alike(earlier, sample, rows)
    embedding, rows = _stretched(earlier, sample, rows, same)
    points, centers = embedding(rows), earlier.score.centers
    means = means_of(centers.owner, centers.points) if earlier.means is None else earlier.means
    shift = _common_shift(earlier, means, points)
    centers, means = _moved(centers, np.tile(shift, (len(means), 1))), means + shift
    near = centers.nearest(points)
    arrivals = find_arrivals(trained, options, earlier.clusters.k, _strange(earlier, rows, near))
    stayers = arrivals < 0
    alive = _alive(earlier, near, stayers)
    lineage = with_origins(arrivals, earlier, alive, sample)
    if len(alive):
        sizes = np.array([cluster.size for cluster in earlier.clusters.clusters])[alive]
        centers = _followed(centers.only(alive), means[alive], sizes, points[stayers])
        lineage[stayers] = alive[centers.nearest(points[stayers]).cluster]
    elif stayers.any():
        return None
    if same and stayers.all():
        return replace(
            cut_along(embedding, points, renumbered(lineage), sample), centers=centers
        ), lineage
    cut = _laid_anew(renumbered(lineage), trained, options)
    if cut and stayers.all():
        cut = replace(cut, embedding=cut.embedding.model_copy(update={"layout": embedding.layout}))
    return (cut, lineage) if cut else None


def _reads_alike(earlier: Model, sample: Sample, rows: Rows) -> bool:
    """Whether the sample's typed values mean to the earlier embedding what its own did."""
    old, new = (
        [(c.name, c.type, c.weight) for c in each] for each in (earlier.features, sample.columns)
    )
    return (
        old == new
        and all(a is b for a, b in zip(rows.vectors, sample.rows.vectors, strict=True))
        and bool(
            np.isclose(rows.values, sample.rows.values, equal_nan=True)[rows.values >= 0].all()
        )
    )


def _stretched(earlier: Model, sample: Sample, rows: Rows, same: bool) -> tuple[Embedding, Rows]:
    rows, columns = (sample.rows, sample.scalars) if same else (rows, earlier.scalars)
    embedding = earlier.score.embedding
    scaler = embedding.inputs.scaler.stretched(rows.values, columns)
    inputs = embedding.inputs.model_copy(update={"scaler": scaler})
    return embedding.model_copy(update={"inputs": inputs}), rows


def _moved(centers: Centers, shifts: Floats) -> Centers:
    return Centers.of(centers.points + shifts[centers.owner], centers.owner, centers.splits)


def _common_shift(earlier: Model, means: Floats, points: Floats) -> Floats:
    """Of all clusters at once, as when prices rise; none where only their sizes have changed."""
    shift = (
        points.mean(axis=0) - np.array([each.share for each in earlier.clusters.clusters]) @ means
    )
    still, shifted = (
        np.median(earlier.score.centers.nearest(p).distance) for p in (points, points - shift)
    )
    return np.asarray(shift * (shifted < _WORTH_SHIFTING * still))


def _strange(earlier: Model, rows: Rows, near: Nearest) -> Mask:
    """Rows far from every centre, or past a column's range, which an embedding may not heed."""
    scorer = earlier.score
    inward = np.nan_to_num((scorer.high - scorer.low) / 4 * (1 - _BEYOND), posinf=0)
    beyond = (rows.values < scorer.low + inward) | (rows.values > scorer.high - inward)
    return np.asarray((near.distance > scorer.reach[near.cluster]) | beyond.any(axis=1))


def _alive(earlier: Model, near: Nearest, stayers: Mask) -> Indexes:
    """The places of the clusters that still have members of their own."""
    alive = []
    for place, cluster in enumerate(earlier.clusters.clusters):
        distances = near.distance[stayers & (near.cluster == place)]
        if len(distances) >= max(1, _DWINDLED * cluster.share * len(stayers)) or (
            len(distances) >= _LEAST_ROWS
            and np.median(distances) <= earlier.percentiles[place, _FRINGE] + 1e-4
        ):
            alive.append(place)
    return np.array(alive, np.intp)


def _followed(centers: Centers, means: Floats, sizes: Indexes, points: Floats) -> Centers:
    """Move each cluster's centres as far as its mean has moved, less what chance would explain.

    Plain k-means would also pull them from where the earlier fit put them, with nothing changed.
    """
    moved, shifts = centers, np.zeros_like(means)
    for _ in range(_ROUNDS):
        labels, last = moved.nearest(points).cluster, shifts.copy()
        for place in np.unique(labels):
            own = points[labels == place]
            shift = own.mean(axis=0) - means[place]
            noise = _NOISE * own.var(axis=0).sum() * (1 / len(own) + 1 / sizes[place])
            shifts[place] = shift * max(0, 1 - noise / (shift @ shift + 1e-12))
        moved = _moved(centers, shifts)
        if np.allclose(shifts, last, atol=1e-4):
            break
    return moved


def _laid_anew(labels: Indexes, trained: Trained, options: Options) -> Cut | None:
    """In whichever fresh space holds the partition best."""
    sample, found = trained.sample, []
    fresh = best_cut(trained, options.model_copy(update={"k": None, "min_share": 0})).embedding
    for space in (fresh, compact_space(sample)):
        space = space.model_copy(update={"remote": None, "splits": [], "layout": "groups"})
        if (turn := straightened(space(sample.rows), labels)) is not None:
            space = space.then(turn)
        space = space.model_copy(update={"remote": fresh.remote})
        found.append((kept_by_means(points := space(sample.rows), labels), space, points))
    kept, space, points = max(found, key=lambda each: each[0])
    return cut_along(space, points, labels, sample) if kept >= _HELD else None
