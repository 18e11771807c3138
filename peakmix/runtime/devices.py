"""Where a fit runs, at what precision, and how to multiply fastest there."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, backends
from torch.nn import functional

from peakmix.errors import PeakmixError
from peakmix.options import Device

_PRODUCTS: list[Any] = [
    backends.cuda.matmul,
    backends.cudnn.conv,  # type: ignore[attr-defined]
    backends.mkldnn.matmul,  # type: ignore[attr-defined]
    backends.mkldnn.conv,  # type: ignore[attr-defined]
]


@cache
def why_no_gpu() -> str | None:
    """None if there is one that works. One that is listed may still be full, busy or too old."""
    if not torch.cuda.is_available():
        return "PyTorch finds none"
    try:
        square = torch.ones(2, 2, device="cuda")
        (square @ square).cpu()
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0].partition(". ")[0]
    return None


def choose_device(wanted: Device) -> torch.device:
    """`auto` takes a GPU if one works."""
    if wanted == "cuda" and (why := why_no_gpu()):
        message = f"No CUDA device is available ({why}). Set device to 'auto' or 'cpu'."
        raise PeakmixError("no_gpu", message)
    return torch.device("cpu" if wanted == "cpu" or why_no_gpu() else "cuda")


@contextmanager
def own_modes() -> Iterator[None]:
    """Ordinary tensors and all of float32, whatever the calling program has set.

    With TF32 or autocast, distances keep three digits, and the vector that a GPU makes of a picture
    is not the one that a CPU scores later. cuDNN uses TF32 unless it is told not to.
    """
    before = [each.fp32_precision for each in _PRODUCTS]
    for each in _PRODUCTS:
        each.fp32_precision = "ieee"
    try:
        with (
            torch.inference_mode(False),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    finally:
        for each, precision in zip(_PRODUCTS, before, strict=True):
            each.fp32_precision = precision


@contextmanager
def serial_torch() -> Iterator[None]:
    """For work that has threads of its own. Small products gain little from PyTorch's."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias`, for inference.

    On a CPU it runs as a 1 x 1 convolution, which PyTorch hands to oneDNN. That uses the widest
    vector instructions on every make of processor, and the plain product does not.
    """
    if x.is_cuda or x.dtype != torch.float32 or x.numel() < 1 << 14:
        return functional.linear(x, weight, bias)
    image = x.reshape(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
    product = functional.conv2d(image, weight[:, :, None, None], bias)
    return product.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)
