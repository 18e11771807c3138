"""A model's roll-up of lines into keys, as `tables.rollup` does it."""

import numpy as np
from sqlglot import exp

from peakmix.columns.base.column import UNREADABLE
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.exports.sql.cells import Cell, Step
from peakmix.exports.sql.dialects import Dialect
from peakmix.exports.sql.parts import as_double, case, greatest, is_among, is_unreadable, number
from peakmix.formats.cells import ALWAYS_MISSING
from peakmix.tables.schema import Figure, RollUp

_DAY = 86_400


def figures_query(recipe: RollUp, wanted: frozenset[str], table: str, dialect: Dialect) -> str:
    """One row for each key of the `table`, with the `wanted` figures."""
    texts, values, days = Step("pm_c"), Step("pm_v"), Step("pm_d")
    columns = {column.name: column for column in scalars_of(recipe.columns)}
    figures: dict[str, exp.Expr] = {recipe.by.key: exp.column("pm_key")}
    for figure in (each for each in recipe.figures if each.name in wanted):
        if figure.how == "count":
            figures[figure.name] = exp.Count(this=exp.Star())
            continue
        column = columns[figure.of]
        read = column.sql(Cell(dialect, column.given_as, texts))
        value = exp.column(values.add(read, figure.of))
        if figure.how in ("recency", "tenure"):
            day = dialect.call(dialect.floor, value / _DAY)
            value = exp.column(days.add(_unless_unreadable(value, day), figure.of))
        figures[figure.name] = _figure(figure, value, column, recipe.as_of)
    key = Cell(dialect, recipe.by.key, texts)
    values.expressions["pm_key"] = key.raw
    lines = f"SELECT * FROM {table} AS t WHERE NOT {dialect.text(key.is_missing(ALWAYS_MISSING))}"
    for step in (texts, values, days):
        if step.expressions:
            lines = f"SELECT t.*,\n{step.text(dialect)}\nFROM ({lines}\n{dialect.fence}) AS t"
    named = (exp.Alias(this=made, alias=dialect.identifier(name)) for name, made in figures.items())
    selected = ",\n".join(f"  {dialect.text(each)}" for each in named)
    return f"SELECT\n{selected}\nFROM ({lines}) AS t\nGROUP BY pm_key"


def _figure(figure: Figure, value: exp.Expr, column: Scalar, as_of: str | None) -> exp.Expr:
    first, last = exp.Min(this=value.copy()), exp.Max(this=value.copy())
    if figure.how == "share":
        hit = case([(is_among(value.copy(), [figure.level]), number(1))], number(0))
        return exp.Avg(this=as_double(_unless_unreadable(value, hit)))
    if figure.how in ("sum", "mean"):
        return exp.Sum(this=value) if figure.how == "sum" else exp.Avg(this=value)
    if figure.how == "same":
        return last if column.continuous else _spelt(last, column)
    known = case([(is_unreadable(value.copy()), exp.null())], value)
    then = number(np.datetime64(as_of or "1970", "D").astype(float))
    latest = exp.Window(this=exp.Max(this=exp.Max(this=known)))
    today = greatest([exp.Coalesce(this=latest, expressions=[then.copy()]), then])
    return _unless_unreadable(last, today - (last if figure.how == "recency" else first))


def _unless_unreadable(value: exp.Expr, result: exp.Expr) -> exp.Expr:
    return case([(is_unreadable(value.copy()), number(UNREADABLE))], result)


def _spelt(code: exp.Expr, column: Scalar) -> exp.Expr:
    words = {float(at): str(column.shown(at)).replace("\0", "") for at in range(column.code_count)}
    words[column.unknown] = "(another)"
    return case([(number(at), exp.Literal.string(word)) for at, word in words.items()], of=code)
