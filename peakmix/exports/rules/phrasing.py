"""Stored rules, put into the user's units and into words."""

from itertools import groupby

from peakmix.columns.base.scalar import Scalar
from peakmix.model.model import Model
from peakmix.model.takeaway import RuleList, StoredRule, Test
from peakmix.results.rules import ClusterRules, Condition, Rule, Rules
from peakmix.wording import counted, either, in_words, percent

_ALL_DIGITS = 12  # a threshold is given exactly


def phrased(model: Model, found: RuleList) -> Rules:
    """With the names that the clusters have now."""
    rules = [(rule.cluster, _rule(model, rule, at)) for at, rule in enumerate(found.rules, 1)]
    rules.sort(key=lambda pair: -pair[1].coverage)
    clusters = [
        ClusterRules(id=number, name=name, rules=[rule for own, rule in rules if own == place])
        for place, (number, name) in enumerate(model.cluster_names.items())
    ]
    otherwise = clusters[found.otherwise].id
    summary = (
        f"A row goes by the first rule that it meets, and to cluster {otherwise} if it meets none. "
        f"That labels {percent(found.fidelity)} of {counted(found.rows, 'row')} as the model does."
    )
    return Rules(
        fidelity=round(found.fidelity, 4),
        rows=found.rows,
        otherwise=otherwise,
        summary=summary,
        clusters=clusters,
    )


def _rule(model: Model, rule: StoredRule, order: int) -> Rule:
    columns = list(dict.fromkeys(test.column for test in rule.tests))
    tests = sorted(rule.tests, key=lambda test: (columns.index(test.column), test.how != ">"))
    conditions = [_condition(model.scalars[test.column], test) for test in tests]
    phrases = []
    for name, (first, *rest) in (
        (n, list(own)) for n, own in groupby(conditions, lambda c: c.column)
    ):
        phrases += [first.text, *(each.text.removeprefix(f"{name} ") for each in rest)]
    return Rule(
        order=order,
        text=" and ".join(phrases),
        conditions=conditions,
        coverage=round(rule.coverage, 4),
        precision=round(rule.precision, 4),
    )


def _condition(column: Scalar, test: Test) -> Condition:
    values = list(map(column.shown, test.values))
    words = [in_words(value, _ALL_DIGITS) for value in values]
    listing = test.how in ("in", "not in")
    if not listing:
        said = column.bounded(words[0], above=test.how == ">")
    elif not words:
        said = "is missing" if test.blank else "is known"
    elif test.how == "in":
        said = f"is {either(words)}"
    else:
        said = f"is neither {either(words, 'nor')}" if words[1:] else f"is not {words[0]}"
    return Condition(
        column=column.name,
        operator=test.how,
        value=values if listing else values[0],
        or_missing=test.blank,
        text=f"{column.name} {said}" + " (or missing)" * bool(test.blank and words),
    )
