"""Rules are checked as a reader would check them: by their own conditions, on the table."""

import numpy as np
import pandas as pd
import pytest

from tests.exports.test_sql import TYPES, every_type
from tests.support.data import QUICK, fit
from tests.support.planted import planted, purchases, structureless, with_remote

MOODS = ["disagree", "neutral", "agree", "strongly agree"]


def meeting(condition, frame):
    name, _, choice = condition.column.partition(": ")
    cells, wanted = frame[name].mask(frame[name] == -999), condition.value
    if choice:
        cells = cells.str.contains(choice).map({True: "yes", False: "no"}).where(cells.notna())
    if condition.operator in ("in", "not in"):
        known = (
            frame[name].astype(str) if wanted and type(wanted[0]) is str and not choice else cells
        )
        met = known.isin(wanted) == (condition.operator == "in")
    else:
        if name == "mood":
            cells, wanted = cells.map(MOODS.index, na_action="ignore"), MOODS.index(wanted)
        if name == "joined":
            cells, wanted = pd.to_datetime(cells), pd.Timestamp(wanted)
        met = cells <= wanted if condition.operator == "<=" else cells > wanted
    return np.where(cells.isna(), condition.or_missing, met)


@pytest.mark.parametrize(
    ("frame", "options", "least"),
    [
        (every_type(), {"k": 4, "columns": TYPES}, 0.85),
        (purchases(), {"k": 5}, 0.9),
        (planted(5, blanks=0.1)[0], {}, 0.95),
        (with_remote(6000, 40, size=20)[0], {}, 0.99),
    ],
)
def test_the_rules_do_what_their_figures_say(frame, options, least):
    found = fit(frame, params=QUICK, **options)
    rules, given = found.rules(), np.full(len(frame), found.rules().otherwise)
    listed = [(rule, each.id) for each in rules.clusters for rule in each.rules]
    for rule, cluster in sorted(listed, key=lambda pair: -pair[0].order):
        met = np.all([meeting(condition, frame) for condition in rule.conditions], axis=0)
        members, given[met] = found.labels_ == cluster, cluster
        figures = met[members].mean(), members[met].mean()
        assert (rule.coverage, rule.precision) == pytest.approx(figures, abs=1e-4)
        assert len(rule.conditions) <= 4
    assert rules.fidelity == pytest.approx(np.mean(given == found.labels_), abs=1e-4)
    assert rules.fidelity >= least
    assert all(1 <= len(each.rules) <= 3 for each in rules.clusters)


def test_plain_groups_get_short_rules_with_round_thresholds():
    random = np.random.default_rng(0)
    rich = random.random(600) < 0.4
    income = np.where(
        rich, random.uniform(83_217, 121_000, 600), random.uniform(18_000, 41_733, 600)
    )
    found = fit(
        pd.DataFrame({"income": income.round(2), "spend": (income / 9).round(-2)}),
        k=2,
        use=["income"],
    )
    texts = [rule.text for each in found.rules().clusters for rule in each.rules]
    assert texts == ["income at most 50,000", "income over 50,000"]


def test_one_cluster_needs_no_rule():
    rules = fit(structureless("blob", 100), k=1, params=QUICK).rules()
    assert (rules.fidelity, rules.otherwise, rules.clusters[0].rules) == (1, 0, [])
