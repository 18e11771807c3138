"""HOCFS (Mobile Information Systems 2016, doi:10.1155/2016/4356127): features and their fusion."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from peakmix.encoders.embedding import Branch, Embedding
from peakmix.methods.base import Sample
from peakmix.methods.papers.published import Published, base_recipe, train_stack, unit_inputs
from peakmix.options import HocfsParams
from peakmix.runtime.arrays import Floats
from peakmix.runtime.progress import within

_CONSTANT = 2.0
"""Beside each factor, so that the product also holds each modality alone. 1 did less well."""


def adaptive_dropout(layers: int) -> list[float]:
    """Falls with depth, is one half at the middle layer, and stays strictly between 0 and 1."""
    return [0.5 - 0.1 * (layer - math.ceil(layers / 2)) for layer in range(1, layers + 1)]


def metric_root(width: int, sigma: float, modalities: int) -> Floats:
    """R such that the outer product of each modality's x R has the paper's tensor distance.

    The metric G is the Kronecker product of one Gaussian matrix K = R R' for each modality,
    over 2 pi sigma^2.
    """
    places = np.arange(width)
    variance, axes = np.linalg.eigh(np.exp(-((places[:, None] - places) ** 2) / (2 * sigma**2)))
    share = (2 * math.pi * sigma**2) ** (-0.5 / modalities)
    return np.asarray(axes * np.sqrt(variance.clip(0)) * share)


class Hocfs(Published[HocfsParams]):
    """One stack for each modality."""

    def embed(self, sample: Sample) -> Embedding:
        """Their last layers, as the factors of an outer product or side by side."""
        params = self.params
        inputs = unit_inputs(sample)
        x, spans = inputs(sample.rows), inputs.spans()
        shares = (
            adaptive_dropout(params.layers)
            if params.dropout == "adaptive"
            else [params.dropout] * params.layers
        )
        recipe = replace(
            base_recipe(len(x), params), dropout=shares, weight_decay=params.weight_decay
        )
        width, outer = params.hidden_units, params.fusion == "outer"
        root = metric_root(width, params.sigma, len(spans)) if outer else np.eye(width)
        weights = [1.0] * (len(spans) - len(sample.modalities)) + [
            c.weight for c in sample.modalities
        ]
        branches = []
        for at, (span, weight) in enumerate(zip(spans, weights, strict=True)):
            part = replace(
                sample, progress=within(sample.progress, at / len(spans), (at + 1) / len(spans))
            )
            branch = train_stack(x, span, [width] * params.layers, recipe, params, part)
            if params.factors == "centered" and len(spans) > 1:
                branches.append(_centered(branch, x, root, weight, _CONSTANT if outer else None))
            else:
                branches.append(_plain(branch, x, root, weight))
        splits = list(accumulate(each(x[:1]).shape[1] for each in branches[:-1])) if outer else []
        return Embedding(inputs=inputs, branches=branches, splits=splits)


def _reading_last(branch: Branch, readout: Floats, **changes: Any) -> Branch:
    last = readout[None].astype(np.float32)
    readouts = [np.zeros_like(last)] * (len(branch.layers) - 1) + [last]
    return branch.model_copy(update={"readouts": readouts, **changes})


def _plain(branch: Branch, x: Floats, root: Floats, weight: float) -> Branch:
    """A modality's feature is its last hidden layer, scaled to an average length of one."""
    *_, (last,) = branch.hidden(x)
    readout = root / np.linalg.norm(last, axis=1).mean()
    # A factor's scale cancels in an outer product, so a weight stretches it about its mean.
    offset = last.mean(axis=0) @ readout * (weight - 1)
    return _reading_last(branch, readout * weight, offset=offset.astype(np.float32))


def _centered(
    branch: Branch, x: Floats, root: Floats, weight: float, constant: float | None
) -> Branch:
    """Its direction from the mean. Sigmoid units are all positive, so that plain factors differ
    mostly in length, and the products of the shortest make one peak that hides the others."""
    *_, (last,) = branch.hidden(x)
    offset = (last.mean(axis=0) @ root).astype(np.float32)
    return _reading_last(branch, root, offset=offset, length=weight, constant=constant)
