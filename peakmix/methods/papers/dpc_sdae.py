"""DPC-SDAE (Symmetry 2019, doi:10.3390/sym11020163), steps 1 to 3 of its Algorithm 1."""

from dataclasses import replace

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.methods.base import Sample
from peakmix.methods.papers.published import base_recipe, train_stack, unit_inputs
from peakmix.options import DpcSdaeParams

_MOST_UNITS = 256


def embed(sample: Sample, params: DpcSdaeParams) -> Embedding:
    inputs = unit_inputs(sample)
    x = inputs(sample.rows)
    recipe = replace(
        base_recipe(len(x), params),
        noise=params.noise,
        corruption=params.dropout,
        dropout=[params.hidden_dropout] * params.layers,
    )
    widths = [params.hidden_units or min(x.shape[1], _MOST_UNITS)] * params.layers
    branch = train_stack(x, (0, x.shape[1]), widths, recipe, params, sample)
    features = branch.features(x)
    span = np.ptp(features, axis=0)
    unit_range = {"offset": features.min(axis=0), "scale": 1 / np.where(span > 1e-6, span, np.inf)}
    return Embedding(inputs=inputs, branches=[branch.model_copy(update=unit_range)])
