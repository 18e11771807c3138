"""A look ahead at a fit: how it would read a table, and what would stop it."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from peakmix.columns.base.modality import modalities_of
from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice, PeakmixError
from peakmix.fitting.checks import check_guiding, check_size
from peakmix.options import Options
from peakmix.results.table import Inspection
from peakmix.runtime.context import Context
from peakmix.tables.preview import previews
from peakmix.tables.reading import Precedent, Table, features_of, read_for_inspection
from peakmix.tables.sample import Ranked
from peakmix.tables.typed import whole_column
from peakmix.tables.weights import weights_of


def inspect(
    data: Any, options: Options, context: Context, earlier: Precedent | None = None
) -> Inspection:
    """Media are not opened, so what is wrong with those shows only in the fit."""
    with TemporaryDirectory(prefix="peakmix-") as scratch:
        table, doubts, raw, lines = read_for_inspection(
            data, options, Path(scratch), context, earlier
        )
        obstacles, made = doubts or [*_refusal(table, options, context)], table.schema.roll_up
        return Inspection(
            **dict(table.schema.summary()),
            warnings=obstacles + table.warnings,
            obstacles=obstacles,
            sheets=(lines or raw).source.sheets,
            preview=previews(table.schema.columns, raw, table.blocks),
            lines_preview=previews(made.columns, lines) if made and lines else [],
        )


def _refusal(table: Table, options: Options, context: Context) -> Iterator[Notice]:
    try:
        _check(table, options, context)
    except PeakmixError as error:
        yield error.notice


def _check(table: Table, options: Options, context: Context) -> None:
    schema = table.schema
    for own in options.columns.values():
        if own.encoder:
            context.encoders.source_of(own.encoder)
    features, weights = features_of(schema.columns), weights_of(schema, table.blocks)
    counts = slice(None) if weights is None else weights > 0
    rows = distinct = schema.rows if weights is None else int((weights > 0).sum())
    if options.bounds[0] > 1 and not modalities_of(features):
        ranked = Ranked.of(table.blocks, features)
        distinct = len((ranked if weights is None else ranked.among(weights > 0)).firsts)
    check_size(options, rows, distinct)
    for column in scalars_of(schema.with_role("outcome")) if options.guide else ():
        check_guiding(column, whole_column(table.blocks, column.name)[counts])
