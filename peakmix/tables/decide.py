"""From the evidence and the user's options to each column's type and role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.embedded import embedded_of
from peakmix.columns.base.scalar import scalars_of
from peakmix.columns.registry import TYPES, recognize, serving
from peakmix.errors import Notice, PeakmixError, quoted
from peakmix.formats.source import Source
from peakmix.options import ColumnOptions, ColumnType, Options
from peakmix.results.table import Role
from peakmix.tables.raw import RawTable

_CONSTANT = "constant: every row has the same value"
_NOT_NAMED = "not among the columns to fit; name it in `use`"


@dataclass
class Decision:
    """The columns, before their cells have been typed."""

    columns: list[Column] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    doubts: list[Notice] = field(default_factory=list)
    """Ambiguities in columns whose values matter. A fit stops at them."""


def decide(raw: RawTable, options: Options, earlier: Sequence[Column] = ()) -> Decision:
    """Types come first, since the columns of a type settle their conventions together.

    A refit gives the `earlier` fit's columns. They keep their types, and no other joins the fit.
    """
    before = {column.name: column for column in earlier if not column.source}
    options.check_names(
        [*raw.evidence, *before]
    )  # what was inherited may name a column that has gone
    needed = [name for name in options.use if name not in options.optional]
    Options(use=needed, row_weight=options.row_weight).check_names(raw.evidence)
    has_files = raw.source.archive is not None
    every = [
        Clues(name, evidence, _given(name, options), has_files, name == options.outcome)
        for name, evidence in raw.evidence.items()
    ]
    typed = [(c, *_type(c, raw.source, options, before.get(c.name))) for c in every]
    conventions = Conventions(
        raw.source.conventions, [(kind, clues.evidence) for clues, kind, _ in typed]
    )
    decision = Decision()
    for clues, kind, reason in typed:
        column, doubt = _settled(clues, kind, reason, conventions, before.get(clues.name))
        if clues.given.encoder and not embedded_of([column]):
            message = f"Column {quoted(clues.name)} is no text or media, and takes no `encoder`."
            raise PeakmixError("invalid_options", message)
        role, reason = _role(column, clues, options, before)
        decision.columns.append(column.changed(role=role, reason=reason))
        if doubt and clues.name not in options.ignore:
            (decision.warnings if role == "unused" else decision.doubts).append(doubt)
    columns = _with_last_resorts(decision.columns)
    for column, clues in zip(columns, every, strict=True):
        decision.warnings += column.remarks(clues) if column.reason != _NOT_NAMED else []
    made = (each for c in columns if c.role in ("feature", "describe") for each in c.companions())
    # No name in a file ends in a space.
    made = (c.changed(name=f"{c.name} ") if c.name in raw.evidence else c for c in made)
    decision.columns = [*columns, *made]
    return decision


def _given(name: str, options: Options) -> ColumnOptions:
    """Weights are numbers, and a large one that recurs is no code for missing."""
    given = options.columns.get(name, ColumnOptions())
    if name == options.row_weight:
        return ColumnOptions(type="numeric", missing=given.missing or [])
    return given


def _type(
    clues: Clues, source: Source, options: Options, earlier: Column | None
) -> tuple[ColumnType, str]:
    if clues.given.type or clues.given.levels:
        return serving(clues.given.type or "ordinal", clues), "set in the options"
    declared = source.declared.get(clues.name)
    if not declared and earlier and earlier.role != "unused":
        declared = earlier.type, "as in the earlier fit"
    summarised = clues.name in (*options.describe, options.outcome)
    if declared and (TYPES[declared[0]].summarisable or not summarised):
        return declared
    clues.evidence.discount(set(clues.missing_codes))
    return recognize(clues)


def _settled(
    clues: Clues, kind: ColumnType, reason: str, conventions: Conventions, earlier: Column | None
) -> tuple[Column, Notice | None]:
    """With how its cells are read. What this file leaves in doubt, an earlier fit settles."""
    common = {
        "name": clues.name,
        "weight": clues.given.weight,
        "missing": clues.evidence.markers.total(),
        "missing_codes": clues.missing_codes,
    }
    own, doubt = TYPES[kind].settle(clues, conventions)
    column = TYPES[kind](type=kind, reason=reason, **common | own)
    if not earlier or earlier.type != kind or earlier.role == "unused" or clues.given.levels:
        return column, doubt
    earlier = earlier.restyled(clues.evidence, conventions)
    if clues.given.missing is not None:
        earlier = earlier.changed(missing_codes=[])
    return column.following(earlier).changed(reason=reason), None


def _role(
    column: Column, clues: Clues, options: Options, before: Mapping[str, Column]
) -> tuple[Role, str]:
    name, earlier = column.name, before.get(column.name)
    continued = bool(earlier and earlier.used)
    named = name in options.use if options.use else continued
    if name == options.row_weight:
        return "weight", "the rows' weights"
    if name == options.outcome or name in options.describe:
        if not column.summarisable or (name == options.outcome and not scalars_of([column])):
            raise _unfit(column, "summarised", "ignore it")
        is_outcome = name == options.outcome
        return ("outcome", "the outcome") if is_outcome else ("describe", "described, not fitted")
    if column.usual_role == "identifier":
        if name in options.use:
            raise _unfit(column, "clustered on", "take it out of `use`")
        return "identifier", f"an identifier: {column.reason}"
    if name in options.ignore or not column.weight:
        return "unused", "ignored in the options"
    if column.missing == clues.evidence.count["cells"]:
        return "unused", "empty: it has no values"
    if column.is_constant(clues.evidence) and not (continued and named):
        return "unused", _CONSTANT if named or not (options.use or before) else _NOT_NAMED
    if (options.use or before) and not named:
        shown = column.summarisable and not column.held_back
        return ("describe", f"described, but {_NOT_NAMED}") if shown else ("unused", _NOT_NAMED)
    if column.held_back and not (clues.given.type or clues.given.encoder or named):
        return "unused", column.held_back
    return "feature", column.reason


def _unfit(column: Column, use: str, remedy: str) -> PeakmixError:
    message = f"Column {quoted(column.name)} holds {column.reason}, which cannot be {use}."
    return PeakmixError("invalid_options", f"{message} Set its type, or {remedy}.")


def _with_last_resorts(columns: list[Column]) -> list[Column]:
    """What was held back may be admitted after all; and so may constants, if all rows are alike."""
    used, held = [c for c in columns if c.used], [c for c in columns if c.reason == c.held_back]
    reasons = {column.name: column.admitted(used) for column in held}
    if not used and not held and all(column.role != "identifier" for column in columns):
        constants = (column for column in scalars_of(columns) if column.reason == _CONSTANT)
        reasons = {column.name: "every row is the same" for column in constants}
    return [
        column.changed(role="feature", reason=why) if (why := reasons.get(column.name)) else column
        for column in columns
    ]
