"""Runs a table's featurizers over its text and media, and keeps account of unusable files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec

import numpy as np

from peakmix.columns.base.column import UNREADABLE, Column
from peakmix.columns.base.embedded import Material, embedded_of
from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.archive import Archive
from peakmix.formats.linking import strangers
from peakmix.media.featurizer import Featurizer
from peakmix.media.files import read_cell
from peakmix.options import ColumnOptions, Device, Options
from peakmix.results.table import UnusableFile
from peakmix.runtime.arrays import Floats
from peakmix.runtime.context import Context
from peakmix.tables.raw import RawTable

_PACKAGES = "PIL", "av", "pillow_heif", "py3langid", "transformers"
_MOST_LISTED = 1000  # the list is stored with the job


@dataclass
class Embedder:
    """For one table of so many `rows`."""

    featurizers: Mapping[str, Featurizer]
    archive: Archive | None
    rows: int
    context: Context
    device: Device
    most_listed: int = _MOST_LISTED
    unusable: list[UnusableFile] = field(default_factory=list)
    _faults: int = 0
    _done: int = 0

    @classmethod
    def of(
        cls, raw: RawTable, featurizers: Mapping[str, Featurizer], context: Context, device: Device
    ) -> "Embedder":
        """In a zip with no table, a file of an unknown kind belongs to no record."""
        embedder = cls(featurizers, archive := raw.source.archive, raw.rows, context, device)
        for name in strangers(archive) if archive and raw.source.format == "zip" else ():
            embedder._list(0, "", name, "it is not a known kind of media")
        return embedder

    def open_file(self, cell: str) -> bytes:
        """The bytes that a cell stands for."""
        return read_cell(self.archive, cell)

    def __call__(self, numbers: Iterable[int], name: str, cells: list[str]) -> Floats:
        """The vectors of a column's cells in the rows of these numbers."""
        total, start = max(1, self.rows * len(self.featurizers)), self._done
        self._done += len(cells)
        context = self.context.within(start / total, self._done / total)
        vectors, faults = self.featurizers[name](cells, self.open_file, context, self.device)
        rows = list(numbers)
        for at, file, reason in faults:
            if np.isnan(vectors[at, 0]):
                vectors[at] = UNREADABLE
            self._list(int(rows[at]), name, file[:200], reason)
        return vectors

    def _list(self, row: int, column: str, file: str, reason: str) -> None:
        self._faults += 1
        if len(self.unusable) < self.most_listed:
            self.unusable.append(UnusableFile(row=row, column=column, file=file, reason=reason))

    def warnings(self) -> list[Notice]:
        """One that names the first unusable files, if there are any."""
        files = [f"{quoted(each.file)} ({each.reason})" for each in self.unusable]
        message = f"Left out files that cannot be used: {listed(files, self._faults)}."
        return [Notice(code="unusable_files", message=message)] if files else []


def plan_featurizers(
    raw: RawTable, features: Sequence[Column], options: Options, context: Context
) -> dict[str, Featurizer]:
    """Let each text or media column choose how it is embedded."""
    columns = embedded_of(features)
    if columns and not all(map(find_spec, _PACKAGES)):
        message = "Text and media need the `media` extra: pip install '.[media]' in the checkout."
        raise PeakmixError("media_not_installed", message)
    open_file, pretrained = partial(read_cell, raw.source.archive), options.features == "pretrained"
    planned = {}
    for column in columns:
        wanted = options.columns.get(column.name, ColumnOptions()).encoder
        chosen = context.encoders.pin_allowed(wanted) if wanted else None
        material = Material(
            partial(raw.some_cells, column.given_as), open_file, pretrained, chosen, context
        )
        planned[column.name] = column.featurizer(material).measured(context, options.device)
    return planned
