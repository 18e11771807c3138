"""How a query reads a table's cells: as `/assign` would, whatever type the table gives them."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from string import ascii_lowercase, ascii_uppercase

from sqlglot import exp

from peakmix.columns.base.column import UNREADABLE
from peakmix.exports.sql.dialects import Dialect
from peakmix.exports.sql.parts import as_double, case, is_among, is_null, joined, number
from peakmix.formats.cells import fold

_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)
_SPACES = "\t\n\r\xa0"
_LIST_MARKS = "[]{}'\""
_FLAGS = ("true", "1", "yes", "y", "t"), ("false", "0", "no", "n", "f")
"""A loader may make a boolean of any of these, which then reads as one of the first two."""


@dataclass
class Step:
    """Named expressions that one level of a query works out, for the next to use."""

    prefix: str
    expressions: dict[str, exp.Expr] = field(default_factory=dict)
    _names: dict[object, str] = field(default_factory=dict)

    def add(self, expression: exp.Expr, key: object = None) -> str:
        """Its name. What has been added under the same `key` is not added again."""
        key = key or len(self.expressions)
        name = self._names.setdefault(key, f"{self.prefix}{len(self.expressions) + 1}")
        self.expressions.setdefault(name, expression)
        return name

    def text(self, dialect: Dialect) -> str:
        """As a list to select, with a line for each."""
        return ",\n".join(f"  {dialect.text(e)} AS {name}" for name, e in self.expressions.items())


@dataclass(frozen=True)
class Cell:
    """One column of the table `t`. It is a `SqlCell`."""

    dialect: Dialect
    name: str
    texts: Step
    """Where its text is tidied, once for all that compare it."""
    told: Collection[float] | None = None
    """The only levels that need telling from an unknown one."""

    @property
    def raw(self) -> exp.Expr:
        """With its table, since SQLite takes a quoted name that it lacks for a text."""
        return exp.Column(this=self.dialect.identifier(self.name), table=exp.to_identifier("t"))

    def number(self, known: Mapping[str, float], codes: Collection[float] = ()) -> exp.Expr:
        """A plain number, unless it is among the `codes` for missing."""
        value = self._or_missing(self.dialect.call(self.dialect.number, self.raw), known)
        return reduce(lambda v, code: exp.Nullif(this=v, expression=number(code)), codes, value)

    def moment(self, known: Mapping[str, float], counted: tuple[float, float] | None) -> exp.Expr:
        """Seconds, from a date or a time; or from a number, if they are `counted`."""
        text = exp.column(self.texts.add(self._text(), (self.name, "as written")))
        value = self.dialect.call(self.dialect.seconds, self.dialect.call(_WITH_ZONE, text))
        if counted:
            plain = self.dialect.call(self.dialect.number, self.raw)
            value = exp.func("COALESCE", (plain - number(counted[0])) * number(counted[1]), value)
        return self._or_missing(value, known)

    def level(self, known: Mapping[str, float], unknown: float) -> exp.Expr:
        """Looked up, whatever its case and spacing."""
        by_value = defaultdict[float, set[str]](set)
        for spelling, value in known.items():
            if value == value and (self.told is None or value in self.told):
                by_value[value] |= _spellings(spelling) | _as_flag(spelling, known)
        branches = [
            (self._is(sorted(by_value[value])), number(value)) for value in sorted(by_value)
        ]
        return as_double(
            case([*branches, (self._is(_missing(known)), exp.null())], number(unknown))
        )

    def tick(self, known: Mapping[str, float], choice: str, separator: str) -> exp.Expr:
        """1 if the cell's list holds the choice, and otherwise 0."""
        marks = dict.fromkeys(_LIST_MARKS, "") | {
            f"{separator} ": separator,
            f" {separator}": separator,
        }
        ends = (exp.Literal.string(separator) for _ in range(2))
        items = joined(
            exp.DPipe, [next(ends), _replaced(exp.column(self._tidy), marks), next(ends)]
        )
        wanted = {
            reduce(lambda text, mark: text.replace(mark, marks[mark]), marks, each)
            for each in _spellings(choice)
        }
        found = [
            exp.StrPosition(
                this=items.copy(), substr=exp.Literal.string(separator + each + separator)
            )
            > 0
            for each in sorted(wanted)
        ]
        branches = [(self._is(_missing(known)), exp.null()), (joined(exp.Or, found), number(1))]
        return as_double(case(branches, number(0)))

    def is_missing(self, words: Collection[str]) -> exp.Expr:
        """Whether it is NULL, or one of the words. It needs no step of its own."""
        text = exp.Lower(this=self._text())
        return joined(exp.Or, [is_null(self.raw), is_among(text, sorted(words))])

    def _or_missing(self, value: exp.Expr, known: Mapping[str, float]) -> exp.Expr:
        other = case([(self.is_missing(_missing(known)), exp.null())], number(UNREADABLE))
        return exp.Coalesce(this=value, expressions=[other])

    def _text(self) -> exp.Expr:
        return exp.Trim(this=exp.cast(self.raw, "TEXT"))

    @cached_property
    def _tidy(self) -> str:
        """The name of its text in lower case, with single spaces."""
        text: exp.Expr = exp.Lower(this=exp.cast(self.raw, "TEXT"))
        for space in _SPACES:
            text = _replace(text, exp.Chr(expressions=[number(ord(space))]), " ")
        text = exp.Trim(this=_replaced(text, dict.fromkeys(["    ", "   ", "  "], " ")))
        text = exp.Coalesce(this=text, expressions=[exp.Literal.string("")])
        return self.texts.add(text, (self.name, "tidy"))

    def _is(self, words: list[str]) -> exp.Expr:
        return is_among(exp.column(self._tidy), words)


