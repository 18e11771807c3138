"""A batch's way through stacked networks, and the way of its gradients back.

The networks are so small that autograd's records cost a third of a step. A test holds these
gradients equal to autograd's.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import iadd
from typing import NamedTuple

import torch
from torch import Tensor

from peakmix.encoders.embedding import Activation

Layer = tuple[Tensor, Tensor]
"""Weights and biases, with a leading axis over the networks."""
ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "sigmoid": torch.sigmoid_,
}
_BACK: dict[Activation, Callable[[Tensor, Tensor], Tensor]] = {
    "relu": lambda slope, output: slope.mul_(output.sign()),
    "sigmoid": lambda slope, output: slope.mul_(output).mul_(1 - output),
}


class Code(NamedTuple):
    """Makes the layer at one depth variational: it gives a mean, and `spread` a log variance."""

    depth: int
    spread: Layer
    noise: Tensor
    weight: float
    """Of the divergence from the standard Gaussian, summed over rows."""


def affine(x: Tensor, layer: Layer) -> Tensor:
    """A layer's output before its activation."""
    return torch.baddbmm(layer[1], x, layer[0])


class Pass:
    """One batch, run forward. A network of ReLUs leaves its last layer linear."""

    def __init__(
        self,
        x: Tensor,
        layers: Sequence[Layer],
        activation: Activation,
        dropout: dict[int, Tensor],
        code: Code | None,
    ) -> None:
        """`dropout` has a factor for each unit of the layers at some depths."""
        self._layers, self._activation, self._dropout, self._code = (
            layers, activation, dropout, code,
        )  # fmt: skip
        self._inputs, self._activated = list[Tensor](), dict[int, Tensor]()
        for depth, layer in enumerate(layers):
            self._inputs.append(x)
            x = affine(x, layer)
            if code and depth == code.depth:
                self._mean = x
                self._deviation = affine(self._inputs[-1], code.spread).div_(2).exp_()
                x = x + self._deviation * code.noise
            if activation == "sigmoid" or depth < len(layers) - 1:
                x = self._activated[depth] = ACTIVATIONS[activation](x)
            x = x * dropout[depth] if depth in dropout else x
        self.output = x

    def gradients(self, slope: Tensor) -> list[Tensor]:
        """Of each weight and bias, the code's last. `slope` is the output's, and is used up."""
        found, of_spread, code = list[Tensor](), list[Tensor](), self._code
        for depth in reversed(range(len(self._layers))):
            x = self._inputs[depth]
            if depth in self._dropout:
                slope.mul_(self._dropout[depth])
            if depth in self._activated:
                _BACK[self._activation](slope, self._activated[depth])
            ways = [(slope, self._layers[depth])]
            if code and depth == code.depth:
                pull = code.weight * (self._deviation**2 - 1)
                aside = (slope * code.noise * self._deviation + pull) / 2
                slope.add_(self._mean, alpha=code.weight)
                of_spread = _of_layer(x, aside)
                ways.append((aside, code.spread))
            found[:0] = _of_layer(x, slope)
            if depth:
                slope = reduce(iadd, (torch.bmm(each, weight.mT) for each, (weight, _) in ways))
        return found + of_spread


def _of_layer(x: Tensor, slope: Tensor) -> list[Tensor]:
    return [torch.bmm(x.mT, slope), slope.sum(1, keepdim=True)]
