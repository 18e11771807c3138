"""Lists of numbers, such as embeddings made elsewhere."""

from typing import Any

import numpy as np
import pyarrow as pa

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import UNREADABLE, Embed, Settled
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.evidence import Evidence
from peakmix.columns.base.modality import Modality, as_lists
from peakmix.errors import PeakmixError, listed, quoted
from peakmix.formats.cells import MISSING, is_vector, spell
from peakmix.runtime.arrays import Floats

_APART = str.maketrans("[](){},;", " " * 8)
_MOST_BANDS = 30  # so few pairs are intervals, such as `(18, 25]`
_LARGEST = 1e15  # its square must fit a float32


class Vector(Modality, frozen=True):
    """A vector with NaN, or with a component that is too large, counts as missing."""

    width: int

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Cells that are lists, or that spell lists of one length."""
        evidence = clues.evidence
        spelt = len(evidence.spelt_widths) == 1 and evidence.count["lists"] >= 0.9 * evidence.filled
        bands = evidence.spelt_widths == {2} and evidence.distinct <= _MOST_BANDS
        return "lists of numbers" if evidence.vector_widths or (spelt and not bands) else None

    @classmethod
    def settle(cls, clues: Clues, conventions: Conventions) -> Settled:
        """The one length that all have."""
        widths = sorted(clues.evidence.vector_widths | clues.evidence.spelt_widths)
        clues.require("lists of numbers", len(widths))
        if len(widths) > 1:
            raise PeakmixError(
                "ragged_vectors",
                f"The lists in column {quoted(clues.name)} differ in length ({listed(widths)}). "
                "Pad them.",
            )
        return {"width": max(widths, default=0)}, None

    @property
    def expected(self) -> str:
        """A list of the right length."""
        return f"a list of {self.width} numbers"

    def is_constant(self, evidence: Evidence) -> bool:
        """Distinct vectors are not counted."""
        return False

    def parse_objects(self, cells: list[Any], embed: Embed) -> Floats:
        """A list may also be spelt, with any brackets, and with commas or spaces between."""
        matrix = np.full((len(cells), self.width), np.nan)
        for at, cell in enumerate(cells):
            try:
                if isinstance(cell, str | float):
                    text = spell(cell).strip()
                    cell = None if text.casefold() in MISSING else text.translate(_APART).split()
                if cell is not None and len(cell):
                    matrix[at] = _bounded(np.array(cell, np.float64).reshape(1, self.width))
            except (TypeError, ValueError, OverflowError):
                matrix[at] = UNREADABLE
        return matrix.astype(np.float32)

    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """In bulk, where the cells are lists."""
        if not is_vector(raw.type):
            return {self.name: as_lists(self.parse_objects(raw.to_pylist(), embed))}
        matrix = np.full((len(raw), self.width), np.nan, np.float32)
        lengths = raw.value_lengths().fill_null(0).to_numpy()
        flat = raw.filter(lengths == self.width).flatten().to_numpy(zero_copy_only=False)
        matrix[lengths == self.width] = _bounded(flat.reshape(-1, self.width))
        matrix[(lengths != self.width) & (lengths > 0)] = UNREADABLE
        return {self.name: as_lists(matrix)}


def _bounded(matrix: Floats) -> Floats:
    return np.where((np.abs(matrix) < _LARGEST).all(axis=1, keepdims=True), matrix, np.nan)
