"""Small expressions. Unlike SQLGlot's operators these copy nothing, so a long sum stays quick."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from sqlglot import exp

from peakmix.formats.numbers import LARGEST

_UNREADABLE = 1e200  # not every database has infinity; sums of this stay far above any number
_AT_ONCE = 50  # SQLite nests 1,000 operators at most, and gives a function 127 arguments


def number(value: float) -> exp.Expr:
    """A typed value: NULL for missing, and a huge number for what cannot be read."""
    if math.isnan(value):
        return exp.null()
    value = _UNREADABLE if math.isinf(value) else float(value)
    whole = value.is_integer() and abs(value) < 1e15
    return exp.Literal.number(int(value) if whole else repr(value))


def is_unreadable(value: exp.Expr) -> exp.Expr:
    """Of a typed value, or of a figure that is made from some."""
    return exp.GT(this=exp.Abs(this=value), expression=number(LARGEST))


def is_null(value: exp.Expr) -> exp.Expr:
    """Whether it is missing."""
    return exp.Is(this=value, expression=exp.null())


def is_among(value: exp.Expr, others: Iterable[str | float]) -> exp.Expr:
    """Of some texts or numbers."""
    each = [exp.Literal.string(o) if isinstance(o, str) else number(o) for o in others]
    return exp.In(this=value, expressions=each)


def as_double(value: exp.Expr) -> exp.Expr:
    """Databases would reckon with decimals otherwise, each in its own way."""
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def case(
    branches: Iterable[tuple[exp.Expr, exp.Expr]],
    otherwise: exp.Expr | None = None,
    of: exp.Expr | None = None,
) -> exp.Expr:
    """The result of the first branch that holds, or that equals `of`."""
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    return exp.Case(this=of, ifs=ifs, default=otherwise) if ifs else otherwise or exp.null()


def joined(operator: type[exp.Binary], parts: Sequence[exp.Expr]) -> exp.Expr:
    """With the operator between each two."""
    return _in_groups(
        lambda some: exp.Paren(this=reduce(lambda a, b: operator(this=a, expression=b), some)),
        parts,
    )


def greatest(parts: Sequence[exp.Expr]) -> exp.Expr:
    """Of values that are never NULL."""
    return _in_groups(
        lambda some: exp.Greatest(this=some[0], expressions=some[1:], ignore_nulls=False), parts
    )


def _in_groups(
    join: Callable[[Sequence[exp.Expr]], exp.Expr], parts: Sequence[exp.Expr]
) -> exp.Expr:
    while len(parts) > 1:
        groups = (parts[at : at + _AT_ONCE] for at in range(0, len(parts), _AT_ONCE))
        parts = [join(some) if len(some) > 1 else some[0] for some in groups]
    return parts[0]
