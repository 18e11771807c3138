"""DPC-SDAE (Symmetry 2019, doi:10.3390/sym11020163), steps 1 to 3 of its Algorithm 1."""

from dataclasses import replace

import numpy as np

from peakmix.encoders.embedding import Embedding
from peakmix.methods.base import Cut, Sample
from peakmix.methods.papers.published import Published, base_recipe, train_stack, unit_inputs
from peakmix.methods.survey import Survey
from peakmix.options import DpcSdaeParams

_MOST_UNITS = 256
"""The paper's layers are about as wide as their input, which is too slow past this."""


class DpcSdae(Published[DpcSdaeParams]):
    """One stack over all columns."""

    def embed(self, sample: Sample) -> Embedding:
        """The hidden layers side by side, each unit brought into the range from 0 to 1."""
        params = self.params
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
        unit_range = {
            "offset": features.min(axis=0),
            "scale": 1 / np.where(span > 1e-6, span, np.inf),
        }
        return Embedding(inputs=inputs, branches=[branch.model_copy(update=unit_range)])

    def cut(self, found: Survey, sample: Sample, k: int | None, view: int) -> Cut:
        """With the width that the layers got."""
        cut = super().cut(found, sample, k, view)
        units = cut.embedding.branches[0].layers[0][0].shape[-1]
        return replace(cut, settled=cut.settled | {"hidden_units": units})
