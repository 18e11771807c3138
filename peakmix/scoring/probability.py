"""How sure a row's cluster is: the chance that a refit would leave the row in it."""

import numpy as np

from peakmix.encoders.embedding import Layout
from peakmix.model.description import Description
from peakmix.model.model import Model
from peakmix.runtime.arrays import Floats, Indexes, Values

WEIGHTS = np.array(
    [
        [1.71, 1.15, 4.19],
        [-0.55, -0.31, 0.03],
        [1.41, 0.61, -1.18],
        [0.19, -0.69, 0.17],
        [-0.16, 0.24, -0.02],
        [-0.78, -1.13, -1.37],
        [-0.73, -0.44, -0.2],
        [0.12, 0.15, 0.16],
        [1.09, 0.01, -0.22],
    ]
)
"""From a cluster's `circumstances` to its odds. `benchmarks.probability` fits and prints them."""
_CERTAIN = 40.0  # log odds, of a model with one cluster


def lead_of(distance: Floats, margin: Floats) -> Values:
    """From 0 on the border with the runner-up, to 1 on the cluster's centre."""
    return np.asarray(1 - 2 * distance / (2 * distance + margin + 1e-12))


def chance(odds: Values, lead: Values) -> Values:
    """That a row's cluster comes back, times that the row is then on its side of the border.

    The `odds` are the logarithms of the first's odds, of the second's on the border itself, and
    of how steeply those rise with the `lead`.
    """
    lasts, on_border, steepness = odds.T
    inside = on_border + np.exp(steepness) * lead
    return np.asarray(1 / (1 + np.exp(-lasts)) / (1 + np.exp(-inside)))


def probability(odds: Values, cluster: Indexes, lead: Values) -> Values:
    """Of rows, from the `odds` of their clusters."""
    return chance(odds[cluster], lead).round(3)


def odds_of(model: Model) -> Values:
    """A model keeps its own, so that no later release changes its answers. Format 1 has none."""
    layout = model.score.embedding.layout
    return odds_for(model.clusters, layout) if model.odds is None else model.odds


def odds_for(found: Description, layout: Layout) -> Values:
    """A row for each cluster."""
    return circumstances(found, layout) @ WEIGHTS if found.k > 1 else np.array([[_CERTAIN] * 3])


def circumstances(found: Description, layout: Layout) -> Values:
    """What a fit knows of how firm each cluster is."""
    whole, rows = found.quality, sum(each.size for each in found.clusters)
    shared = [
        np.log(1.02 - whole.stability),
        whole.silhouette,
        np.log(found.k),
        np.log(min(rows, 4000) / 1000),  # the sample grows no further
        layout in ("continuum", "guided"),
    ]
    return np.array(
        [
            [1, np.log(1.02 - c.stability), c.silhouette, np.log(c.share * found.k), *shared]
            for c in found.clusters
        ]
    )
