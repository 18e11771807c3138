"""The one stacked denoising autoencoder, which every method configures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from peakmix.encoders.descent import DESCENTS, Optimizer
from peakmix.encoders.embedding import Activation
from peakmix.encoders.passes import ACTIVATIONS, Code, Layer, Pass, affine
from peakmix.runtime.arrays import Floats
from peakmix.runtime.progress import Progress, within


@dataclass(frozen=True)
class Recipe:
    """How a network is trained."""

    activation: Activation
    steps: int
    batch_size: int
    rate: float
    optimizer: Optimizer
    """AdamW follows one cycle up to `rate`; Adagrad starts from it."""
    noise: Literal["masking", "gaussian"] = "masking"
    corruption: float = 0.0
    dropout: Sequence[float] = ()
    """For each hidden layer of the encoder."""
    score_hidden_only: bool = False
    """Whether only masked inputs count in the loss, so that copying earns nothing."""
    epsilon: float = 1e-8
    weight_decay: float = 0.0
    kl_weight: float = 0.0
    """Above 0 the network is variational (Kingma and Welling 2014): what its last hidden layer
    activates is drawn from a Gaussian, whose divergence from the standard one counts so much."""


class Trainer:
    """Trains several networks side by side, as one batch of matrix products.

    Weights, batches and noise are drawn on the CPU, so that a seed means the same on a GPU.
    """

    def __init__(self, device: torch.device, seed: int, networks: int = 1) -> None:
        self._device, self._networks = device, networks
        self._random, self._bits = torch.Generator().manual_seed(seed), np.random.PCG64(seed)

    def train_whole(
        self,
        data: Floats,
        widths: Sequence[int],
        recipe: Recipe,
        groups: NDArray[np.intp],
        progress: Progress,
    ) -> list[tuple[Floats, Floats]]:
        """Train a deep encoder with a linear decoder.

        The slots of one group are masked together, and NaN is unknown. The layers that come back
        expect input with nothing masked.
        """
        sizes = [data.shape[1], *widths, data.shape[1]]
        *encoder, decoder = [self._layer(a, b, 1 / math.sqrt(a)) for a, b in pairwise(sizes)]
        self._train(self._tensor(data), encoder, [decoder], recipe, self._tensor(groups), progress)
        (weight, bias), *deeper = _arrays(encoder)
        return [(weight * np.float32(1 - recipe.corruption), bias), *deeper]

    def train_by_layers(
        self,
        data: Floats,
        widths: Sequence[int],
        recipe: Recipe,
        tuning: Recipe,
        progress: Progress,
    ) -> list[tuple[Floats, Floats]]:
        """Train each layer on the one below, then the unrolled stack as a whole."""
        encoder: list[Layer] = []
        decoder: list[Layer] = []
        inputs = below = self._tensor(data)
        parts = len(widths) + 1
        for depth, width in enumerate(widths):
            size = below.shape[1]
            bound = math.sqrt(6 / (size + width))
            encoder.append(self._layer(size, width, bound))
            decoder.insert(0, self._layer(width, size, bound))
            alone = replace(recipe, dropout=recipe.dropout[depth : depth + 1])
            part = within(progress, depth / parts, (depth + 1) / parts)
            self._train(below, encoder[-1:], decoder[:1], alone, None, part)
            below = ACTIVATIONS[recipe.activation](affine(below[None], encoder[-1]))[0]
        self._train(inputs, encoder, decoder, tuning, None, within(progress, 1 - 1 / parts, 1))
        return _arrays(encoder)

    def _train(
        self,
        data: Tensor,
        encoder: list[Layer],
        decoder: list[Layer],
        recipe: Recipe,
        groups: Tensor | None,
        progress: Progress,
    ) -> None:
        known = None if not data.isnan().any() else (~data.isnan()).float()
        data = data.nan_to_num()
        group_count = data.shape[1] if groups is None else int(groups.max()) + 1
        layers, (_, below, width) = encoder + decoder, encoder[-1][0].shape
        spread = self._layer(below, width, 0) if recipe.kl_weight else None
        weights = [*chain(*layers), *(spread or ())]
        descend = DESCENTS[recipe.optimizer](
            weights, recipe.rate, recipe.epsilon, recipe.weight_decay
        )
        for step, rows in enumerate(self._batches(len(data), recipe)):
            clean, kept = functional.embedding(rows, data), None
            if recipe.noise == "gaussian":
                noisy = clean + recipe.corruption * self._normal(clean.shape)
            else:
                kept = self._keep((*rows.shape, group_count), recipe.corruption)
                kept = kept if groups is None else kept.gather(2, groups.expand_as(clean))
                noisy = clean * kept
            dropout = {
                depth: self._keep((*rows.shape, layer[0].shape[2]), share) / (1 - share)
                for depth, (layer, share) in enumerate(zip(encoder, recipe.dropout, strict=False))
                if share
            }
            code = spread and Code(
                len(encoder) - 1,
                spread,
                self._normal((*rows.shape, width)),
                recipe.kl_weight / recipe.batch_size,
            )
            run = Pass(noisy, layers, recipe.activation, dropout, code)
            # The gradient of the squared error, summed over slots and averaged over rows.
            slope = torch.sub(run.output, clean, out=clean).mul_(2 / recipe.batch_size)
            if recipe.score_hidden_only and kept is not None:
                slope.addcmul_(slope, kept, value=-1)
            if known is not None:
                slope *= functional.embedding(rows, known)
            descend(run.gradients(slope), step / recipe.steps)
            if step % 50 == 0:
                progress("training", step / recipe.steps)

    def _batches(self, rows: int, recipe: Recipe) -> Iterator[Tensor]:
        """Row numbers for each network, going through all rows before any comes again."""
        queue = torch.empty((self._networks, 0), dtype=torch.long)
        for _ in range(recipe.steps):
            while queue.shape[1] < recipe.batch_size:
                draws = [torch.randperm(rows, generator=self._random) for _ in queue]
                queue = torch.hstack([queue, torch.stack(draws)])
            yield queue[:, : recipe.batch_size].to(self._device)
            queue = queue[:, recipe.batch_size :]

    def _layer(self, inputs: int, outputs: int, bound: float) -> Layer:
        weight = (self._uniform((self._networks, inputs, outputs)) * 2 - 1) * bound
        bias = torch.zeros((self._networks, 1, outputs), device=self._device)
        return weight, bias

    def _keep(self, shape: Sequence[int], dropped: float) -> Tensor:
        """From 16 random bits each, which is over four times as fast as from uniform numbers."""
        count = math.prod(shape)
        draws = self._bits.random_raw(-(-count // 4)).view(np.uint16)[:count]
        return self._tensor(draws >= int(dropped * 65536)).view(*shape).view(torch.uint8).float()

    def _uniform(self, shape: Sequence[int]) -> Tensor:
        return torch.rand(shape, generator=self._random).to(self._device)

    def _normal(self, shape: Sequence[int]) -> Tensor:
        return torch.randn(shape, generator=self._random).to(self._device)

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self._device)


def _arrays(layers: list[Layer]) -> list[tuple[Floats, Floats]]:
    return [(weight.cpu().numpy(), bias.cpu().numpy()) for weight, bias in layers]
