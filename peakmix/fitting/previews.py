"""The last step of publishing: a preview of each example's text and media."""

from pathlib import Path

import numpy as np

from peakmix.columns.base.column import written
from peakmix.columns.base.embedded import Embedded, embedded_of
from peakmix.fitting.files import preview_name
from peakmix.media.files import Opener
from peakmix.profiles.members import Members
from peakmix.runtime.limits import Limits
from peakmix.runtime.threads import in_parallel


def write_previews(
    members: Members, open_file: Opener | None, folder: Path, limits: Limits
) -> None:
    """One file for each example and column, under its `preview_name`."""
    positions = np.concatenate(members.examples)
    places = {column.name: place for place, column in enumerate(members.table.columns)}
    examples = [
        (column, row, cell)
        for column in embedded_of(members.table.with_role("feature"))
        for row, cell in zip(
            members.row_numbers(positions),
            members.block[written(column.name)].take(positions).to_pylist(),
            strict=True,
        )
        if cell and not column.source
    ]

    def write(example: tuple[Embedded, int, str]) -> None:
        column, row, cell = example
        if content := column.preview(cell, open_file, limits):
            (folder / preview_name(places[column.name], row)).write_bytes(content)

    if examples:
        folder.mkdir()
        list(in_parallel(write, examples))
