"""Open a new file as a training file was opened, for scoring or for a refit."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from peakmix.columns.base.column import Column
from peakmix.columns.base.conventions import Conventions
from peakmix.errors import PeakmixError, listed, nearest_name, quoted
from peakmix.formats.opening import open_source
from peakmix.formats.source import Source, matching_names
from peakmix.formats.terms import Terms
from peakmix.options import TableOptions
from peakmix.tables.raw import RawTable
from peakmix.tables.schema import Schema


def reopen(schema: Schema, data: Any, terms: Terms, scratch: Path) -> Source:
    """With its columns under the names that the training file gave them."""
    source = _open(schema, data, terms, scratch)
    source.names = source.names and _renamed(source.names, schema)
    source.blocks = (b.rename_columns(_renamed(b.schema.names, schema)) for b in source.blocks)
    return source


def absent_columns(
    schema: Schema, names: Collection[str], excused: Iterable[str], remedy: str
) -> set[str]:
    """The columns of the fit that are not among the `names`, all of which must be `excused`."""
    if (absent := set(schema.needed_in_file.difference(names))) == schema.needed_in_file:
        shown = listed([quoted(name) for name in sorted(absent)])
        raise PeakmixError(
            "no_known_columns", f"The file has none of the model's columns: {shown}."
        )
    if schema.roll_up and (key := schema.roll_up.by.key) in absent:
        message = f"The table lacks {quoted(key)}, by which the model rolls its lines up."
        raise PeakmixError("missing_column", message)
    if lacking := sorted(absent.difference(excused)):
        near = nearest_name(lacking[0], set(names) - set(schema.in_file), cutoff=0.5)
        raise PeakmixError(
            "missing_column",
            f"The table lacks {listed(list(map(quoted, lacking)))}, which the model was fitted "
            f"on.{near} {remedy}",
        )
    return absent


def restyled(columns: Collection[Column], raw: RawTable) -> list[Column]:
    """The new file may write numbers or dates otherwise than the training file did."""
    found = raw.evidence
    typed = [(column.type, found[column.name]) for column in columns if column.name in found]
    conventions = Conventions(raw.source.conventions, typed)
    return [c.restyled(found[c.name], conventions) if c.name in found else c for c in columns]


def _renamed(names: list[str], schema: Schema) -> list[str]:
    known = matching_names(names, schema.in_file)
    return [known.get(name, name) for name in names]


def _open(schema: Schema, data: Any, terms: Terms, scratch: Path) -> Source:
    """The first reading that shows a column of the model; or else the first that works at all."""
    failures: list[Source | PeakmixError] = []
    for each in _readings(terms, schema.conventions):
        try:
            source = open_source(data, each, scratch)
        except PeakmixError as error:
            if error.code == "limit_exceeded":
                raise
            failures.append(error)
            continue
        if source.names is None or schema.needed_in_file & set(_renamed(source.names, schema)):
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
