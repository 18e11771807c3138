"""The trained map from rows to points. It needs NumPy alone, wherever it was trained."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from peakmix.encoders.components import Reducer
from peakmix.encoders.remote import RemoteGroups
from peakmix.encoders.scaling import Scaler
from peakmix.encoders.scorecard import Scorecard
from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored
from peakmix.tables.typed import Rows

Activation = Literal["relu", "sigmoid"]
Matrix = TypeVar("Matrix", bound=Any)

_ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    # Against an array of zeros, since NumPy is three times slower against the number.
    "relu": lambda x: np.maximum(x, np.zeros(x.shape[1:], x.dtype), out=x),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
}


def hidden_layers(
    x: Matrix, layers: Iterable[tuple[Matrix, Matrix]], activate: Callable[[Matrix], Matrix]
) -> Iterator[Matrix]:
    """Each layer's output, for arrays or tensors. A leading axis runs over parallel networks."""
    for weight, bias in layers:
        x = x @ weight
        x += bias
        x = activate(x)
        yield x


class Inputs(Stored, frozen=True):
    """The table's columns and then each other modality, side by side."""

    scaler: Scaler
    reducers: list[Reducer]

    def __call__(self, rows: Rows, dtype: type[Any] = np.float32) -> Floats:
        """The slots of each row."""
        table = self.scaler(rows.values, dtype)
        if not self.reducers:
            return table
        pairs = zip(self.reducers, rows.vectors, strict=True)
        return np.hstack([table, *(reducer(vectors, dtype) for reducer, vectors in pairs)])

    def owners(self) -> NDArray[np.intp]:
        """The column behind each slot of the output, counting scalar columns first."""
        scalars = len(self.scaler.numeric) + len(self.scaler.categorical)
        widths = np.array([len(reducer.base) for reducer in self.reducers], np.intp)
        return np.concatenate(
            [self.scaler.owner, scalars + np.repeat(np.arange(len(widths)), widths)]
        )

    def spans(self) -> list[tuple[int, int]]:
        """Where each modality lies in the output."""
        widths = [len(self.scaler.base), *(len(reducer.base) for reducer in self.reducers)]
        return [(a, b) for a, b in pairwise([0, *accumulate(widths)]) if a < b]


class Branch(Stored, frozen=True):
    """Networks over one span of the input, and a linear readout of their layers."""

    span: tuple[int, int]
    activation: Activation = "relu"
    layers: list[tuple[Array, Array]] = []
    readouts: list[Array] | None = None
    """One for each layer. With none, the layers themselves lie side by side."""
    direct: Array | None = None
    """A readout of the input itself."""
    offset: Array
    scale: Array | None = None
    length: float | None = None
    """The length given to every point, if any."""
    constant: float | None = None
    """One more coordinate of every point, if any."""

    def hidden(self, inputs: Floats) -> Iterator[Floats]:
        """Each layer's output, with a leading axis over the networks."""
        x = inputs[:, slice(*self.span)]
        return hidden_layers(x, self.layers, _ACTIVATIONS[self.activation])

    def features(self, inputs: Floats) -> Floats:
        """All layers of all networks, side by side."""
        return np.hstack([network for layer in self.hidden(inputs) for network in layer])

    def __call__(self, inputs: Floats) -> Floats:
        """The points that this branch makes of the slots."""
        if self.readouts is None:
            points = self.features(inputs) - self.offset
        else:
            points = np.zeros((len(inputs), len(self.offset)), inputs.dtype) - self.offset
            for layer, readout in zip(self.hidden(inputs), self.readouts, strict=True):
                points += np.add.reduce(layer @ readout)
        if self.direct is not None:
            points += inputs[:, slice(*self.span)] @ self.direct
        if self.scale is not None:
            points *= self.scale
        if self.length is not None:
            points *= self.length / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
        if self.constant is not None:
            points = np.pad(points, [(0, 0), (0, 1)], constant_values=self.constant)
        return np.asarray(points)


Layout = Literal["groups", "shapes", "kinds", "continuum", "guided", "none"]


class Embedding(Stored, frozen=True):
    """Typed rows as points."""

    inputs: Inputs
    branches: list[Branch]
    splits: list[int] = []
    """Where a point divides into the factors of an outer product; see `peaks.metric`."""
    layout: Layout = "groups"
    """What kind of structure the points were seen to have, which decides how they are cut."""
    last: Branch | None = None
    """Reads the other branches' output, as they read the slots."""
    turn: Array | None = None
    """A linear map of the branches' output."""
    blind_turns: Array | None = None
    """Where an outcome shaped `turn`: for each fold of the rows, one that never saw that fold."""
    remote: RemoteGroups | None = None
    """Small groups far from the rest, each of which adds a last dimension."""
    card: Scorecard | None = None
    """Of a simplified model, where it takes the place of all else."""

    def __call__(self, rows: Rows, dtype: type[Any] = np.float32) -> Floats:
        """A point for each row."""
        if self.card:
            return self.card(rows.values).astype(dtype)
        inputs = self.inputs(rows, dtype)
        parts = [branch(inputs) for branch in self.branches]
        points = parts[0] if len(parts) == 1 else np.hstack(parts)
        if self.last is not None:
            points = self.last(points)
        if self.turn is not None:
            points = points @ self.turn
        if self.remote is not None:
            points = np.hstack([points, self.remote(rows.values)], dtype=points.dtype)
        return points

    def by_half(self, rows: Rows, number: int) -> Floats:
        """The points, as half of the networks see them. Four numbers give four different halves."""
        if self.blind_turns is not None:
            return self.blind_to(number)(rows)
        branch = self.branches[0]
        if not branch.layers or not branch.readouts or (count := len(branch.readouts[0])) < 2:
            return self(rows)
        kept = np.roll(np.arange(count), number * count // 4)[: count // 2]
        changes = {
            "layers": [(weight[kept], bias[kept]) for weight, bias in branch.layers],
            "readouts": [each[kept] * (count / len(kept)) for each in branch.readouts],
        }
        if branch.length:  # lengths count from the middle, which lies elsewhere for a half
            loose = branch.model_copy(update=changes | {"length": None})
            changes["offset"] = branch.offset + loose(self.inputs(rows)).mean(axis=0)
        branches = [branch.model_copy(update=changes), *self.branches[1:]]
        return self.model_copy(update={"branches": branches})(rows)

    def blind_to(self, fold: int) -> "Embedding":
        """As it would be, had the outcomes of one fold been unknown."""
        turns = self.blind_turns
        return self if turns is None else self.model_copy(update={"turn": turns[fold]})

    def then(self, matrix: Floats) -> "Embedding":
        """This embedding, followed by a linear map."""
        turn = matrix if self.turn is None else self.turn @ matrix
        blind = None if self.blind_turns is None else (self.blind_turns @ matrix).astype(np.float32)
        return self.model_copy(update={"turn": turn.astype(np.float32), "blind_turns": blind})
