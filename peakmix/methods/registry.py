"""Which method a set of parameters stands for."""

from typing import Any

from peakmix.methods.auto import cutting
from peakmix.methods.auto.survey import survey
from peakmix.methods.base import Cut, Sample
from peakmix.methods.papers import dpc_sdae, hocfs, published
from peakmix.methods.survey import Survey
from peakmix.options import AutoParams, DpcSdaeParams, Params


def survey_sample(sample: Sample, params: Params) -> Survey:
    """Train, and learn all that does not depend on k."""
    if isinstance(params, AutoParams):
        return survey(sample, params)
    if isinstance(params, DpcSdaeParams):
        return Survey(learned=dpc_sdae.embed(sample, params))
    return Survey(learned=hocfs.embed(sample, params))


def settled_params(params: Params, cut: Cut) -> dict[str, Any]:
    """With what each automatic choice became."""
    settled = params.model_dump() | cut.settled
    if isinstance(params, DpcSdaeParams):
        settled["hidden_units"] = cut.embedding.branches[0].layers[0][0].shape[-1]
    return settled


def cut_sample(found: Survey, sample: Sample, k: int | None, view: int, params: Params) -> Cut:
    """The centres of one view, with `k` clusters or as many as were found."""
    if isinstance(params, AutoParams):
        return cutting.cut(found, sample, k, view)
    assert found.learned
    return published.cut(found.learned, sample, k, params)
