"""How one column's text or media become vectors. It is stored with the model."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.formats.cells import MISSING
from peakmix.media.files import Opener
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderPin
from peakmix.runtime.limits import Limits
from peakmix.runtime.stored import Stored
from peakmix.runtime.threads import in_parallel

_BATCH = 192  # bounds the decoded media that are held at once


class Featurizer(Stored, frozen=True):
    """Decodes each cell by itself, and encodes them in batches."""

    width: int = 0
    encoder: EncoderPin | None = None

    @abstractmethod
    def blank(self) -> Any:
        """A decoded item with nothing in it."""

    @abstractmethod
    def decode(self, cell: str, open_file: Opener, limits: Limits) -> Any:
        """None if there is nothing to encode. An unusable file raises."""

    @abstractmethod
    def encode(self, decoded: list[Any], context: Context, device: Device) -> Floats:
        """A vector for each item."""

    def measured(self, context: Context, device: Device) -> Self:
        """With `width` filled in."""
        width = self.encode([self.blank()], context, device).shape[1]
        return self.model_copy(update={"width": width})

    def __call__(
        self, cells: Sequence[str], open_file: Opener, context: Context, device: Device
    ) -> tuple[Floats, dict[str, str]]:
        """A vector for each cell, NaN where there is none; and why each unusable cell is so."""
        faults: dict[str, str] = {}

        def decode(cell: str) -> Any:
            try:
                missing = len(cell) < 10 and cell.casefold() in MISSING
                return None if missing else self.decode(cell, open_file, context.limits)
            except PeakmixError as error:
                faults[cell] = error.message
                return None

        # Each distinct cell once, the longest first, so that a batch holds texts of like length.
        distinct = sorted(set(cells), key=lambda cell: (-len(cell), cell))
        vectors = np.full((len(distinct), self.width), np.nan, np.float32)
        for start in range(0, len(distinct), _BATCH):
            decoded = dict(enumerate(in_parallel(decode, distinct[start : start + _BATCH]), start))
            if present := [at for at, item in decoded.items() if item is not None]:
                vectors[present] = self.encode([decoded[at] for at in present], context, device)
            context.progress("embedding media", (start + len(decoded)) / len(distinct))
        place = {cell: at for at, cell in enumerate(distinct)}
        return vectors[[place[cell] for cell in cells]], faults
