"""Small networks, fitted across many labelled tables, that judge candidates by their evidence.

`python -m benchmarks.chooser` fits them, and scores them on tables that they have not seen.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from scipy.special import softmax

from peakmix.encoders.embedding import Matrix, hidden_layers
from peakmix.runtime.arrays import Floats
from peakmix.runtime.stored import Array, Stored

WEIGHTS = Path(__file__).with_name("chooser.safetensors")
CLIP = 4.0
"""Standardised evidence is cut off here, so that an odd table gets no wild judgement."""
_OWN_MERIT = 0.05  # puts the second output on the scale of an adjusted Rand index


def judge(
    x: Matrix,
    agreement: Matrix,
    layers: list[tuple[Matrix, Matrix]],
    activate: Callable[[Matrix], Matrix],
    normalize: Callable[[Matrix], Matrix],
) -> tuple[Matrix, Matrix]:
    """Each network's belief that a candidate is the true grouping, and the merit that it gives it.

    The merit is the expected agreement with the truth, with a correction of its own. `x` has a
    table of evidence for each of several pools. Works on arrays and on tensors.
    """
    pools, candidates, width = x.shape
    *_, hidden = hidden_layers(x.reshape(-1, width), layers[:-1], activate)
    out = (hidden @ layers[-1][0] + layers[-1][1]).reshape(-1, pools, candidates, 2)
    belief = normalize(out[..., 0])
    return belief, (belief.swapaxes(0, 1) @ agreement).swapaxes(0, 1) + _OWN_MERIT * out[..., 1]


class Chooser(Stored, frozen=True):
    """The first axis of each layer runs over the networks."""

    shift: Array
    scale: Array
    layers: list[tuple[Array, Array]]

    def __call__(self, evidence: Floats, agreement: Floats) -> tuple[Floats, Floats]:
        """The belief in each candidate of a pool, and its merit, averaged over the networks."""
        x = ((evidence - self.shift) / self.scale).clip(-CLIP, CLIP)
        belief, merit = judge(
            x[None], agreement[None], self.layers, lambda h: h.clip(0), partial(softmax, axis=-1)
        )
        return belief.mean(axis=(0, 1)), merit.mean(axis=(0, 1))


@cache
def shipped() -> Chooser:
    """The chooser that comes with the package."""
    return Chooser.from_bytes(WEIGHTS.read_bytes())
