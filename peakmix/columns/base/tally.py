"""Cells with their counts."""

from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MOST_KEPT = 2000
"""How many of a column's commonest spellings are remembered."""
_LONGEST_KEPT = 1000  # characters; no category is longer, and texts would fill memory
Tally = tuple[pa.Array, NDArray[np.int64]]


def merged(tallies: list[Tally]) -> Tally:
    """With each cell once."""
    encoded = pa.concat_arrays([strings for strings, _ in tallies]).dictionary_encode()
    weights = np.concatenate([counts for _, counts in tallies])
    counts = np.bincount(encoded.indices.to_numpy(), weights, len(encoded.dictionary))
    return encoded.dictionary.filter(counts > 0), counts[counts > 0].astype(np.int64)


class Commonest:
    """A column's commonest spellings. Few columns are ever asked for them, so work is put off."""

    def __init__(self) -> None:
        self._parts: list[Tally] = []

    def add(self, strings: pa.Array, counts: NDArray[np.int64]) -> None:
        """Count some cells in."""
        self._parts.append(
            _top(strings, counts) if len(strings) > 2 * MOST_KEPT else (strings, counts)
        )
        if sum(len(part) for part, _ in self._parts) > 4 * MOST_KEPT:
            self._parts = [_top(*merged(self._parts))]

    @cached_property
    def counts(self) -> Counter[str]:
        """Fixed from the first time that they are asked for."""
        if not self._parts:
            return Counter()
        strings, counts = _top(*merged(self._parts))
        return Counter(dict(zip(strings.to_pylist(), counts.tolist(), strict=True)))


def _top(strings: pa.Array, counts: NDArray[np.int64]) -> Tally:
    """Ties go by spelling, so the order of rows does not matter."""
    if len(strings) > MOST_KEPT:
        order = [("count", "descending"), ("cell", "ascending")]
        tally = pa.table({"count": counts, "cell": strings})
        top = pc.select_k_unstable(tally, MOST_KEPT, order).to_numpy()
        strings, counts = strings.take(top), counts[top]
    return pc.utf8_slice_codeunits(strings, 0, _LONGEST_KEPT), counts
