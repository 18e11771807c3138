"""The default method. `docs/method.md` gives the reasons and the measurements behind it."""

import numpy as np
from numpy.typing import NDArray

from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.encoders.components import fit_reducer, principal_axes
from peakmix.encoders.embedding import Branch, Embedding, Inputs, Layout
from peakmix.encoders.scaling import Style, fit_scaler
from peakmix.methods.base import Cut, Sample
from peakmix.methods.structure import Structure, find_structure
from peakmix.options import AutoParams
from peakmix.peaks.levels import choose_by_gap, choose_by_score
from peakmix.peaks.placing import place_centers
from peakmix.peaks.space import Space
from peakmix.peaks.tree import Tree, grow_tree
from peakmix.tables.typed import Floats

_NETWORKS, _WIDTH, _LAYERS = 8, 64, 3
_BATCH, _RATE, _WEIGHT_DECAY = 128, 0.005, 0.01
_MASKED_COLUMNS, _MASKED_MEDIA = 0.25, 0.5
_COMPONENTS, _READOUT_ROWS = 32, 2000
_BASINS, _NARROW = 128, 512


def embed(sample: Sample, params: AutoParams) -> Embedding:
    rows, scalars = sample.rows, sample.scalars
    structure = _structure(sample)
    style: Style = "standard" if structure.learned or structure.layout == "none" else "plain"
    inputs = Inputs(
        scaler=fit_scaler(rows.values, scalars, style),
        reducers=[
            fit_reducer(vectors, _COMPONENTS, column.weight)
            for vectors, column in zip(rows.vectors, sample.modalities, strict=True)
        ],
    )
    x = inputs(rows)
    # What the user stressed counts even where nothing else predicts it.
    stressed = np.array([column.weight > 1 for column in sample.columns])
    direct = stressed | np.pad(structure.direct, (0, len(sample.modalities)))
    layers = _train(x, inputs, sample, params) if structure.learned else []
    branch = Branch(
        span=(0, x.shape[1]),
        layers=layers,
        offset=np.zeros(0),
        length=1 if any(reducer.length for reducer in inputs.reducers) else None,
    )
    added = (direct[: len(scalars)] & ~structure.direct).any()
    return Embedding(
        inputs=inputs,
        branches=[_with_readout(branch, x, direct[inputs.owners()])],
        layout="groups" if added else structure.layout,
    )


def _structure(sample: Sample) -> Structure:
    values = sample.rows.values
    if sample.modalities:
        return Structure("groups", True, np.zeros(values.shape[1], bool))
    found = find_structure(
        values, np.array([each.type == "categorical" for each in sample.scalars])
    )
    telling = np.nan_to_num(values[:, found.direct])
    if sample.k and not found.learned and len(np.unique(telling, axis=0)) < sample.k:
        return Structure("groups", False, np.ones_like(found.direct))  # too few values for that k
    return found


def _train(
    x: Floats, inputs: Inputs, sample: Sample, params: AutoParams
) -> list[tuple[Floats, Floats]]:
    """Hide whole columns or modalities, and predict them from the rest."""
    rows, groups = sample.rows, inputs.owners()
    absent = np.isnan(np.column_stack([rows.values, *(vectors[:, 0] for vectors in rows.vectors)]))
    absent[:, inputs.scaler.categorical] = False  # a missing category is a level of its own
    data = np.where(absent[:, groups], np.float32(np.nan), x)
    if (
        len(sample.modalities) == 1
    ):  # with no other to predict it from, its parts predict each other
        groups[len(inputs.scaler.owner) :] += np.arange(x.shape[1] - len(inputs.scaler.owner))
    recipe = Recipe(
        "relu", params.steps, _BATCH, _RATE, "adamw", weight_decay=_WEIGHT_DECAY,
        corruption=_MASKED_MEDIA if sample.modalities else _MASKED_COLUMNS, score_hidden_only=True,
    )  # fmt: skip
    # A wide table averages out by itself the noise that more networks would, and costs more.
    networks = int(np.clip(_NETWORKS * _NARROW // x.shape[1], 2, _NETWORKS))
    trainer = Trainer(sample.device, sample.seed, networks)
    return trainer.train_whole(data, [_WIDTH] * _LAYERS, recipe, groups, sample.progress)


def _with_readout(branch: Branch, x: Floats, direct: NDArray[np.bool_]) -> Branch:
    """Project the hidden layers, and the inputs marked `direct`, on their principal components."""
    x = x[:: -(-len(x) // _READOUT_ROWS)] if branch.layers else x
    hidden = branch.features(x) if branch.layers else x[:, :0]
    gain = np.float32(1)
    if direct.any():  # the layers together weigh as much as the inputs that they stand for
        gain = np.sqrt(x[:, ~direct].var(axis=0).sum() / (hidden.var(axis=0).sum() + 1e-12))
    features = np.hstack([hidden * gain, x[:, direct]])
    features -= (mean := features.mean(axis=0))
    axes = principal_axes(features, _COMPONENTS)
    axes /= np.sqrt((features @ axes).var(axis=0).sum()) or 1
    of_layers, of_inputs = np.split(axes, [hidden.shape[1]])
    return branch.model_copy(
        update={
            "readouts": list((of_layers * gain).reshape(_LAYERS, -1, _WIDTH, axes.shape[1]))
            if branch.layers
            else [],
            "direct": _spread(of_inputs, direct) if direct.any() else None,
            "offset": mean @ axes,
        }
    )


def _spread(rows: Floats, places: NDArray[np.bool_]) -> Floats:
    matrix = np.zeros((len(places), rows.shape[1]), rows.dtype)
    matrix[places] = rows
    return matrix


def cut(space: Space, k: int | None, layout: Layout) -> Cut:
    def grow(rows_per_basin: int, by_links: bool) -> Tree:
        basins = max(min(_BASINS, len(space) // rows_per_basin), 2 * (k or 1))
        return grow_tree(space, basins, by_links)

    tree = grow(3, by_links=False)
    if len(tree.groups) == 1 or (layout == "none" and not k):
        k = 1
    choice = choose_by_score(space, tree, k and min(k, len(tree.groups)))
    if layout == "shapes":
        linked = grow(6, by_links=True)
        by_gap = choose_by_gap(linked, k and min(k, len(linked.groups)))
        # Small round groups can hide from a graph whose neighbourhoods are nearly their size.
        if by_gap and not (choice.clear and not k and choice.labels.max() > by_gap.labels.max()):
            tree, choice = linked, by_gap
    return Cut(place_centers(space.points, choice.labels, tree.basins), tree.peaks, choice.scores)
