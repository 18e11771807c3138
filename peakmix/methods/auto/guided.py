"""Clusters that differ in an outcome: compact slices of what the columns foretell of it."""

import numpy as np

from peakmix.encoders.embedding import Branch, Embedding, Inputs
from peakmix.methods.auto.continuum import compact_cut
from peakmix.methods.auto.network import learn_space
from peakmix.methods.auto.readout import fit_readout
from peakmix.methods.auto.spaces import fit_inputs
from peakmix.methods.base import FOLDS, Guide, Sample
from peakmix.methods.survey import Grouping, Survey
from peakmix.peaks.refine import means_of
from peakmix.runtime.arrays import Floats, Indexes

_KNOTS, _MOST_BENT = (0.15, 0.5, 0.85), 128  # a table with more numbers is read as it is
_LIKENESS, _LIKENESS_AXES = 0.15, 2
"""The autoencoder's own axes beside the forecast's spread of 1. They part rows that are foretold
alike, so that any k can be had; at twice this weight they cost a hundredth of AUC."""
_WEIGHED, _WORTH = range(2, 9), 0.03  # of the variance, for one more cluster: five, of a bell curve


def survey(sample: Sample, guide: Guide, steps: int) -> Survey:
    """One view, in a space that is read out of the autoencoder's and of the columns themselves."""
    space = _guided_space(sample, guide, steps)
    points = space(sample.rows)
    cuts = {k: compact_cut(points, k, sample.weights, most_starts=3) for k in _WEIGHED}
    scores = {k: _explained(points, labels) - _WORTH * k for k, labels in cuts.items()}
    labels = cuts[max(scores, key=scores.__getitem__)].astype(np.int16)
    return Survey(layout="guided", views=[Grouping(space=space, labels=labels)], scores=scores)


def _explained(points: Floats, labels: Indexes) -> float:
    return float(means_of(labels, points)[labels].var(axis=0).sum() / (_spread(points) ** 2))


def _spread(points: Floats) -> float:
    return float(np.sqrt(points.var(axis=0).sum())) or 1


def _guided_space(sample: Sample, guide: Guide, steps: int) -> Embedding:
    """Every branch gives its part of the forecast of all rows, and then of each fold's judge."""
    each_alone = np.arange(len(sample.scalars))
    inputs = fit_inputs(sample, each_alone, "standard")
    x, owners = inputs(guide.rows), inputs.owners()
    (learned,) = learn_space(sample, inputs, owners >= 0, each_alone, steps).branches
    learned = learned.model_copy(update={"length": None})
    bends, bent = _bends(inputs, x)
    terms = np.hstack([x, bends.features(x), likeness := learned(x) * _spread(x)])
    terms -= (mean := terms.mean(axis=0))
    groups = np.r_[owners, owners[bent], np.full(likeness.shape[1], owners.max() + 1)]
    readouts = [
        fit_readout(terms[rows], guide.targets[rows], guide.weights[rows], groups)
        for rows in (guide.folds != fold for fold in range(-1, FOLDS))
    ]
    readout = np.hstack([each / _spread(terms @ each) for each in readouts])
    direct, of_bends, of_learned = np.split(readout, [len(owners), len(owners) + len(bent)])
    changes = {"readouts": [of_bends[None]], "direct": direct, "offset": mean @ readout}
    turns = _turns(guide.targets.shape[1], of_learned * _spread(x))
    return Embedding(
        inputs=inputs,
        branches=[bends.model_copy(update=changes), learned],
        layout="guided",
        turn=turns[0],
        blind_turns=turns[1:],
    )


def _bends(inputs: Inputs, x: Floats) -> tuple[Branch, Indexes]:
    """Hinges in each number, since an outcome seldom follows one in a line; and their slots."""
    count = len(inputs.scaler.numeric) * (len(inputs.scaler.numeric) <= _MOST_BENT)
    slots, knots = np.tile(np.arange(count), len(_KNOTS)), np.quantile(x[:, :count], _KNOTS, axis=0)
    weight = np.arange(x.shape[1])[:, None] == slots
    layer = weight[None].astype(np.float32), -knots.reshape(1, 1, -1).astype(np.float32)
    return Branch(span=(0, x.shape[1]), layers=[layer], offset=np.zeros(0)), slots


def _turns(width: int, of_learned: Floats) -> Floats:
    """From the two branches' output to each forecast, with the first axes of likeness beside it."""
    forecasts = np.vstack([np.eye(of_learned.shape[1]), of_learned])
    likeness = np.eye(len(forecasts), _LIKENESS_AXES, -of_learned.shape[1]) * _LIKENESS
    parts = np.split(forecasts, forecasts.shape[1] // width, axis=1)
    return np.array([np.hstack([part, likeness]) for part in parts], np.float32)
