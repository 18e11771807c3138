"""Where the marks of the map and of the outcome's bars go. The templates draw them."""

from typing import NamedTuple

import numpy as np

from peakmix.exports.sheets import Figure
from peakmix.results.clusters import Cluster, Clusters
from peakmix.results.outcomes import Estimate, Outcome
from peakmix.results.plots import Map

MAP_SIZE, BAR_WIDTH = (720, 400), 250
_MARGIN = 16
_MOST_PANELS = 4  # values of an outcome; the table has them all


class Cloud(NamedTuple):
    """One cluster on the map."""

    cluster: Cluster
    dots: list[list[float]]
    badge: list[float]
    """The dot nearest to their middle."""


def clouds(found: Map, clusters: list[Cluster]) -> list[Cloud]:
    """Scaled to fill the picture."""
    places = np.array([(each.x, -each.y) for each in found.points])
    labels, spans = np.array([each.cluster for each in found.points]), np.ptp(places, axis=0)
    places = np.where(spans > 0, (places - places.min(axis=0)) / np.where(spans > 0, spans, 1), 0.5)
    places = (_MARGIN + places * (np.array(MAP_SIZE) - 2 * _MARGIN)).round(1)
    own = [(each, places[labels == each.id]) for each in clusters if each.id in labels]
    return [
        Cloud(
            cluster,
            dots.tolist(),
            dots[np.hypot(*(dots - np.median(dots, axis=0)).T).argmin()].tolist(),
        )
        for cluster, dots in own
    ]


class Bar(NamedTuple):
    """One cluster's rate or mean, as places from 0 to `BAR_WIDTH`."""

    color: str
    title: str
    value: float
    low: float
    high: float
    text: str


class Panel(NamedTuple):
    """The bars for one value of the outcome, or for its mean."""

    title: str
    overall: float
    overall_text: str
    bars: list[Bar]


def panels(found: Clusters) -> list[Panel]:
    """For the values that people watch."""
    if not (whole := found.outcome) or not whole.count:
        return []
    values: list[str | None] = [*whole.watched(whole, _MOST_PANELS)] if whole.rates else [None]
    return [_panel(found, whole, value) for value in values]


def _panel(found: Clusters, whole: Outcome, value: str | None) -> Panel:
    own = [(each, each.outcome.of(value)) for each in found.clusters if each.outcome]
    own = [(each, estimate) for each, estimate in own if estimate.value is not None]
    ends = [end for _, estimate in own for end in _ends(estimate)] + [0.0] * (value is not None)
    least, span = min(ends), max(ends) - min(ends) or 1

    def place(figure: float) -> float:
        return round((figure - least) / span * BAR_WIDTH, 1)

    bars = [
        Bar(each.color, each.title, *map(place, _ends(estimate)), estimate.said(value is not None))  # type: ignore[call-arg,arg-type]
        for each, estimate in own
    ]
    overall = whole.of(value).value or 0.0
    title = f"Mean {whole.column}" if value is None else f"Share whose {whole.column} is {value}"
    return Panel(title, place(overall), str(Figure(overall, share=value is not None)), bars)


def _ends(estimate: Estimate) -> list[float]:
    value = estimate.value or 0.0
    return [value, *(value if end is None else end for end in (estimate.low, estimate.high))]
