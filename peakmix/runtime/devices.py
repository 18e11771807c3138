"""Where a fit runs, and how to multiply fastest there."""

import torch
from torch import Tensor
from torch.nn import functional

from peakmix.errors import PeakmixError
from peakmix.options import Device


def choose_device(wanted: Device) -> torch.device:
    """`auto` takes a GPU if there is one."""
    available = wanted != "cpu" and torch.cuda.is_available()
    if wanted == "cuda" and not available:
        message = "No CUDA device is available. Set device to 'auto' or 'cpu'."
        raise PeakmixError("no_gpu", message)
    return torch.device("cuda" if available else "cpu")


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
