"""From the evidence and the user's options to each column's type and role."""

from dataclasses import dataclass, field

from peakmix.columns.base.clues import Clues
from peakmix.columns.base.column import Column
from peakmix.columns.base.conventions import Conventions
from peakmix.columns.base.scalar import scalars_of
from peakmix.columns.registry import TYPES, recognize, serving
from peakmix.errors import Notice, PeakmixError, quoted
from peakmix.formats.source import Source
from peakmix.options import ColumnOptions, ColumnType, Options
from peakmix.results.table import Role
from peakmix.tables.raw import RawTable

_CONSTANT = "constant: every row has the same value"


@dataclass
class Decision:
    """The columns, before their cells have been typed."""

    columns: list[Column] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    doubts: list[Notice] = field(default_factory=list)
    """Ambiguities in columns whose values matter. A fit stops at them."""


def decide(raw: RawTable, options: Options) -> Decision:
    """Types come first, since the columns of a type settle their conventions together."""
    options.check_names(list(raw.evidence))
    has_files = raw.source.archive is not None
    every = [
        Clues(
            name,
            evidence,
            options.columns.get(name, ColumnOptions()),
            has_files,
            name == options.outcome,
        )
        for name, evidence in raw.evidence.items()
    ]
    typed = [(clues, *_type(clues, raw.source, options)) for clues in every]
    conventions = Conventions(
        raw.source.conventions, [(kind, clues.evidence) for clues, kind, _ in typed]
    )
    decision = Decision()
    for clues, kind, reason in typed:
        common = {
            "name": clues.name,
            "weight": clues.given.weight,
            "missing": clues.evidence.markers.total(),
            "missing_codes": clues.missing_codes,
        }
        own, doubt = TYPES[kind].settle(clues, conventions)
        column = TYPES[kind](type=kind, reason=reason, **common | own)
        role, reason = _role(column, clues, options)
        decision.columns.append(column.changed(role=role, reason=reason))
        if doubt and clues.name not in options.ignore:
            (decision.warnings if role == "unused" else decision.doubts).append(doubt)
    columns = _with_last_resorts(decision.columns)
    for column, clues in zip(columns, every, strict=True):
        decision.warnings += column.remarks(clues)
    made = (each for c in columns if c.role in ("feature", "describe") for each in c.companions())
    # No name in a file ends in a space.
    made = (c.changed(name=f"{c.name} ") if c.name in raw.evidence else c for c in made)
    decision.columns = [*columns, *made]
    return decision


def _type(clues: Clues, source: Source, options: Options) -> tuple[ColumnType, str]:
    if clues.given.type or clues.given.levels:
        return serving(clues.given.type or "ordinal", clues), "set in the options"
    if clues.name in source.declared and clues.name not in (*options.describe, options.outcome):
        return source.declared[clues.name]
    clues.evidence.discount(set(clues.missing_codes))
    return recognize(clues)


def _role(column: Column, clues: Clues, options: Options) -> tuple[Role, str]:
    name = column.name
    if name == options.outcome or name in options.describe:
        if not column.summarisable or (name == options.outcome and not scalars_of([column])):
            message = f"Column {quoted(name)} holds {column.reason}, which cannot be summarised."
            raise PeakmixError("invalid_options", message + " Set its type, or ignore it.")
        is_outcome = name == options.outcome
        return ("outcome", "the outcome") if is_outcome else ("describe", "described, not fitted")
    if column.usual_role == "identifier":
        return "identifier", f"an identifier: {column.reason}"
    if name in options.ignore or not column.weight:
        return "unused", "ignored in the options"
    if column.missing == clues.evidence.count["cells"]:
        return "unused", "empty: it has no values"
    if column.is_constant(clues.evidence):
        return "unused", _CONSTANT
    if column.held_back and not clues.given.type:
        return "unused", column.held_back
    return "feature", column.reason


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
