"""Which figures `group_by` makes of each key's lines, and what the options mean for them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from peakmix.columns.base.column import Column
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.errors import PeakmixError, listed, quoted
from peakmix.formats.source import unique_names
from peakmix.options import ColumnOptions, GroupBy, Options
from peakmix.tables.schema import Figure, RollUp
from peakmix.tables.spool import Spool
from peakmix.tables.typed import numbers_of

_MOST_SHARES, _COMMON = 8, 0.02  # more would let one category outweigh every other column


def for_lines(options: Options, by: GroupBy, names: Collection[str]) -> Options:
    """The options by which the lines themselves are read."""
    Options(group_by=by).check_names(names)
    columns = {name: each for name, each in options.columns.items() if name in names}
    columns[by.key] = ColumnOptions(type="identifier")
    if by.date:
        missing = columns.get(by.date, ColumnOptions()).missing
        columns[by.date] = ColumnOptions(type="datetime", missing=missing)
    kept = [name for name in (options.outcome, by.date) if name in names]
    return Options(
        columns=columns,
        ignore=[name for name in options.ignore if name in names and name not in kept],
        describe=kept,
        row_weight=options.row_weight if options.row_weight in names else None,
    )


def plan_figures(
    columns: Sequence[Column], blocks: Spool, steady: Collection[str], options: Options, by: GroupBy
) -> list[Figure]:
    """A `steady` column, such as an age, is the same on all lines of a key, and stays as it is."""
    figures = [Figure(name="count", how="count", of=by.key)]
    for column in scalars_of(columns):
        name, whole = column.name, column.name in (options.outcome, options.row_weight)
        if name == by.date:
            figures.append(Figure(name="recency_days", how="recency", of=name))
            figures.append(Figure(name="tenure_days", how="tenure", of=name))
        elif name in steady and (whole or column.code_count != 1):  # a tick is no attribute
            figures.append(Figure(name=name, how="same", of=name))
        elif column.continuous and whole:
            figures.append(Figure(name=name, how="mean", of=name))
        elif column.continuous:
            figures.append(Figure(name=f"{name}_sum", how="sum", of=name))
            figures.append(Figure(name=f"{name}_mean", how="mean", of=name))
        else:
            figures += _shares(column, blocks)
    # The user's own names come first, so that they are the ones to stay as they are.
    own_first = sorted(figures, key=lambda figure: figure.name != figure.of)
    names = unique_names([by.key, *(figure.name for figure in own_first)])[1:]
    renamed = dict(zip(own_first, names, strict=True))
    return [figure.model_copy(update={"name": renamed[figure]}) for figure in figures]


def _shares(column: Scalar, blocks: Spool) -> Iterator[Figure]:
    """Of its common levels. Of two, the rarer says it all."""
    levels, counts = column.rated(np.zeros(0)), Counter[float]()
    for block in blocks:
        values = np.nan_to_num(numbers_of(block, column.name), nan=-1)
        distinct, each = np.unique(values, return_counts=True)
        counts.update(dict(zip(distinct.tolist(), each.tolist(), strict=True)))
    ranked = sorted(levels, key=lambda code: -counts[code])
    common = [code for code in ranked if counts[code] >= _COMMON * counts.total()]
    for code in ranked[-1:] if len(levels) <= 2 else common[:_MOST_SHARES]:
        name = f"{column.name}_share_{levels[code]}"
        yield Figure(name=name, how="share", of=column.name, level=code)


def for_rows(options: Options, recipe: RollUp, earlier: RollUp | None) -> Options:
    """The options of the rolled-up table. A column of the lines stands for all its figures."""
    figures = {figure.name: figure for figure in recipe.figures}
    given_as = {column.name: column.given_as for column in recipe.columns}
    lost = (
        {f.name for f in earlier.figures} | {c.name for c in earlier.columns} if earlier else set()
    )
    options.check_names([*figures, *given_as, *lost])
    lost -= {*figures, *given_as}

    def made(names: Iterable[str | None]) -> list[str]:
        wanted = set(names) - {recipe.by.key}
        return [name for name, each in figures.items() if {name, given_as[each.of]} & wanted]

    def single(key: str, name: str | None) -> str | None:
        if name is None or name in figures:
            return name
        message = f"Column {quoted(name)} has no single value for each key, as `{key}` needs."
        hint = f" Name one of {listed(list(map(quoted, made([name]))))}." if made([name]) else ""
        raise PeakmixError("invalid_options", message + hint)

    if options.use and not made(options.use):
        message = (
            f"`use` names no column that can be rolled up. Choose from {listed(list(figures))}."
        )
        raise PeakmixError("invalid_options", message)
    columns = {}
    for name, figure in figures.items():
        given = options.columns.get(name) or options.columns.get(given_as[figure.of])
        given = given or ColumnOptions()
        levels = given.levels if figure.how == "same" else None
        # Any codes for missing have been found in the lines.
        columns[name] = ColumnOptions(weight=given.weight, levels=levels, missing=[])
    return Options(
        use=made(options.use),
        ignore=made(options.ignore),
        describe=made(options.describe),
        outcome=None if options.outcome in lost else single("outcome", options.outcome),
        row_weight=single("row_weight", options.row_weight),
        columns=columns,
    )
