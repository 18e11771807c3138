"""From a user's data to a typed table, for a fit or only to be looked at."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.media.columns import MediaColumns, plan_featurizers
from peakmix.options import Options
from peakmix.runtime.context import Context
from peakmix.runtime.progress import within
from peakmix.tables.raw import read_raw
from peakmix.tables.schema import Schema, TableSummary
from peakmix.tables.table import Table, draft_schema, type_table


class Inspection(TableSummary, frozen=True):
    warnings: list[Notice]


@dataclass
class Reading:
    table: Table
    media: MediaColumns


def inspect(data: Any, options: Options, context: Context) -> Inspection:
    """How a fit would read the data. What would stop a fit is listed among the warnings."""
    with TemporaryDirectory(prefix="peakmix-") as folder:
        raw = read_raw(data, options.table, context.limits, Path(folder), context.progress)
        draft, warnings, doubts = draft_schema(raw, options)
        table = type_table(raw, draft, {}, Path(folder) / "typed", context.progress)
    return Inspection(**dict(table.schema.summary()), warnings=doubts + warnings + table.warnings)


def read_for_fit(
    data: Any, options: Options, folder: Path, scratch: Path, context: Context
) -> Reading:
    """Typed blocks go into `folder`. Media can be opened for as long as `scratch` lasts."""
    raw = read_raw(data, options.table, context.limits, scratch, within(context.progress, 0, 0.3))
    draft, warnings, doubts = draft_schema(raw, options)
    if doubts:
        raise PeakmixError(doubts[0].code, " ".join(doubt.message for doubt in doubts[:3]))
    _require_features(draft)
    rest = context.within(0.3, 1)
    media = MediaColumns(plan_featurizers(raw, draft, options, rest), raw, rest, options.device)
    table = type_table(raw, draft, media.embedders(), folder, rest.progress)
    table.schema = media.finished(table.schema)
    table.warnings = warnings + table.warnings + media.warnings()
    _require_features(table.schema, media.warnings())
    return Reading(table, media)


def _require_features(schema: Schema, causes: list[Notice] | None = None) -> None:
    if not schema.with_role("feature"):
        reasons = [
            f"{quoted(column.name)} ({column.reason})" for column in schema.summary().columns
        ]
        message = f"No column can be clustered: {listed(reasons)}. Set a type under `columns`."
        raise PeakmixError(
            "no_usable_columns", " ".join([message, *(c.message for c in causes or ())])
        )
