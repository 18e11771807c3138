"""What the tests find in a sample's columns, one by one and in blocks."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from peakmix.methods.auto.clumps import is_flat, leading_component
from peakmix.methods.auto.dependence import (
    beyond_copula,
    binned,
    chance_against,
    chance_of_independence,
    significant,
)
from peakmix.methods.auto.facts import find_facts
from peakmix.methods.auto.marginals import (
    ALPHA,
    FEW_VALUES,
    has_valley,
    lenient_alpha,
    without_spike,
)
from peakmix.runtime.arrays import Floats, Mask, Values

_CONTINUOUS_VALUES = 15  # fewer are a scale of answers, and draw no shape
_VALLEY_WORTH = 3
"""A block with a valley ranks with one of this many times the facts: a gap is the better proof."""


class Findings:
    """Each mask is over the scalar columns, and so is a block."""

    def __init__(self, values: Values, spread: Values, categorical: Mask, idling: bool) -> None:
        """With `idling`, a column whose spike falls on rows at random is set aside as `idle`."""
        rows, width = values.shape
        self.spread, self._bins = spread, binned(values, categorical)
        self._chance, shared = chance_of_independence(self._bins)
        linked = significant(self._chance, ~np.eye(width, dtype=bool))
        self.facts, coded = find_facts(values, categorical, linked, shared)

        columns = [np.sort(column[~np.isnan(column)]) for column in values.T]
        self.distinct = np.array([np.count_nonzero(np.diff(known)) + 1 for known in columns])
        self._named = categorical | coded | (self.distinct <= 2)
        self.valleys, self.idle, gapped = np.zeros((3, width), bool)
        at_spike = np.zeros(values.shape, bool)
        for at in np.flatnonzero(~self._named).tolist():
            body = without_spike(columns[at])
            self.valleys[at] = has_valley(body, width)
            if len(body) < len(columns[at]):
                at_spike[:, at] = ~np.isin(values[:, at], body) & ~np.isnan(values[:, at])
                gapped[at] = has_valley(columns[at], width)
        self._smooth = ~self._named & ~at_spike.any(axis=0)
        self._apart: Mask = self.facts[:, None] != self.facts
        for at in np.flatnonzero(gapped & idling).tolist():
            self.idle[at] = self._is_random(at_spike, at)
        self.valleys &= ~self.idle
        many = self.distinct >= min(_CONTINUOUS_VALUES, max(3, rows // 3))
        self.continuous: Mask = self._smooth & many

        self._chance[self.idle] = self._chance[:, self.idle] = 1
        ties = significant(self._chance, self._apart)
        self._parts = connected_components(ties | ~self._apart, directed=False)[1]
        self.tied: Mask = np.isin(self._parts, self._parts[ties.any(axis=1)])

    def _is_random(self, at_spike: Mask, at: int) -> bool:
        """Whether the rows at a column's spike are like the others in every other fact.

        A column that has its spike on the same rows only repeats the question.
        """
        repeats = (at_spike == at_spike[:, [at]]).mean(axis=0) > 1 - at_spike[:, at].var() / 4
        chance = chance_against(at_spike[:, at], self._bins[:, self._apart[at] & ~repeats])
        return bool(len(chance) and chance.min() * len(chance) > ALPHA)

    def grouped_blocks(self) -> list[Mask]:
        """Sets of facts that depend on each other and on no others, in a way that means groups."""
        blocks = (self._parts == part for part in np.unique(self._parts[self.tied]))
        return [
            block
            for block in blocks
            if self._named[block].any()
            or self._has_gap(block)
            or is_flat(self.spread[:, block & self._smooth])
            or beyond_copula(self._bins[:, block], self._apart[np.ix_(block, block)])
        ]

    def _has_gap(self, block: Mask) -> bool:
        smooth = block & self._smooth
        return bool(self.valleys[block].any()) or (
            smooth.sum() > 1 and has_valley(leading_component(self.spread[:, smooth]), 1)
        )

    def count_facts(self, block: Mask) -> int:
        """However many columns state them."""
        return len(np.unique(self.facts[block]))

    def has_few_values(self, block: Mask) -> bool:
        """Whether every column is a category, a code for one, or nearly as plain."""
        return bool((self._named | (self.distinct <= FEW_VALUES))[block].all())

    def worth(self, block: Mask) -> int:
        """How strongly a block speaks for groups, beside the other blocks."""
        return self.count_facts(block) * (_VALLEY_WORTH if self._has_gap(block) else 1)

    def grown(self, block: Mask) -> Mask:
        """The block with every part that shows some sign of depending on it, and so on."""
        sizes = np.bincount(self._parts)[self._parts]
        bound = lenient_alpha(len(self._bins))
        while block.any():
            chance: Floats = self._chance[:, block].min(axis=1) * block.sum() * sizes
            more = np.isin(self._parts, self._parts[block | (chance < bound)])
            if (more == block).all():
                break
            block = more
        return block & ~self.idle
