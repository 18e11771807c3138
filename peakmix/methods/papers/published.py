"""What the two papers share: sigmoid autoencoders trained layer by layer, and gamma for centres."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.encoders.components import fit_reducer
from peakmix.encoders.embedding import Branch, Embedding, Inputs
from peakmix.encoders.scaling import fit_scaler
from peakmix.errors import Notice
from peakmix.methods.base import Cut, Method, Sample
from peakmix.methods.survey import Survey
from peakmix.options import DpcSdaeParams, HocfsParams
from peakmix.peaks.centers import Centers
from peakmix.peaks.density import cutoff_at, find_peaks, kernel_density, pair_distances
from peakmix.peaks.knee import find_knee, split_errors
from peakmix.peaks.space import Space
from peakmix.runtime.arrays import Floats

PublishedParams = DpcSdaeParams | HocfsParams
_RATIOS = np.geomspace(0.002, 0.2, 13)  # tenfold to either side of the customary 2%
_ENTROPY_ROWS = 2000  # each ratio costs the square of these
_COMPONENTS = 48  # of a modality: a little under the default width of a layer


def unit_inputs(sample: Sample) -> Inputs:
    """One-hot categories, and numbers and each modality's components from 0 to 1."""
    return Inputs(
        scaler=fit_scaler(sample.rows.values, sample.scalars, "unit"),
        reducers=[fit_reducer(vectors, _COMPONENTS, None) for vectors in sample.rows.vectors],
    )


def base_recipe(rows: int, params: PublishedParams) -> Recipe:
    """Sigmoid layers under Adagrad, for so many epochs over these rows."""
    steps = params.epochs * math.ceil(rows / params.batch_size)
    batch = min(rows, params.batch_size)
    return Recipe(
        "sigmoid", steps, batch, params.learning_rate, "adagrad", epsilon=params.epsilon,
        kl_weight=params.kl_weight if params.autoencoder == "variational" else 0,
    )  # fmt: skip


def _fine_tune_rate(params: PublishedParams) -> float:
    return params.fine_tune_rate or params.learning_rate / 10


def train_stack(
    x: Floats,
    span: tuple[int, int],
    widths: Sequence[int],
    recipe: Recipe,
    params: PublishedParams,
    sample: Sample,
) -> Branch:
    """Layer by layer and then as a whole, on one span of the inputs `x`."""
    tuning = replace(
        recipe,
        steps=recipe.steps * params.fine_tune_epochs // params.epochs,
        rate=_fine_tune_rate(params),
    )
    trainer = Trainer(sample.device, sample.seed)
    layers = trainer.train_by_layers(x[:, slice(*span)], widths, recipe, tuning, sample.progress)
    return Branch(span=span, activation="sigmoid", layers=layers, offset=np.zeros(0))


_Params = TypeVar("_Params", bound=PublishedParams)


class Published(Method[_Params]):
    """The papers differ in how they embed, and find their centres alike."""

    @abstractmethod
    def embed(self, sample: Sample) -> Embedding:
        """Train the autoencoders."""

    def warnings(self, sampled: int, rows: int) -> list[Notice]:
        """As published, they see every row."""
        message = (
            f"Fitted on a sample of {sampled:,} of the {rows:,} rows, and labelled them all. "
            "See params.sample_rows."
        )
        return [Notice(code="sampled", message=message)] if sampled < rows else []

    def survey(self, sample: Sample) -> Survey:
        """The embedding alone."""
        return Survey(learned=self.embed(sample))

    def cut(self, found: Survey, sample: Sample, k: int | None, view: int) -> Cut:
        """Each centre is a real row, and there is one for each cluster."""
        assert found.learned
        return _cut(found.learned, sample, k, self.params)


def _cut(embedding: Embedding, sample: Sample, k: int | None, params: PublishedParams) -> Cut:
    space = Space(embedding(sample.rows), embedding.splits, sample.device)
    distances = pair_distances(space)
    ratio = (
        _least_entropy(space, distances)
        if params.neighbor_ratio == "auto"
        else params.neighbor_ratio
    )
    peaks = find_peaks(space, kernel_density(space, cutoff_at(distances, ratio), params.kernel))
    ranked = peaks.ranked()
    gamma = peaks.gamma[ranked]
    rounds = find_knee(gamma, len(space))[: 1 if params.knee == "first" else None]
    errors = split_errors(gamma[: rounds[-1].points]) if rounds else {}
    scores = {
        knee: min(errors.values()) / error if error else 1.0 for knee, error in errors.items()
    }
    tops = ranked[: k or (rounds[-1].knee if rounds else len(ranked))]
    centers = Centers.of(space.points[tops], np.arange(len(tops)), list(space.splits))
    settled = {
        "neighbor_ratio": ratio,
        "fine_tune_rate": _fine_tune_rate(params),
    }
    return Cut(embedding, centers, peaks, np.arange(len(space)), scores, [], rounds, settled)


def _least_entropy(space: Space, distances: NDArray[np.float64]) -> float:
    """The ratio whose densities are the most uneven: either extreme of the cutoff levels them."""
    few = space.take(slice(None, None, math.ceil(len(space) / _ENTROPY_ROWS)))

    def entropy(ratio: float) -> float:
        potential = 1 + kernel_density(few, cutoff_at(distances, ratio))
        shares = potential / potential.sum()
        return float(-shares @ np.log(shares))

    return round(float(min(_RATIOS, key=entropy)), 4)
