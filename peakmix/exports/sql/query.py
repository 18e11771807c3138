"""The query: tidy the texts, type the values, add up the scores, and take the nearest centre."""

from textwrap import fill

from sqlglot import exp

from peakmix.errors import PeakmixError, listed, quoted
from peakmix.exports.sql.cells import Cell, Step
from peakmix.exports.sql.dialects import DIALECTS, Dialect
from peakmix.exports.sql.parts import case, greatest, is_null, is_unreadable, joined, number
from peakmix.exports.sql.rollup import figures_query
from peakmix.exports.sql.scores import nearness, score, told_apart
from peakmix.model.model import Model
from peakmix.model.takeaway import StandIn
from peakmix.options import SqlDialect
from peakmix.wording import count, counted

_MOST_CHECKED = 600  # columns; of a wider table, only those that give points are read
_FIGURES = "pm_figures"


def write_query(model: Model, stand_in: StandIn, dialect: SqlDialect, table: str) -> str:
    """No text of a user's enters it but as a literal or a quoted name, and none its comment."""
    if dialect not in DIALECTS:
        message = f"There is no dialect {quoted(dialect)}. Choose from {listed(list(DIALECTS))}."
        raise PeakmixError("invalid_request", message)
    speaks, before = DIALECTS[dialect], []
    source = speaks.text(speaks.table(table))
    steps, cluster = _steps(model, stand_in, speaks)
    if recipe := model.table.roll_up:
        before = [f"{_FIGURES} AS (\n{figures_query(recipe, model.needed, source, speaks)}\n)"]
        source = _FIGURES
    taken = not recipe and "cluster" in map(str.casefold, model.table.in_file)
    name = "peakmix_cluster" if taken else "cluster"
    steps, result = [step for step in steps if step.expressions], speaks.text(cluster)
    if speaks.without:
        levels, body = _chained(steps, result, source, speaks)
    else:
        levels, body = [], _nested(steps, result, speaks)
    opening = "WITH " + ",\n".join(before + levels) + "\n" if before or levels else ""
    last = f"pm_step{len(steps)}" if levels else source
    return f"{_comment(model, stand_in, name)}\n{opening}{body} AS {name}\nFROM {last} AS t\n"


def _steps(model: Model, stand_in: StandIn, dialect: Dialect) -> tuple[list[Step], exp.Expr]:
    texts, values, scores, pulls = steps = [Step(f"pm_{letter}") for letter in "cvsn"]
    terms = {term.column: term for term in stand_in.card.terms}
    names, may_fail = dict[int, str](), list[str]()
    for at, column in enumerate(model.scalars):
        if at in terms or len(model.scalars) <= _MOST_CHECKED:
            told = None if column.ordered else told_apart(terms[at]) if at in terms else []
            names[at] = values.add(column.sql(Cell(dialect, column.given_as, texts, told)))
            may_fail += [names[at]] * column.ordered
    faults = [is_unreadable(exp.column(name)) for name in may_fail]
    if names and not model.blank_rows:
        faults.append(joined(exp.And, [is_null(exp.column(name)) for name in names.values()]))
    sums = [scores.add(score(stand_in, at, names)) for at in range(len(stand_in.card.base))]
    scores.expressions["pm_fault"] = case(
        [(joined(exp.Or, faults), number(1))] if faults else [], number(0)
    )
    near = {int(model.ids[at]): pulls.add(each) for at, each in nearness(stand_in, sums).items()}
    pulls.expressions["pm_refused"] = exp.column("pm_fault")
    best = greatest(list(map(exp.column, near.values())))
    nearest = case([(exp.column(name), number(each)) for each, name in near.items()], of=best)
    return steps, case([(exp.column("pm_refused").eq(0), nearest)])


def _chained(
    steps: list[Step], result: str, source: str, dialect: Dialect
) -> tuple[list[str], str]:
    """Each step adds its columns to the table's, and they are left out at the end."""
    levels = []
    for at, step in enumerate(steps, 1):
        levels.append(f"pm_step{at} AS (\nSELECT t.*,\n{step.text(dialect)}\nFROM {source} AS t\n)")
        source = f"pm_step{at}"
    own = ", ".join(name for step in steps for name in step.expressions)
    return levels, f"SELECT t.* {dialect.without} ({own}),\n{result}"


def _nested(steps: list[Step], result: str, dialect: Dialect) -> str:
    """With no way to leave columns out, the steps are a subquery on each row."""
    source = ""
    for step in steps:
        source = (
            f"\nFROM (\nSELECT\n{step.text(dialect)}{source}\n{dialect.fence}) AS {step.prefix}"
        )
    return f"SELECT t.*, (\nSELECT {result}{source}\n)"


def _comment(model: Model, stand_in: StandIn, name: str) -> str:
    if model.stand_in:
        agreement = "The model is this scorecard, so the two agree on 100% of rows."
    else:
        share = stand_in.agreed * 1000 // stand_in.checked / 10
        agreement = (
            f"It agrees with the model on {share:g}% of rows: {count(stand_in.agreed)} of "
            f"{count(stand_in.checked)} that it was not fitted to. After `simplify`, they agree "
            "on every row."
        )
    gives = (
        "Rolls the table's lines up into one row for each key, and adds"
        if model.table.roll_up
        else "Adds"
    )
    lines = [
        f"Peakmix: a scorecard for {counted(model.clusters.k, 'cluster')}. {agreement}",
        f"{gives} `{name}`, the id of each row's cluster. It is NULL for a row that cannot be "
        "scored. Numbers must be plain, with no unit or currency, and dates typed or in ISO 8601.",
    ]
    return "\n".join(
        fill(line, 100, initial_indent="-- ", subsequent_indent="-- ") for line in lines
    )
