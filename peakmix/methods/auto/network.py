"""The space that denoising autoencoders learn by predicting hidden facts from the others."""

import numpy as np

from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.encoders.components import principal_axes
from peakmix.encoders.embedding import Branch, Embedding, Inputs
from peakmix.methods.base import Sample
from peakmix.runtime.arrays import Floats, Indexes, Mask

COMPONENTS = 32  # of a space; the later ones are noise, and every distance pays for them
_WIDTH = 64  # other widths did no better
_FOR_TABLES, _FOR_MEDIA = (4, 2), (8, 3)
"""Networks and layers. A table gains nothing from more, since other spaces vote too."""
_BATCH, _RATE, _WEIGHT_DECAY = 128, 0.005, 0.01
"""Other rates did no better; the batch keeps a step at about a millisecond."""
_MASKED_COLUMNS, _MASKED_MEDIA = 0.25, 0.5  # 0.12 and 0.45 of the columns did no better
_READOUT_ROWS = 2000  # enough to fix the leading components
_NARROW = 512  # slots, up to which a table gets all its networks


def learn_space(
    sample: Sample, inputs: Inputs, slots: Mask, facts: Indexes, steps: int
) -> Embedding:
    """Train on some `slots` of the inputs. The columns of one fact are hidden together."""
    x = inputs(sample.rows)
    branch = Branch(
        span=(0, x.shape[1]),
        layers=_train(x, inputs, slots, sample, facts, steps),
        offset=np.zeros(0),
        length=1 if any(reducer.length for reducer in inputs.reducers) else None,
    )
    # What the user stressed counts even where nothing else predicts it.
    stressed = np.array([column.weight > 1 for column in sample.columns])
    return Embedding(inputs=inputs, branches=[_with_readout(branch, x, stressed[inputs.owners()])])


def _train(
    x: Floats, inputs: Inputs, slots: Mask, sample: Sample, facts: Indexes, steps: int
) -> list[tuple[Floats, Floats]]:
    """Hide whole facts or modalities, and predict them from the rest."""
    rows, owners = sample.rows, inputs.owners()
    absent = np.isnan(np.column_stack([rows.values, *(vectors[:, 0] for vectors in rows.vectors)]))
    absent[:, inputs.scaler.categorical] = False  # a missing category is a level of its own
    data = np.where(absent[:, owners], np.float32(np.nan), x)
    groups = np.r_[facts, len(facts) + np.arange(len(sample.modalities))][owners]
    if (
        len(sample.modalities) == 1
    ):  # with no other to predict it from, its parts predict each other
        groups[len(inputs.scaler.owner) :] += np.arange(x.shape[1] - len(inputs.scaler.owner))
    recipe = Recipe(
        "relu", steps, _BATCH, _RATE, "adamw", weight_decay=_WEIGHT_DECAY,
        corruption=_MASKED_MEDIA if sample.modalities else _MASKED_COLUMNS, score_hidden_only=True,
    )  # fmt: skip
    # A wide table averages out by itself the noise that more networks would, and costs more.
    most, depth = _FOR_MEDIA if sample.modalities else _FOR_TABLES
    networks = int(np.clip(most * _NARROW // x.shape[1], 2, most))
    trainer = Trainer(sample.device, sample.seed, networks)
    (weight, bias), *deeper = trainer.train_whole(
        data[:, slots], [_WIDTH] * depth, recipe, groups[slots], sample.progress
    )
    first = np.zeros((networks, len(slots), _WIDTH), weight.dtype)
    first[:, slots] = weight
    return [(first, bias), *deeper]


def _with_readout(branch: Branch, x: Floats, direct: Mask) -> Branch:
    """Project the hidden layers, and the inputs marked `direct`, on their principal components."""
    x = x[:: -(-len(x) // _READOUT_ROWS)]
    hidden, gain = branch.features(x), np.float32(1)
    if direct.any():  # the layers together weigh as much as the inputs that they stand for
        gain = np.sqrt(x[:, ~direct].var(axis=0).sum() / (hidden.var(axis=0).sum() + 1e-12))
    features = np.hstack([hidden * gain, x[:, direct]])
    features -= (mean := features.mean(axis=0))
    axes = principal_axes(features, COMPONENTS)
    axes /= np.sqrt((features @ axes).var(axis=0).sum()) or 1
    of_layers, of_inputs = np.split(axes, [hidden.shape[1]])
    spread = np.zeros((len(direct), axes.shape[1]), axes.dtype)
    spread[direct] = of_inputs
    return branch.model_copy(
        update={
            "readouts": list(
                (of_layers * gain).reshape(len(branch.layers), -1, _WIDTH, axes.shape[1])
            ),
            "direct": spread if direct.any() else None,
            "offset": mean @ axes,
        }
    )
