"""From evidence and the user's options to a schema."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from peakmix.errors import Notice, PeakmixError, listed, quoted
from peakmix.formats.cells import ALWAYS_MISSING, MISSING, fold, spell
from peakmix.formats.numbers import parse_number
from peakmix.formats.source import Source
from peakmix.options import ColumnOptions, ColumnType, Options
from peakmix.tables.conventions import Conventions
from peakmix.tables.evidence import Evidence
from peakmix.tables.recognize import recognize
from peakmix.tables.schema import FILE_TYPES, SCALAR_TYPES, Column, Role
from peakmix.tables.tally import MOST_KEPT

_CONSTANT = "constant: every row has the same value"
_LEFT_OUT: dict[ColumnType, str] = {
    "datetime": "dates or times, which later records would outrun; set its type to use it",
    "text": "free text; set its type to use it",
}


@dataclass
class Decision:
    columns: list[Column] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    doubts: list[Notice] = field(default_factory=list)
    """Ambiguities in columns whose values matter. A fit stops at them."""


def decide(evidence: dict[str, Evidence], source: Source, options: Options) -> Decision:
    options.check_names(list(evidence))
    types = {name: _type(name, survey, source, options) for name, survey in evidence.items()}
    conventions = Conventions(
        source.conventions,
        numeric=(evidence[name] for name, (kind, _) in types.items() if kind == "numeric"),
        dated=(evidence[name] for name, (kind, _) in types.items() if kind == "datetime"),
    )
    decision = Decision()
    for name, survey in evidence.items():
        given = options.columns.get(name, ColumnOptions())
        kind, reason = types[name]
        fields, doubt = _reading(name, kind, survey, given, conventions)
        role, reason = _role(name, kind, reason, survey, fields, options)
        if role in ("describe", "outcome") and kind not in SCALAR_TYPES:
            message = f"Column {quoted(name)} holds {reason}, which cannot be summarised."
            raise PeakmixError("invalid_options", message + " Set its type, or ignore it.")
        if doubt and name not in options.ignore:
            (decision.warnings if role == "unused" else decision.doubts).append(doubt)
        decision.columns.append(
            Column(
                name=name,
                type=kind,
                role=role,
                used=role == "feature",
                reason=reason,
                weight=given.weight,
                **fields,
            )
        )
    _admit_last_resorts(decision.columns)
    decision.columns += [
        video.model_copy(
            update={"name": f"{video.name}\t(sound)", "type": "audio", "source": video.name}
        )
        for video in decision.columns
        if video.type == "video" and video.used
    ]
    return decision


def _type(name: str, survey: Evidence, source: Source, options: Options) -> tuple[ColumnType, str]:
    given = options.columns.get(name, ColumnOptions())
    if given.type or given.levels:
        return given.type or "ordinal", "set in the options"
    if source.format == "zip" and name in ("name", "text"):
        return ("identifier", "file names") if name == "name" else ("text", "text files")
    survey.discount({fold(spell(code)) for code in given.missing})
    return recognize(name, survey, source.archive is not None)


def _reading(
    name: str, kind: ColumnType, survey: Evidence, given: ColumnOptions, conventions: Conventions
) -> tuple[dict[str, Any], Notice | None]:
    """The fields of a `Column` that say how its cells are read."""
    codes = [fold(spell(code)) for code in given.missing]
    fields: dict[str, Any] = {"missing": survey.markers.total()}
    doubt = None
    if kind == "numeric":
        _require(name, "numbers", survey.count["."] + survey.count[","], survey)
        fields["decimal"], doubt = conventions.decimal(name, survey)
    elif kind == "datetime":
        _require(name, "dates", survey.count["dates"], survey)
        fields["day_first"], doubt = conventions.day_first(name, survey)
    elif kind == "vector":
        fields["width"] = _vector_width(name, survey)
    elif kind in ("categorical", "ordinal"):
        ordered = [spell(level) for level in given.levels or ()]
        codes += sorted(set(conventions.missing_categories(survey)) - set(map(fold, ordered)))
        absent = ALWAYS_MISSING | set(codes)
        levels = _levels(survey, absent)
        fields["missing"] = sum(n for marker, n in survey.markers.items() if marker in absent)
        fields["levels"] = _ordinal_levels(name, levels, ordered) if kind == "ordinal" else levels
        fields["rare_levels"] = survey.distinct > MOST_KEPT
    return {**fields, "missing_codes": codes}, doubt


def _require(name: str, what: str, found: int, survey: Evidence) -> None:
    if survey.filled and not found:
        message = f"Column {quoted(name)} holds no {what}. Give it another type."
        raise PeakmixError("invalid_options", message)


def _vector_width(name: str, survey: Evidence) -> int:
    _require(name, "lists of numbers", len(survey.vector_widths), survey)
    if len(survey.vector_widths) > 1:
        lengths = listed(sorted(survey.vector_widths))
        message = f"The lists in column {quoted(name)} differ in length ({lengths}). Pad them."
        raise PeakmixError("ragged_vectors", message)
    return max(survey.vector_widths, default=0)


def _levels(survey: Evidence, absent: frozenset[str]) -> list[str]:
    """Each category under its commonest spelling, commonest first."""
    counts: Counter[str] = Counter()
    shown: dict[str, str] = {}
    for cell, count in sorted(survey.spellings.items(), key=lambda item: (-item[1], item[0])):
        if (key := fold(cell)) not in absent:
            counts[key] += count
            shown.setdefault(key, cell)
    return [shown[key] for key in sorted(counts, key=lambda key: (-counts[key], key))[:MOST_KEPT]]


def _ordinal_levels(name: str, found: list[str], ordered: list[str]) -> list[str]:
    if not ordered:
        values = {level: parse_number(level, ".") for level in found if fold(level) not in MISSING}
        if None in values.values():
            message = (
                f"Give the order of {quoted(name)} in `levels`. Its values are {listed(found)}."
            )
            raise PeakmixError("invalid_options", message)
        return sorted(values, key=lambda level: values[level] or 0)
    known = MISSING | set(map(fold, ordered))
    if unlisted := [quoted(level) for level in found if fold(level) not in known]:
        raise PeakmixError(
            "invalid_options",
            f"Column {quoted(name)} has values that its `levels` lack: {listed(unlisted)}. "
            "Add them to `levels` or to `missing`.",
        )
    return ordered


def _role(
    name: str,
    kind: ColumnType,
    reason: str,
    survey: Evidence,
    fields: dict[str, Any],
    options: Options,
) -> tuple[Role, str]:
    given = options.columns.get(name, ColumnOptions())
    if name == options.outcome:
        return "outcome", reason if kind not in SCALAR_TYPES else "the outcome"
    if name in options.describe:
        return "describe", reason if kind not in SCALAR_TYPES else "described, not fitted"
    if kind == "identifier":
        return "identifier", f"an identifier: {reason}"
    if name in options.ignore or not given.weight:
        return "unused", "ignored in the options"
    if fields["missing"] == survey.count["cells"]:
        return "unused", "empty: it has no values"
    if _is_constant(kind, survey, fields):
        return "unused", _CONSTANT
    if kind in _LEFT_OUT and not given.type:
        return "unused", _LEFT_OUT[kind]
    return "feature", reason


def _is_constant(kind: ColumnType, survey: Evidence, fields: dict[str, Any]) -> bool:
    if kind == "categorical":  # a tick and a blank are two categories
        return len(fields["levels"]) + bool(fields["missing"]) < 2
    return kind != "vector" and survey.distinct < 2


def _admit_last_resorts(columns: list[Column]) -> None:
    """Text is used beside media or if there is nothing else; constants, if all rows are alike."""
    used = {column.type for column in columns if column.used}
    admitted = {_LEFT_OUT["text"]: "free text"} if not used or used & set(FILE_TYPES) else {}
    if not used and all(
        c.role != "identifier" and c.reason not in _LEFT_OUT.values() for c in columns
    ):
        admitted = {_CONSTANT: "every row is the same"}
    for at, column in enumerate(columns):
        if column.reason in admitted and not (column.reason == _CONSTANT and not column.is_scalar):
            update = {"role": "feature", "used": True, "reason": admitted[column.reason]}
            columns[at] = column.model_copy(update=update)
