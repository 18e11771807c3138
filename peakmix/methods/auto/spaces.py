"""The spaces in which groups are sought. Each is an embedding, so any can become the model's."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from peakmix.columns.base.slots import Style
from peakmix.encoders.components import fit_reducer, principal_axes
from peakmix.encoders.embedding import Branch, Embedding, Inputs
from peakmix.encoders.scaling import fit_scaler
from peakmix.methods.auto.marginals import FEW_VALUES
from peakmix.methods.auto.network import COMPONENTS, learn_space
from peakmix.methods.auto.structure import Structure
from peakmix.methods.base import Sample
from peakmix.runtime.arrays import Floats, Indexes, Mask

Name = Literal[
    "learned", "evened", "standard", "ranges", "white", "numbers", "thin", "sizeless", "levels"
]
_AXES_ROWS = 2000  # enough to fix the leading axes
_CLASS_COLUMNS = 256  # a share of a wider table says as much, sooner
_WHITE_COMPONENTS = 12  # whitening lifts every component, and the later ones are mostly noise


@dataclass(frozen=True)
class Spaces:
    """A sample as the input of networks, and the embeddings made from it."""

    named: dict[Name, Embedding]
    points: dict[Name, Floats]
    inputs: Inputs
    x: Floats
    measured: Mask
    """The slots of `x` that count, and hold a number with more than a few values."""
    levels: Mask
    """The other slots that count."""

    def of_rows(self, rows: Indexes) -> "Spaces":
        """With only some of the sample's rows."""
        points = {name: each[rows] for name, each in self.points.items()}
        return replace(self, points=points, x=self.x[rows])

    def class_terms(self) -> tuple[Floats, int]:
        """The numbers, their squares and the levels, for latent classes; and how many numbers."""
        owners = self.inputs.owners()
        some = owners % -(-(owners.max() + 1) // _CLASS_COLUMNS) == 0
        numbers, levels = self.x[:, self.measured & some], self.x[:, self.levels & some] > 0
        # A number with few values has one slot, and needs another for its opposite.
        flags = levels[:, : (self.levels & some)[: len(self.inputs.scaler.numeric)].sum()]
        return np.hstack([numbers, numbers**2, levels, ~flags], dtype=np.float32), numbers.shape[1]


def fit_inputs(sample: Sample, facts: Indexes, style: Style, count: int = COMPONENTS) -> Inputs:
    """Scaled so that the columns of one fact together weigh as much as one column."""
    copies = np.bincount(facts)[facts]
    scalars = [
        column
        if column.weight > 1
        else column.model_copy(update={"weight": column.weight / n**0.5})
        for column, n in zip(sample.scalars, copies.tolist(), strict=True)
    ]
    return Inputs(
        scaler=fit_scaler(sample.rows.values, scalars, style),
        reducers=[
            fit_reducer(vectors, count, column.weight)
            for vectors, column in zip(sample.rows.vectors, sample.modalities, strict=True)
        ],
    )


def linear_space(
    inputs: Inputs, x: Floats, gain: Floats | Mask, whiten: bool = False, count: int = COMPONENTS
) -> Embedding:
    """The principal components of the inputs `x`, each slot times its `gain`."""
    slots = np.flatnonzero(gain)
    scale = gain[slots].astype(np.float32)
    part = x[:: -(-len(x) // _AXES_ROWS) if len(slots) > count else 1, slots] * scale
    part -= (mean := part.mean(axis=0))
    axes = principal_axes(part, _WHITE_COMPONENTS if whiten else count)
    variance = (part @ axes).var(axis=0)
    # The floor keeps what is left of a near copy, which is rounding, from becoming a dimension.
    stretch = (variance + 1e-4 * variance[0] + 1e-30) ** -0.5 if whiten else np.ones_like(variance)
    axes *= stretch / (np.sqrt(variance @ stretch**2) or 1)
    direct = np.zeros((x.shape[1], axes.shape[1]), np.float32)
    direct[slots] = axes * scale[:, None]
    branch = Branch(span=(0, x.shape[1]), readouts=[], direct=direct, offset=mean @ axes)
    return Embedding(inputs=inputs, branches=[branch])


def make_spaces(sample: Sample, structure: Structure, steps: int) -> Spaces:
    """Several notions of distance for a table, since no one of them suits every table."""
    inputs, plain = (fit_inputs(sample, structure.facts, style) for style in ("standard", "plain"))
    x, unskewed, owners = inputs(sample.rows), plain(sample.rows), inputs.owners()
    lead = structure.lead[owners]
    free = structure.free[owners] if structure.learned else lead
    measured = ((structure.distinct > FEW_VALUES) & ~sample.categorical)[owners]
    numbers = free & measured if (free & measured).any() else free
    weights = np.array([column.weight for column in sample.columns])[owners]
    span = np.ptp(unskewed, axis=0) * np.where(measured, 1, 2**0.5)  # two levels lie 1 apart
    named: dict[Name, Embedding] = {
        "standard": linear_space(inputs, x, lead),
        "ranges": linear_space(plain, unskewed, lead * weights / np.maximum(span, 1e-6)),
        "white": linear_space(inputs, x, free, whiten=True),
        "numbers": linear_space(inputs, x, numbers),
        "thin": linear_space(plain, unskewed, numbers, whiten=True),
    }
    few = free & ~measured
    rarity = 1 / np.sqrt(x.var(axis=0) + 0.02)
    named["levels"] = linear_space(inputs, x, (few if few.any() else free) * rarity, count=8)
    named["learned"] = (
        learn_space(sample, inputs, free, structure.facts, steps)
        if structure.learned
        else linear_space(plain, unskewed, lead)
    )
    points = {
        name: each.branches[0](x if each.inputs is inputs else unskewed)
        for name, each in named.items()
    }
    turns: list[tuple[Name, Name, Floats]] = [
        ("evened", "learned", _halfway_to_white(points["learned"])),
        ("sizeless", "numbers", _without_first(points["numbers"])),
    ]
    for name, source, scale in turns:
        scale = scale / (np.sqrt(points[source].var(axis=0) @ scale**2) or 1)
        turn = np.diag(scale)[:, scale > 0].astype(np.float32)
        named[name], points[name] = named[source].then(turn), points[source] @ turn
    return Spaces(named, points, inputs, x, measured & free, few)


def _halfway_to_white(points: Floats) -> Floats:
    """A scale for each component, so that the strongest does not decide alone."""
    return np.asarray(
        (points.var(axis=0) + 1e-4) ** -0.25 * (np.arange(points.shape[1]) < _WHITE_COMPONENTS)
    )


def _without_first(points: Floats) -> Floats:
    """The first component of measures is often sheer size, and the kinds differ in proportions."""
    return (np.arange(points.shape[1]) >= min(1, points.shape[1] - 1)).astype(np.float32)