_WITH_ZONE = """
CASE WHEN x LIKE '____-__-__' THEN x || ' 00:00:00+00:00'
WHEN x LIKE '____-__-__%+%' OR x LIKE '____-__-__%-%' OR x LIKE '____-__-__%Z' THEN x
WHEN x LIKE '____-__-_____:__' THEN x || ':00+00:00'
WHEN x LIKE '____-__-_____:__:__%' THEN x || '+00:00'
WHEN x LIKE '__:__' THEN '1970-01-01 ' || x || ':00+00:00'
WHEN x LIKE '__:__:__%' THEN '1970-01-01 ' || x || '+00:00' END
"""
"""ISO 8601 in UTC, unless it names a zone. The session's own would differ from place to place."""


def _replace(text: exp.Expr, old: exp.Expr, new: str) -> exp.Expr:
    return exp.Replace(this=text, expression=old, replacement=exp.Literal.string(new))


def _replaced(text: exp.Expr, changes: Mapping[str, str]) -> exp.Expr:
    for old, new in changes.items():
        text = _replace(text, exp.Literal.string(old), new)
    return text


def _missing(known: Mapping[str, float]) -> list[str]:
    words = (word for word, value in known.items() if math.isnan(value))
    return sorted({each for word in words for each in _spellings(word)})


def _spellings(text: str) -> set[str]:
    """What `LOWER` may make of the usual ways to write it. Some databases lower only A to Z."""
    text = " ".join(text.replace("\0", "").split())
    forms = {text, text.lower(), text.upper(), text.title(), text.capitalize()}
    forms |= {unicodedata.normalize(form, text) for form in ("NFC", "NFD")}
    forms |= {f"{fold(text)}.0", f"{fold(text)}.00"}
    lowered = {each for form in forms for each in (form.lower(), form.translate(_ASCII_LOWER))}
    return {each for each in lowered if fold(each) == fold(text)} | {fold(text)}


def _as_flag(spelling: str, known: Collection[str]) -> set[str]:
    own = (words for words in _FLAGS if spelling in words)
    return {word for words in own for word in words[:2] if word not in known}
