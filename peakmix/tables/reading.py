"""From a user's data to a typed training table, for a fit or only to be looked at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from peakmix.columns.base.column import Column
from peakmix.columns.base.scalar import scalars_of
from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.opening import open_source
from peakmix.formats.terms import Terms
from peakmix.media.featurizer import Featurizer
from peakmix.options import GroupBy, Options
from peakmix.runtime.context import Context
from peakmix.tables.decide import Decision, decide
from peakmix.tables.embedder import Embedder, plan_featurizers
from peakmix.tables.gaps import Gaps
from peakmix.tables.raw import RawTable, read_raw
from peakmix.tables.recipe import for_lines, for_rows, plan_figures
from peakmix.tables.reopening import absent_columns, reopen
from peakmix.tables.rollup import Totals, rolled_up
from peakmix.tables.schema import Figure, RollUp, Schema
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


@dataclass(frozen=True)
class Precedent:
    """How the fit that a refit starts from read its table."""

    schema: Schema
    featurizers: Mapping[str, Featurizer]


@dataclass(frozen=True)
class _Studied:
    """A table that has been through the first pass, and its columns."""

    raw: RawTable
    decision: Decision
    roll_up: RollUp | None = None
    lines: RawTable | None = None


class Glance(NamedTuple):
    """A table as a fit would read it, media aside."""

    table: Table
    doubts: list[Notice]
    raw: RawTable
    lines: RawTable | None
    """With `group_by`: the file itself."""


def read_for_inspection(
    data: Any, options: Options, scratch: Path, context: Context, earlier: Precedent | None = None
) -> Glance:
    """It can be read for as long as `scratch` lasts."""
    studied = _study(data, options, scratch, context, earlier)
    embedder = Embedder({}, None, studied.raw.rows, context, "cpu")
    table = _typed(studied, scalars_of(studied.decision.columns), embedder, scratch / "typed")
    return Glance(table, studied.decision.doubts, studied.raw, studied.lines)


def read_for_fit(
    data: Any,
    options: Options,
    folder: Path,
    scratch: Path,
    context: Context,
    earlier: Precedent | None = None,
) -> Table:
    """Typed blocks go into `folder`. Media can be opened for as long as `scratch` lasts."""
    studied = _study(data, options, scratch, context.within(0, 0.3), earlier)
    raw, columns, rest = studied.raw, studied.decision.columns, context.within(0.3, 1)
    if doubts := studied.decision.doubts:
        raise PeakmixError(doubts[0].code, " ".join(doubt.message for doubt in doubts[:3]))
    features, featurizers = features_of(columns), _inherited(columns, options, earlier)
    unplanned = [column for column in features if column.name not in featurizers]
    featurizers |= plan_featurizers(raw, unplanned, options, rest)
    table = _typed(studied, columns, Embedder.of(raw, featurizers, rest, options.device), folder)
    features_of(table.schema.columns, table.embedder.warnings())
    return table


def _study(
    data: Any, options: Options, scratch: Path, context: Context, precedent: Precedent | None
) -> _Studied:
    terms, earlier = Terms(options.table, context.limits), precedent.schema if precedent else None
    source = reopen(earlier, data, terms, scratch) if earlier else open_source(data, terms, scratch)
    raw = read_raw(source, context.limits, scratch, context.progress)
    if earlier and _rolled_by(earlier) == options.group_by:
        unwanted = earlier.needed_in_file.difference(options.use or earlier.needed_in_file)
        excused = [*options.ignore, *options.optional, *(() if options.group_by else unwanted)]
        remedy = "To refit without, name them in the option `ignore`."
        absent_columns(earlier, raw.evidence, excused, remedy)
    if options.group_by:
        return _roll_up(raw, options, scratch / "lines", context, earlier)
    return _Studied(raw, decide(raw, options, earlier.columns if earlier else ()))


def _rolled_by(schema: Schema | None) -> GroupBy | None:
    return schema.roll_up.by if schema and schema.roll_up else None


def _roll_up(
    raw: RawTable, options: Options, scratch: Path, context: Context, earlier: Schema | None
) -> _Studied:
    """Type the lines, total them by key, and study the totals as a table of their own."""
    by = options.group_by
    assert by
    before = earlier.roll_up if earlier and _rolled_by(earlier) == by else None
    decision = decide(raw, for_lines(options, by, raw.evidence), before.columns if before else ())
    wanted = [c for c in decision.columns if c.name == by.key] + scalars_of(decision.columns)
    embedder = Embedder({}, None, raw.rows, context, "cpu")
    lines = _typed(_Studied(raw, decision), wanted, embedder, scratch / "typed")
    columns = [c for c in scalars_of(lines.schema.columns) if c.role != "unused"]
    if before:
        present = {by.key, *(column.name for column in columns)}
        figures = [each for each in before.figures if each.of in present]
    else:
        probes = [Figure(name=column.name, how="same", of=column.name) for column in columns]
        steady = Totals.of(lines.blocks, by.key, probes).steady(probes)
        figures = plan_figures(columns, lines.blocks, steady, options, by)
    totals = Totals.of(lines.blocks, by.key, figures)
    recipe = RollUp(
        by=by,
        columns=lines.schema.columns,
        figures=figures,
        lines=raw.rows,
        as_of=totals.last_day(figures),
    )
    source = rolled_up(totals, recipe, replace(raw.source, warnings=lines.warnings))
    rows = read_raw(source, context.limits, scratch, context.progress)
    of_rows = decide(rows, for_rows(options, recipe, before), earlier.columns if earlier else ())
    return _Studied(rows, replace(of_rows, doubts=decision.doubts), recipe, raw)


def _inherited(
    columns: Sequence[Column], options: Options, earlier: Precedent | None
) -> dict[str, Featurizer]:
    """Vectors can be compared only if they are made in the same way."""
    if not earlier:
        return {}
    same = {(column.name, column.type) for column in columns if column.used}
    kept = {c.name for c in earlier.schema.columns if (c.name, c.type) in same}
    wanted = {name: own.encoder for name, own in options.columns.items() if own.encoder}
    return {
        name: each
        for name, each in earlier.featurizers.items()
        if name in kept and wanted.get(name) in (None, each.encoder and each.encoder.name)
    }


def _typed(studied: _Studied, wanted: Sequence[Column], embedder: Embedder, folder: Path) -> Table:
    """Type the wanted columns that matter. Only then is all known that the schema holds."""
    raw, decision = studied.raw, studied.decision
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
            roll_up=studied.roll_up,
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


def features_of(columns: Sequence[Column], causes: Sequence[Notice] = ()) -> list[Column]:
    """The columns that enter the fit, of which there must be one."""
    if features := [column for column in columns if column.used]:
        return features
    reasons = [f"{quoted(c.name)} ({c.reason})" for c in columns if not c.source]
    message = f"No column can be clustered: {listed(reasons)}. Set a type under `columns`."
    raise PeakmixError("no_usable_columns", " ".join([message, *(c.message for c in causes)]))
