"""A fit gives one answer, on a GPU as on a CPU, and whatever modes its caller has set."""

from contextlib import contextmanager
from functools import partial

import pytest
import torch
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from peakmix.runtime.devices import why_no_gpu
from tests.support.data import QUICK, fit
from tests.support.devices import DEVICES, needs_gpu
from tests.support.planted import planted

FRAME = planted(rows=400, blanks=0.05)[0]


@contextmanager
def rough_products():
    torch.set_float32_matmul_precision("medium")
    try:
        yield
        assert torch.get_float32_matmul_precision() == "medium"
    finally:
        torch.set_float32_matmul_precision("highest")


@pytest.mark.parametrize("device", DEVICES)
def test_a_callers_modes_do_not_reach_the_fit(device):
    def answers():
        return fit(FRAME, params=QUICK, device=device).model_.assign(FRAME)

    plain = answers()
    for mode in (
        torch.inference_mode,
        torch.no_grad,
        partial(torch.autocast, device),
        rough_products,
    ):
        with mode():
            assert answers() == plain


@needs_gpu
@pytest.mark.parametrize("method", ["auto", "dpc-sdae", "hocfs"])
def test_a_seed_gives_the_same_clusters_on_both(method):
    params = QUICK if method == "auto" else {"epochs": 30, "fine_tune_epochs": 5}
    # With more clusters than there are groups, the cut hangs on every weight.
    cpu, gpu = (fit(FRAME, method=method, params=params, k=7, device=at) for at in ("cpu", "cuda"))
    assert gpu.model_.options.device == "cuda"
    assert ari(cpu.labels_, gpu.labels_) > 0.95


def test_a_gpu_that_is_listed_but_fails_is_passed_over(monkeypatch, request):
    def busy(*_, **__):
        raise RuntimeError("CUDA error: all devices are busy\nFor debugging, consider...")

    request.addfinalizer(why_no_gpu.cache_clear)
    why_no_gpu.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: True)
        patch.setattr(torch, "ones", busy)
        with pytest.raises(PeakmixError, match=r"\(CUDA error: all devices are busy\)"):
            fit(FRAME, device="cuda")
    assert fit(FRAME, params=QUICK).model_.options.device == "cpu"
