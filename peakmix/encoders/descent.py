"""The steps of gradient descent.

PyTorch's optimiser classes import its compiler, which takes longer than a small fit. The
functions behind them do not.
"""

import math
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor
from torch.optim.adagrad import adagrad
from torch.optim.adamw import adamw

Optimizer = Literal["adamw", "adagrad"]
Descent = Callable[[list[Tensor], float], None]
"""Moves the weights, given their gradients and the share of the training that is done."""


def _by_adamw(weights: list[Tensor], rate: float, epsilon: float, decay: float) -> Descent:
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    steps = [each.new_zeros(()) for each in weights]

    def descend(gradients: list[Tensor], done: float) -> None:
        adamw(
            weights, gradients, means, squares, [], steps,
            fused=True, amsgrad=False, beta1=0.9, beta2=0.999, lr=rate * _one_cycle(done),
            weight_decay=decay, eps=epsilon, maximize=False,
        )  # fmt: skip

    return descend


def _by_adagrad(weights: list[Tensor], rate: float, epsilon: float, decay: float) -> Descent:
    on_cpu = weights[0].is_cpu  # each kind of step is the faster on one kind of device
    squares = [torch.zeros_like(each) for each in weights]
    steps = [torch.zeros(()) for _ in weights]

    def descend(gradients: list[Tensor], _: float) -> None:
        adagrad(
            weights, gradients, squares, steps, foreach=not on_cpu, fused=on_cpu,
            lr=rate, weight_decay=decay, lr_decay=0, eps=epsilon, maximize=False,
        )  # fmt: skip

    return descend


def _one_cycle(done: float) -> float:
    """Up along a cosine for three tenths of the way, then down along another."""
    phase = done / 0.3 if done < 0.3 else (1 - done) / 0.7
    return 0.02 + 0.98 * (1 - math.cos(math.pi * phase)) / 2


DESCENTS: dict[Optimizer, Callable[[list[Tensor], float, float, float], Descent]] = {
    "adamw": _by_adamw,
    "adagrad": _by_adagrad,
}
