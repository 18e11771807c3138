"""The spaces of records that have text, media or vectors."""

from typing import NamedTuple

import numpy as np

from peakmix.encoders.components import principal_axes
from peakmix.encoders.embedding import Branch, Embedding
from peakmix.methods.auto.network import COMPONENTS, learn_space
from peakmix.methods.auto.spaces import fit_inputs, linear_space
from peakmix.methods.base import Sample
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats, Indexes

_MOST_COMPONENTS, _ROWS_EACH = 96, 5  # of a modality; with 64, fine topics run together
_PLAIN, _LAST = 256, 64  # dimensions before and after tightening
_LONE = 0.5  # the networks' weight where no other modality teaches them
_NEIGHBORS, _ROWS_PER_NEIGHBOR = 10, 16  # they must lie within a row's own group
_RIDGE = 1e-3  # of the mean variance; it only keeps the regression solvable


class MediaSpaces(NamedTuple):
    """Each is an embedding, so any can become the model's."""

    shared: Embedding
    """What the networks learnt, beside the inputs themselves."""
    learned: Embedding
    """That alone."""
    fine: Embedding
    """The inputs alone, with the small differences that the networks smooth away."""
    alone: list[Embedding]
    """Each modality by itself, if there are several."""


def media_spaces(sample: Sample, facts: Indexes, steps: int) -> MediaSpaces:
    """`facts` are those of the table's own columns."""
    count = int(np.clip(len(sample.rows.values) // _ROWS_EACH, COMPONENTS, _MOST_COMPONENTS))
    inputs = fit_inputs(sample, facts, "standard", count)
    x, slots, spans = inputs(sample.rows), np.arange(len(inputs.owners())), inputs.spans()
    (learned,) = learn_space(sample, inputs, slots >= 0, facts, steps).branches
    (plain,) = linear_space(inputs, x, slots >= 0, count=_PLAIN).branches
    plain = plain.model_copy(update={"length": learned.length})
    if learned.length and len(spans) == 1:
        learned = learned.model_copy(update={"length": _LONE})
    parts = ((start <= slots) & (slots < end) for start, end in reversed(spans))
    return MediaSpaces(
        _tightened(Embedding(inputs=inputs, branches=[learned, plain]), sample),
        Embedding(inputs=inputs, branches=[learned]),
        _tightened(Embedding(inputs=inputs, branches=[plain]), sample),
        [linear_space(inputs, x, part) for part in parts] if len(spans) > 1 else [],
    )


def _tightened(space: Embedding, sample: Sample) -> Embedding:
    """With what neighbours differ in played down, and each point drawn towards its neighbours.

    Both are linear maps, so a new record needs no neighbours of its own.
    """
    points, length = space(sample.rows), space.branches[-1].length
    points = points - (mean := points.mean(axis=0))
    count = max(1, min(_NEIGHBORS, len(points) // _ROWS_PER_NEIGHBOR))

    def neighbors(of: Floats) -> Floats:
        return np.asarray(of[Space(of, device=sample.device).neighbors(count)[0]])

    gaps = (neighbors(points) - points[:, None]).reshape(-1, points.shape[1])
    variance, axes = np.linalg.eigh((gaps.T @ gaps).astype(np.float64))
    turn = axes / np.sqrt(variance.clip(0) + (variance.mean() or 1))
    even = points @ turn
    even /= np.linalg.norm(even, axis=1, keepdims=True) + 1e-12 if length else 1
    gram = even.T @ even
    gram += np.eye(len(gram)) * (_RIDGE * gram.diagonal().mean() or 1)
    turn = turn @ np.linalg.solve(gram, even.T @ neighbors(even).mean(axis=1))
    turn = turn @ principal_axes(points @ turn, _LAST)
    turn = (turn / (np.sqrt((points @ turn).var(axis=0).sum()) or 1)).astype(np.float32)
    last = Branch(span=(0, len(turn)), readouts=[], direct=turn, offset=mean @ turn, length=length)
    return space.model_copy(update={"last": last})
