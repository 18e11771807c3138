"""A table's text and media columns: choose a featurizer for each, and run it over their cells."""

import base64
import binascii
import heapq
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.archive import Archive
from peakmix.formats.cells import MISSING, Cells, as_text
from peakmix.formats.opening import open_archive
from peakmix.media.featurizer import Featurizer, Item, Kind
from peakmix.media.tfidf import fit_tfidf
from peakmix.options import Device, Options
from peakmix.results import UnusableFile
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.runtime.limits import Limits
from peakmix.tables.raw import RawTable
from peakmix.tables.schema import Column, Schema
from peakmix.tables.typed import Embedder, raw_column

Opener = Callable[[str], bytes]
_BATCH, _MOST_LISTED = 192, 1000
_VOCABULARY_TEXTS, _PROBED_FILES, _TINY_SIDE = 20_000, 16, 64


def read_cell(archive: Archive | None, cell: str) -> bytes:
    """The bytes of a `data:` URI, or of a member of the upload. Nothing else is ever opened."""
    if cell.startswith("data:"):
        header, _, payload = cell.partition(",")
        try:
            if header.endswith(";base64"):
                return base64.b64decode(payload)
        except (binascii.Error, ValueError):
            pass
        raise PeakmixError("unusable_file", "its data: URI is not in base64")
    if archive is None:
        raise PeakmixError(
            "unusable_file", "it is not a data: URI; paths and URLs are never opened"
        )
    try:
        with archive.open(archive.find(cell)) as file:
            return file.read()
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise PeakmixError("unusable_file", "its copy in the zip is damaged") from None


def opener(upload: Path, limits: Limits) -> Opener:
    return partial(read_cell, open_archive(upload, limits))


def as_item(featurizer: Featurizer, cell: str, open_file: Opener) -> Item:
    if len(cell) < 10 and cell.casefold() in MISSING:
        return None
    return cell if featurizer.kind == "text" else partial(open_file, cell)


def plan_featurizers(
    raw: RawTable, schema: Schema, options: Options, context: Context
) -> dict[str, Featurizer]:
    columns = [column for column in schema.with_role("feature") if column.is_media]
    if columns and not (find_spec("PIL") and find_spec("av")):
        message = "Text and media need the `media` extra: pip install '.[media]' in the checkout."
        raise PeakmixError("media_not_installed", message)
    return {
        column.name: _plan(raw, column, options, context).measured(context, options.device)
        for column in columns
    }


def _plan(raw: RawTable, column: Column, options: Options, context: Context) -> Featurizer:
    kind: Kind = "sound_track" if column.source else column.type  # type: ignore[assignment]
    pretrained = options.features == "pretrained"
    if kind == "text":
        if pretrained:
            return Featurizer(kind=kind, encoder=context.encoders.pin("text"))
        return Featurizer(kind=kind, tfidf=fit_tfidf(_some_cells(raw, column, _VOCABULARY_TEXTS)))
    if (
        kind in ("image", "video")
        and pretrained
        and not _is_tiny_and_gray(raw, column, context.limits)
    ):
        return Featurizer(kind=kind, encoder=context.encoders.pin("image"))
    return Featurizer(kind=kind)


def _some_cells(raw: RawTable, column: Column, count: int) -> list[str]:
    """A bounded choice that does not depend on the order of rows."""

    def cells() -> Iterator[str]:
        for block in raw.spool:
            found = Cells.of(raw_column(block, column.name))
            yield from filter(None, found.spread(np.array(as_text(found.values), object)))

    return heapq.nsmallest(count, cells(), key=lambda cell: (zlib.crc32(cell.encode()), cell))


def _is_tiny_and_gray(raw: RawTable, column: Column, limits: Limits) -> bool:
    """These are unlike the photographs that an encoder knows, and pixels serve them better."""
    from peakmix.media.decode import decode_frames, decode_image

    for cell in _some_cells(raw, column, _PROBED_FILES):
        try:
            data = read_cell(raw.source.archive, cell)
            if column.type == "image":
                image = decode_image(data, _TINY_SIDE, limits)
            else:
                image = decode_frames(data, 1, _TINY_SIDE, limits)[0]
        except PeakmixError:
            continue
        if (
            min(image.size) > _TINY_SIDE
            or max(image.size) >= 2 * _TINY_SIDE
            or np.ptp(np.asarray(image), axis=2).mean() > 3
        ):
            return False
    return True


class MediaColumns:
    """Embeds a table's cells, and keeps account of those that could not be used."""

    def __init__(
        self, featurizers: dict[str, Featurizer], raw: RawTable, context: Context, device: Device
    ) -> None:
        self.featurizers = featurizers
        self.open: Opener = partial(read_cell, raw.source.archive)
        self.unusable: list[UnusableFile] = []
        self._raw, self._context, self._device = raw, context, device
        self._absent: Counter[str] = Counter()
        self._faults = self._done = 0
        if raw.source.format == "zip" and raw.source.archive:
            for name in raw.source.archive.unclaimed():
                self._list(
                    UnusableFile(
                        row=0, column="", file=name, reason="it is not a known kind of media"
                    )
                )

    def embedders(self, mark: float = np.nan) -> dict[str, Embedder]:
        """`mark` fills the vector of a file that cannot be used."""
        return {name: partial(self._embed, name, mark) for name in self.featurizers}

    def _embed(self, name: str, mark: float, cells: list[str], rows: NDArray[np.int64]) -> Floats:
        featurizer = self.featurizers[name]
        # Each distinct cell once, the longest first, so that a batch holds texts of like length.
        distinct = sorted(set(cells), key=lambda cell: (-len(cell), cell))
        parts, reasons = [], dict[str, str]()
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            items = [as_item(featurizer, cell, self.open) for cell in batch]
            vectors, faults = featurizer(items, self._context, self._device)
            if featurizer.kind != "sound_track":  # the video's own featurizer has told of it
                reasons |= {batch[at]: reason for at, reason in faults.items()}
                vectors[list(faults)] = mark
            parts.append(vectors)
            done = self._done + len(cells) * (start + len(batch)) / len(distinct)
            self._context.progress(
                "embedding media", done / (self._raw.rows * len(self.featurizers))
            )
        self._done += len(cells)
        for cell, row in zip(cells, rows.tolist(), strict=True):
            if cell in reasons:
                self._list(
                    UnusableFile(row=row, column=name, file=cell[:200], reason=reasons[cell])
                )
        place = {cell: at for at, cell in enumerate(distinct)}
        vectors = np.vstack(parts)[[place[cell] for cell in cells]]
        self._absent[name] += int(np.isnan(vectors[:, 0]).sum())
        return vectors

    def _list(self, file: UnusableFile) -> None:
        self._faults += 1
        if len(self.unusable) < _MOST_LISTED:
            self.unusable.append(file)

    def finished(self, schema: Schema) -> Schema:
        """With absent files counted as missing, and without columns that gave no vector at all."""
        columns = []
        for column in schema.columns:
            update: dict[str, object] = {}
            if column.name in self.featurizers:
                update["missing"] = self._absent[column.name]
            if update.get("missing") == schema.rows:
                update |= {
                    "used": False,
                    "role": "unused",
                    "reason": "none of its files can be used",
                }
                del self.featurizers[column.name]
            columns.append(column.model_copy(update=update))
        return schema.model_copy(update={"columns": columns})

    def warnings(self) -> list[Notice]:
        files = [f"{quoted(each.file)} ({each.reason})" for each in self.unusable]
        message = f"Left out files that cannot be used: {listed(files, self._faults)}."
        return [Notice(code="unusable_files", message=message)] if files else []
