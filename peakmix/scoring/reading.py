"""Read a new table as a model's training file was read, and type it by the model's columns."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa

from peakmix.columns.base.column import Column
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.scalar import Scalar
from peakmix.columns.categorical import UNSEEN
from peakmix.errors import Notice, PeakmixError, listed, nearest_name, quoted
from peakmix.formats.cells import Cells
from peakmix.formats.opening import open_source
from peakmix.formats.source import Source, matching_names
from peakmix.formats.terms import Terms
from peakmix.model.model import Model
from peakmix.options import Options, TableOptions
from peakmix.runtime.context import Context
from peakmix.tables.embedder import Embedder
from peakmix.tables.raw import RawTable, read_raw
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, typed_blocks

_LEFT_OUT = b"left out"


def read_for_scoring(
    model: Model, data: Any, given: Options, blocks: Spool, context: Context
) -> list[Notice]:
    """Fill `blocks` with typed ones, and return the warnings."""
    with TemporaryDirectory(prefix="peakmix-") as scratch:
        source = _open(model, data, Terms(given.table, context.limits), Path(scratch))
        if source.names:  # so that a large file is refused before it is read
            _absent(model, _renamed(source.names, model), given)
        source.blocks = (b.rename_columns(_renamed(b.schema.names, model)) for b in source.blocks)
        raw = read_raw(source, context.limits, Path(scratch), context.within(0, 0.5).progress)
        absent = _absent(model, list(raw.evidence), given)
        columns = _restyled(model.features, raw)
        embedder = Embedder.of(raw, model.featurizers, context.within(0.5, 1), "auto")
        left_out = np.add(source.left_out, np.arange(1, len(source.left_out) + 1), dtype=float)
        unseen: set[str] = set()
        for _, typed in typed_blocks(raw, columns + model.identifiers, embedder):
            unseen |= {column.name for column in model.scalars if _has_unseen(typed, column)}
            last = np.inf if len(blocks) + 1 == len(raw.spool) else typed[ROW][-1].as_py()
            own, left_out = left_out[left_out < last], left_out[left_out > last]
            blocks.append(typed.replace_schema_metadata({_LEFT_OUT: json.dumps(own.tolist())}))
    return [
        *source.warnings,
        *embedder.warnings(),
        *_naming(absent, "missing_column", "The file lacks {}; taken as missing."),
        *_naming(
            unseen,
            "unseen_category",
            "Categories that the training file had rarely or never occur in {}.",
        ),
    ]


def rows_left_out(block: pa.RecordBatch) -> list[int]:
    """The numbers of the malformed rows that lay among those of a typed block."""
    return list(map(int, json.loads((block.schema.metadata or {}).get(_LEFT_OUT, "[]"))))


def _renamed(names: list[str], model: Model) -> list[str]:
    known = matching_names(names, model.given_names)
    return [known.get(name, name) for name in names]


def _absent(model: Model, names: list[str], given: Options) -> set[str]:
    """The columns of the fit that the table lacks, all of which must be optional."""
    if (absent := set(model.needed.difference(names))) == model.needed:
        shown = listed([quoted(name) for name in sorted(absent)])
        raise PeakmixError(
            "no_known_columns", f"The file has none of the model's columns: {shown}."
        )
    if lacking := sorted(absent.difference(given.optional, model.options.get("optional", ()))):
        near = nearest_name(lacking[0], set(names) - model.given_names, cutoff=0.5)
        raise PeakmixError(
            "missing_column",
            f"The table lacks {listed(list(map(quoted, lacking)))}, which the model was fitted "
            f"on.{near} To score without, name them in the option `optional`.",
        )
    return absent


def _open(model: Model, data: Any, terms: Terms, scratch: Path) -> Source:
    """The first reading that shows a column of the model; or else the first that works at all."""
    failures: list[Source | PeakmixError] = []
    for each in _readings(terms, model.table.conventions):
        try:
            source = open_source(data, each, scratch)
        except PeakmixError as error:
            if error.code == "limit_exceeded":
                raise
            failures.append(error)
            continue
        if source.names is None or model.needed.intersection(_renamed(source.names, model)):
            return source
        failures.append(source)
    if isinstance(failures[0], PeakmixError):
        raise failures[0]
    return failures[0]


def _readings(terms: Terms, trained: TableOptions) -> Iterator[Terms]:
    """As the file shows; with ever more of the training file's layout; and with none of it."""
    given = terms.given.model_dump(exclude_none=True)
    guesses: list[dict[str, Any]] = [
        {},
        {"header_row": int(trained.header_row != 0)},
        trained.model_dump(include={"header_row", "delimiter"}),
        trained.model_dump(include={"header_row", "delimiter", "encoding"}),
    ]
    for options in dict.fromkeys(TableOptions(**guess | given) for guess in guesses):
        yield Terms(options, terms.limits, trained)
    yield terms


def _restyled(features: Sequence[Column], raw: RawTable) -> list[Column]:
    """The new file may write numbers or dates otherwise than the training file did."""
    found = raw.evidence
    typed = [(column.type, found[column.name]) for column in features if column.name in found]
    conventions = Conventions(raw.source.conventions, typed)
    return [c.restyled(found[c.name], conventions) if c.name in found else c for c in features]


def _has_unseen(typed: pa.RecordBatch, column: Scalar) -> bool:
    return not column.continuous and UNSEEN in Cells.of(typed[column.name]).values.to_numpy()


def _naming(names: set[str], code: str, message: str) -> list[Notice]:
    shown = listed([quoted(name) for name in sorted(names)])
    return [Notice(code=code, message=message.format(shown))] if names else []
