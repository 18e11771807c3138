"""The points of the decision graph."""

import numpy as np

from peakmix.methods.base import Cut
from peakmix.results.plots import DecisionGraph, GraphPoint
from peakmix.runtime.arrays import Indexes

_GRAPH_TOP, _GRAPH_POINTS = 500, 2000  # as many as a plot can show apart


def decision_graph(cut: Cut, rows: Indexes, labels: Indexes) -> DecisionGraph:
    """All of the highest peaks, and an even share of the rest."""
    peaks, gamma = cut.peaks, cut.peaks.gamma
    order = np.lexsort((-peaks.delta, -gamma))
    tops = np.unique(labels[order], return_index=True)[1]
    rest = np.linspace(0, len(order) - 1, _GRAPH_POINTS - _GRAPH_TOP - len(tops)).astype(np.intp)
    shown = np.unique(np.r_[tops, np.arange(min(_GRAPH_TOP, len(order))), rest])
    if len(order) <= _GRAPH_POINTS:
        shown = np.arange(len(order))
    fields = {
        "row": rows,
        "density": peaks.density,
        "delta": peaks.delta,
        "gamma": gamma,
        "cluster": labels,
    }
    columns = [values[order[shown]].tolist() for values in fields.values()]
    points = [
        GraphPoint(**dict(zip(fields, values, strict=True)), center=center)
        for center, *values in zip(np.isin(shown, tops).tolist(), *columns, strict=True)
    ]
    return DecisionGraph(
        points=points, centers=rows[order[tops]].tolist(), knee_rounds=cut.knee_rounds
    )
