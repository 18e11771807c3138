"""Score a whole file with a stored model: type it once, then label its blocks in any order."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.cells import Cells
from peakmix.media.columns import MediaColumns
from peakmix.model.model import Model
from peakmix.options import TableOptions
from peakmix.runtime.context import Context
from peakmix.runtime.progress import Progress, silent, within
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.drift import Tally, tally
from peakmix.scoring.labels import label_block, score_block
from peakmix.tables.conventions import restyled
from peakmix.tables.parser import UNREADABLE, UNSEEN, CellParser, expected
from peakmix.tables.raw import RawTable, read_raw
from peakmix.tables.spool import Spool
from peakmix.tables.typed import matrix_of, numbers_of, type_block


class Prepared(BaseModel):
    rows: int
    warnings: list[Notice]


def prepare(
    model: Model, data: Any, table: TableOptions, folder: Path, context: Context
) -> Prepared:
    """Leave typed blocks in `folder`."""
    with TemporaryDirectory(prefix="peakmix-") as scratch:
        raw = _read(model, data, table, Path(scratch), context)
        columns = restyled(model.features, raw.evidence, raw.source.conventions)
        parsers = {column.name: CellParser(column) for column in columns if column.is_scalar}
        media = MediaColumns(model.featurizers, raw, context.within(0.5, 1), "auto")
        blocks, unseen = Spool(folder), set()
        for numbers, block in raw.numbered_blocks():
            typed = type_block(
                block, numbers, columns + model.identifiers, parsers, media.embedders(UNREADABLE)
            )
            blocks.append(typed)
            unseen |= {
                c.name
                for c in columns
                if c.levels and UNSEEN in Cells.of(typed[c.name]).values.to_numpy()
            }
    warnings = raw.source.warnings + media.warnings()
    absent = {column.given_as for column in columns} - raw.evidence.keys()
    for names, code, message in (
        (absent, "missing_column", "The file lacks {}; taken as missing."),
        (
            unseen,
            "unseen_category",
            "Categories that the training file had rarely or never occur in {}.",
        ),
    ):
        if names:
            warnings.append(
                Notice(
                    code=code, message=message.format(listed([quoted(n) for n in sorted(names)]))
                )
            )
    return Prepared(rows=raw.rows, warnings=warnings)


def _read(
    model: Model, data: Any, table: TableOptions, scratch: Path, context: Context
) -> RawTable:
    """If no name matches, try again with the header as the training file had it: there or not."""
    needed = {column.given_as for column in model.features}
    as_trained = table.model_copy(
        update={"header_row": int(model.table.conventions.header_row != 0)}
    )
    attempts = [table] if table.header_row is not None else [table, as_trained]
    for at, options in enumerate(attempts):
        try:
            raw = read_raw(
                data, options, context.limits, scratch / str(at), within(context.progress, 0, 0.5)
            )
        except PeakmixError as error:
            if error.code == "empty_file" and not at and as_trained.header_row == 0:
                continue  # a lone row was taken for a header
            raise
        if needed & raw.evidence.keys():
            return raw
    names = listed([quoted(name) for name in sorted(needed)])
    raise PeakmixError("no_known_columns", f"The file has none of the model's columns: {names}.")


def label_blocks(
    model: Model, blocks: Spool, tallies: list[Tally], progress: Progress = silent
) -> Iterator[pa.RecordBatch]:
    """Each block's labels. Its counts, for the drift, are added to `tallies`."""
    for at, block in enumerate(blocks):
        progress("scoring", at / len(blocks))
        labels, counts = _label(model, block)
        tallies.append(counts)
        yield labels


def _label(model: Model, block: pa.RecordBatch) -> tuple[pa.RecordBatch, Tally]:
    """A row with an unreadable cell gets an `error` and no cluster."""
    errors = np.zeros(block.num_rows, np.int32)
    messages: list[str | None] = [None]
    for column in model.features:
        values = (
            Cells.of(block[column.name]).values.to_numpy()
            if column.is_scalar
            else matrix_of(block, column.name)[:, 0]
        )
        if UNREADABLE in values:
            unreadable = (
                numbers_of(block, column.name) if column.is_scalar else values
            ) == UNREADABLE
            errors[unreadable] = len(messages)
            messages.append(f"Column {quoted(column.name)} is not {expected(column)}.")
    good = errors == 0
    usable = block if good.all() else block.filter(good)
    with serial_blas():
        scored = score_block(model.score, model.features, usable)
    scored = scored.take(pa.array(np.cumsum(good) - 1, mask=~good))
    scored = scored.append_column("error", pa.array(messages, pa.string()).take(errors))
    return label_block(block, model.identifiers, scored), tally(model, usable, scored["cluster"])


def label_table(model: Model, data: Any, context: Context) -> pa.Table:
    """Both steps at once, in this process."""
    with TemporaryDirectory(prefix="peakmix-") as folder:
        prepare(model, data, TableOptions(), Path(folder), context)
        return pa.Table.from_batches(list(label_blocks(model, Spool(Path(folder)), [])))
