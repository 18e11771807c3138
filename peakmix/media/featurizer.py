"""How one column's text or media become vectors. It is stored with the model."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from peakmix.errors import PeakmixError
from peakmix.formats.cells import MISSING
from peakmix.formats.mediums import files_in
from peakmix.media.files import Opener
from peakmix.options import Device
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderPin, refused_if_unfit
from peakmix.runtime.limits import Limits
from peakmix.runtime.stored import Stored
from peakmix.runtime.threads import in_parallel

Pooling = Literal["mean", "first"]
"""Which of a text's tokens stand for it."""
_BATCH = 192  # bounds the decoded media that are held at once
_VERSION = 2
_MOST_ITEMS = 100  # in one cell


class Fault(NamedTuple):
    """A file that cannot be used."""

    place: int
    """Of its cell."""
    file: str
    reason: str


class Featurizer(Stored, frozen=True):
    """Decodes each cell by itself, and encodes them in batches."""

    width: int = 0
    encoder: EncoderPin | None = None
    version: int = 1
    """Of the decoding, so that a stored model sees a file as it always has."""

    def items(self, cell: str) -> list[str]:
        """The files that a cell holds, in an order that owes nothing to the cell's."""
        return sorted(set(files_in(cell)))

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
        """Ready for a new fit, with `width` filled in."""
        new = self.model_copy(update={"version": _VERSION})
        with refused_if_unfit(self.encoder):
            width = new.encode([new.blank()], context, device).shape[1]
        return new.model_copy(update={"width": width})

    def __call__(
        self, cells: Sequence[str], open_file: Opener, context: Context, device: Device
    ) -> tuple[Floats, list[Fault]]:
        """A vector for each cell, which is the mean of its files', or NaN if none can be used."""
        held = {cell: self._held(cell) for cell in set(cells)}
        usable = (items for items in held.values() if len(items) <= _MOST_ITEMS)
        # Each distinct item once, the longest first, so that a batch holds texts of like length.
        distinct = sorted(set(chain.from_iterable(usable)), key=lambda item: (-len(item), item))
        vectors, reasons = self._encoded(distinct, open_file, context, device)
        pooled, faults = np.full((len(cells), self.width), np.nan, np.float32), []
        for at, cell in enumerate(cells):
            if len(items := held[cell]) > _MOST_ITEMS:
                faults.append(Fault(at, cell, f"it holds more than {_MOST_ITEMS} files"))
                continue
            faults += [Fault(at, item, reasons[item]) for item in items if item in reasons]
            if own := [vectors[item] for item in items if item in vectors]:
                pooled[at] = own[0] if len(own) == 1 else np.mean(own, axis=0)
        return pooled, faults

    def _held(self, cell: str) -> list[str]:
        return [] if len(cell) < 10 and cell.casefold() in MISSING else self.items(cell)

    def _encoded(
        self, items: list[str], open_file: Opener, context: Context, device: Device
    ) -> tuple[dict[str, Floats], dict[str, str]]:
        vectors: dict[str, Floats] = {}
        reasons: dict[str, str] = {}

        def decode(item: str) -> Any:
            try:
                return self.decode(item, open_file, context.limits)
            except PeakmixError as error:
                reasons[item] = error.message
                return None

        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            pairs = zip(batch, in_parallel(decode, batch), strict=True)
            if decoded := {item: each for item, each in pairs if each is not None}:
                found = self.encode(list(decoded.values()), context, device)
                vectors.update(zip(decoded, found, strict=True))
            context.progress("embedding media", (start + len(batch)) / len(items))
        return vectors, reasons
