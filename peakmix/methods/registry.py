"""Which method a set of parameters stands for."""

from typing import Any

from peakmix.encoders.embedding import Embedding, Layout
from peakmix.methods import auto, dpc_sdae, hocfs, published
from peakmix.methods.base import Cut, Sample
from peakmix.options import AutoParams, DpcSdaeParams, Params
from peakmix.peaks.space import Space


def train_embedding(sample: Sample, params: Params) -> Embedding:
    if isinstance(params, AutoParams):
        return auto.embed(sample, params)
    if isinstance(params, DpcSdaeParams):
        return dpc_sdae.embed(sample, params)
    return hocfs.embed(sample, params)


def settled_params(params: Params, embedding: Embedding, cut: Cut) -> dict[str, Any]:
    """With what each automatic choice became."""
    settled = params.model_dump() | cut.settled
    if isinstance(params, DpcSdaeParams):
        settled["hidden_units"] = embedding.branches[0].layers[0][0].shape[-1]
    return settled


def cut_points(space: Space, k: int | None, layout: Layout, params: Params) -> Cut:
    if isinstance(params, AutoParams):
        return auto.cut(space, k, layout)
    return published.cut(space, k, params)
