"""Columns whose cells a featurizer makes into vectors: text and media."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column, Embed, written
from peakmix.columns.base.evidence import Sign
from peakmix.columns.base.modality import Modality, as_lists
from peakmix.errors import PeakmixError
from peakmix.formats.cells import Cells, spell
from peakmix.formats.mediums import SUFFIXES, files_in
from peakmix.media.featurizer import Featurizer
from peakmix.media.featurizers import Clips, Pictures
from peakmix.media.files import Opener
from peakmix.options import ColumnType
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.library import EncoderKind, EncoderPin
from peakmix.runtime.limits import Limits

_PROBED_FILES = 16  # a column's files come from one source, so a few speak for all
_TINY_SIDE = 64  # pixels; takes in handwriting and thumbnails, and no photograph


@dataclass(frozen=True)
class Material:
    """What a featurizer is chosen by."""

    cells: Callable[[int], list[str]]
    """Gives up to so many of the column's cells, whatever the order of the rows."""
    open_file: Opener
    pretrained: bool
    chosen: EncoderPin | None
    """The encoder that the options name."""
    context: Context

    def files(self, count: int) -> Iterator[bytes]:
        """Up to so many of the column's files."""
        for name in chain.from_iterable(files_in(cell)[:1] for cell in self.cells(count)):
            with suppress(PeakmixError):
                yield self.open_file(name)

    def encoder(self, kind: EncoderKind) -> EncoderPin | None:
        """The chosen one, or else the usual one of this kind; None for raw features."""
        return self.chosen or (self.context.encoders.pin(kind) if self.pretrained else None)


class Embedded(Modality, frozen=True):
    """A typed block keeps the cells as written beside their vectors, for words and previews."""

    wordy: ClassVar[bool] = False
    """Whether its cells are words that can describe a cluster."""

    @abstractmethod
    def featurizer(self, material: Material) -> Featurizer:
        """How its cells are to become vectors."""

    @abstractmethod
    def preview(self, cell: str, open_file: Opener | None, limits: Limits) -> bytes | None:
        """A small copy of an example, in the `preview_type`."""

    def parse_objects(self, cells: list[Any], embed: Embed) -> Floats:
        """By the model's featurizer."""
        plain = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in cells)
        return embed(self.name, [spell(cell).strip() for cell in plain])

    def typed(self, raw: pa.Array, embed: Embed) -> dict[str, pa.Array]:
        """The cells as written, and their vectors."""
        text = Cells.of(raw).text()
        return {written(self.name): text, self.name: as_lists(embed(self.name, text.to_pylist()))}


class Media(Embedded, frozen=True):
    """A cell names files in the zip, or holds them as `data:` URIs."""

    medium: ClassVar[ColumnType]

    @classmethod
    def recognize(cls, clues: Clues) -> str | None:
        """Most cells are such files. A bare name counts only in a zip."""
        count = clues.evidence.count
        inline, named = count[f"inline {cls.medium}"], count[f"{cls.medium} names"]
        if (clues.has_files or inline) and inline + named > clues.evidence.filled / 2:
            return f"{cls.medium} files"
        return None

    @abstractmethod
    def small_copy(self, data: bytes, limits: Limits) -> bytes:
        """Of one file, in the `preview_type`."""

    def preview(self, cell: str, open_file: Opener | None, limits: Limits) -> bytes | None:
        """Of its first file that can be used."""
        for name in files_in(cell) if open_file else ():
            with suppress(PeakmixError):  # the job lists unusable files already
                return open_file and self.small_copy(open_file(name), limits)
        return None

    @property
    def expected(self) -> str:
        """A file of its medium."""
        return f"a usable {self.medium} file"


def media_signs(medium: ColumnType) -> dict[str, Sign]:
    """The patterns that `Media.recognize` counts on."""
    return {
        f"{medium} names": Sign(rf"[^\n]*\.(?:{'|'.join(SUFFIXES[medium])})", clue="."),
        f"inline {medium}": Sign(rf"""(?:\[["'])?data:{medium}/(?s:.*)""", clue="data:"),
    }


def image_encoder(material: Material, plain: "Pictures | Clips") -> EncoderPin | None:
    """None for tiny grey pictures: they are unlike the photographs that an encoder knows."""
    if material.chosen or not material.pretrained:
        return material.chosen
    for data in material.files(_PROBED_FILES):
        with suppress(PeakmixError):
            image = plain.still(data, _TINY_SIDE, material.context.limits)
            large = min(image.size) > _TINY_SIDE or max(image.size) >= 2 * _TINY_SIDE
            if large or np.ptp(np.asarray(image), axis=2).mean() > 3:
                return material.encoder("image")
    return None


def embedded_of(columns: Iterable[Column]) -> list[Embedded]:
    """Those that need a featurizer."""
    return [column for column in columns if isinstance(column, Embedded)]
