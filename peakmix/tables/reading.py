"""From a user's data to a typed training table, for a fit or only to be looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from peakmix.columns.base.column import Column
from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.opening import open_source
from peakmix.formats.terms import Terms
from peakmix.media.featurizer import Featurizer
from peakmix.options import Options
from peakmix.results.table import Inspection
from peakmix.runtime.context import Context
from peakmix.tables.decide import Decision, decide
from peakmix.tables.embedder import Embedder, plan_featurizers
from peakmix.tables.gaps import Gaps
from peakmix.tables.raw import RawTable, read_raw
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import typed_blocks


@dataclass(frozen=True)
class Table:
    """A training table, typed."""

    schema: Schema
    blocks: Spool
    warnings: list[Notice]
    featurizers: dict[str, Featurizer]
    embedder: Embedder


def inspect(data: Any, options: Options, context: Context) -> Inspection:
    """How a fit would read the data, media aside. What would stop a fit is among the warnings."""
    with TemporaryDirectory(prefix="peakmix-") as name:
        raw = _read(data, options, Path(name), context)
        decision = decide(raw, options)
        embedder = Embedder({}, None, raw.rows, context, "cpu")
        table = _typed(raw, decision, scalars_of(decision.columns), embedder, Path(name) / "typed")
    return Inspection(**dict(table.schema.summary()), warnings=decision.doubts + table.warnings)


def read_for_fit(
    data: Any, options: Options, folder: Path, scratch: Path, context: Context
) -> Table:
    """Typed blocks go into `folder`. Media can be opened for as long as `scratch` lasts."""
    raw = _read(data, options, scratch, context.within(0, 0.3))
    decision, rest = decide(raw, options), context.within(0.3, 1)
    if doubts := decision.doubts:
        raise PeakmixError(doubts[0].code, " ".join(doubt.message for doubt in doubts[:3]))
    featurizers = plan_featurizers(raw, _features(decision.columns), options, rest)
    embedder = Embedder.of(raw, featurizers, rest, options.device)
    table = _typed(raw, decision, decision.columns, embedder, folder)
    _features(table.schema.columns, embedder.warnings())
    return table


def _read(data: Any, options: Options, scratch: Path, context: Context) -> RawTable:
    source = open_source(data, Terms(options.table, context.limits), scratch)
    return read_raw(source, context.limits, scratch, context.progress)


def _typed(
    raw: RawTable, decision: Decision, wanted: Sequence[Column], embedder: Embedder, folder: Path
) -> Table:
    """Type the wanted columns that matter. Only then is all known that the schema holds."""
    kept = [column for column in wanted if column.role != "unused"]
    blocks, gaps, source = Spool(folder), Gaps(kept, raw.rows), raw.source
    for block, typed in typed_blocks(raw, kept, embedder):
        blocks.append(gaps.absorb(block, typed))
        embedder.context.progress("reading", len(blocks) / len(raw.spool))
    columns = list(map(gaps.noted, decision.columns))
    return Table(
        Schema(
            rows=raw.rows,
            format=source.format,
            conventions=source.conventions,
            encoding_sample=source.encoding_sample,
            columns=columns,
        ),
        blocks,
        source.warnings + decision.warnings + gaps.warnings() + embedder.warnings(),
        {
            c.name: embedder.featurizers[c.name]
            for c in columns
            if c.used and c.name in embedder.featurizers
        },
        embedder,
    )


def _features(columns: Sequence[Column], causes: Sequence[Notice] = ()) -> list[Column]:
    """The columns that enter the fit, of which there must be one."""
    if features := [column for column in columns if column.used]:
        return features
    reasons = [f"{quoted(c.name)} ({c.reason})" for c in columns if not c.source]
    message = f"No column can be clustered: {listed(reasons)}. Set a type under `columns`."
    raise PeakmixError("no_usable_columns", " ".join([message, *(c.message for c in causes)]))
