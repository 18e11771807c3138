"""`start_from`: the same people keep their cluster, and real changes are followed."""

import numpy as np
import pandas as pd
import pytest

from peakmix import PeakmixError
from tests.support.data import QUICK, codes, fit
from tests.support.planted import blobs, planted, purchases

FRAME, TRUTH = planted(5, rows=2000)
FIRST = np.arange(2000) < 1000


def id_of_each_group(labels, truth):
    """Fails unless nearly all of a group share an id."""
    table = pd.crosstab(truth, labels, normalize="index")
    assert table.max(axis=1).min() > 0.95
    return table.idxmax(axis=1).to_dict()


@pytest.fixture(scope="module")
def first():
    """A fit of the first four groups."""
    rows = FIRST & (TRUTH < 4)
    found = fit(FRAME[rows], params=QUICK)
    found.ids = id_of_each_group(found.labels_, TRUTH[rows])
    return found


def refit(first, rows, change=lambda frame: frame, **options):
    found = fit(change(FRAME[rows]), start_from=first.model_, **options)
    return found, id_of_each_group(found.labels_, TRUTH[rows])


@pytest.mark.parametrize("k", [None, 6])
def test_a_continuum_keeps_its_slices(k):
    old, later = fit(purchases(1500), k=k), purchases(1500, seed=1)
    new = fit(later, start_from=old.model_)
    kept = (new.labels_ == old.predict(later)).mean()
    assert kept >= 0.93
    assert new.clusters_.comparison.kept == pytest.approx(kept, abs=0.01)
    assert new.clusters_.names == old.clusters_.names


def test_ids_hold_when_the_sizes_swap(first):
    largest = next(group for group, number in first.ids.items() if number == 0)
    thinned = (largest != TRUTH) | (np.arange(2000) % 6 == 0)
    found, ids = refit(first, ~FIRST & (TRUTH < 4) & thinned)
    assert (ids, codes(found.warnings_)) == (first.ids, [])


@pytest.mark.parametrize("shift", [1.5, 4])
def test_a_shift_is_followed(first, shift):
    rows = ~FIRST & (TRUTH < 4)

    def moved(frame):
        return frame.assign(**{name: frame[name] + shift for name in ("x0", "x1", "x2")})

    found, ids = refit(first, rows, moved)
    assert ids == first.ids
    assert np.mean([each["outlier"] for each in found.model_.assign(moved(FRAME[rows]))]) < 0.05


def test_a_new_group_gets_a_new_id(first):
    found, ids = refit(first, ~FIRST)
    assert ids == first.ids | {4: 4}
    assert [each.id for each in found.clusters_.comparison.appeared] == [4]
    assert codes(found.warnings_) == ["cluster_appeared"]


def test_a_group_that_has_gone_is_reported_and_its_id_is_not_used_again(first):
    gone = next(group for group, number in first.ids.items() if number == 3)
    found, ids = refit(first, ~FIRST & (TRUTH < 4) & (gone != TRUTH))
    assert ids == {group: number for group, number in first.ids.items() if group != gone}
    assert [each.name for each in found.clusters_.comparison.gone] == [first.clusters_.names[3]]
    assert codes(found.warnings_) == ["cluster_gone"]
    assert refit(found, FIRST & (gone != TRUTH))[1] == ids | {4: 4}


def test_ids_with_a_gap_are_the_same_in_every_answer(first):
    rows = ~FIRST & (next(g for g, number in first.ids.items() if number == 1) != TRUTH)
    found, _ = refit(first, rows)
    answers = pd.DataFrame(found.model_.assign(FRAME[rows], explain=True))
    labels = found.model_.label(FRAME[rows]).to_pandas()
    assert list(found.clusters_.names) == [0, 2, 3, 4]
    assert (answers.cluster == found.labels_).all()
    assert (
        labels[["cluster", "name"]].astype(str) == answers[["cluster", "name"]].astype(str)
    ).all(axis=None)
    assert (answers.runner_up.map(found.clusters_.names) == answers.runner_up_name).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame[frame.columns[::-1]],
        lambda frame: frame.assign(extra=np.arange(len(frame)) % 7),
        lambda frame: frame.assign(c0=frame.c0.replace("level a", "another")),
        lambda frame: frame.rename(columns=str.upper),
    ],
)
def test_ids_hold_when_the_columns_change(first, change):
    assert refit(first, ~FIRST & (TRUTH < 4), change)[1] == first.ids


def test_a_column_that_has_gone_must_be_given_up_by_name(first):
    rows, without = ~FIRST & (TRUTH < 4), lambda frame: frame.drop(columns="x3")
    with pytest.raises(PeakmixError, match=r"'x3'.*`ignore`"):
        refit(first, rows, without)
    assert refit(first, rows, without, ignore=["x3"])[1] == first.ids


def test_another_k_keeps_the_clusters_that_it_does_not_touch(first):
    rows = ~FIRST & (TRUTH < 4)
    found = fit(FRAME[rows], start_from=first.model_, k=5)
    assert list(found.clusters_.names) == [0, 1, 2, 3, 4]
    assert (found.labels_ == first.predict(FRAME[rows])).mean() > 0.85


def test_options_and_column_types_are_inherited():
    frame, truth = blobs(3, 400)
    frame = frame.assign(store=truth * 100 + 7, note=np.arange(400) % 3, won=truth % 2)
    given = {"ignore": ["note"], "outcome": "won", "columns": {"store": {"type": "categorical"}}}
    old = fit(frame[:200], min_share=0.1, params=QUICK, **given)
    new = fit(frame[200:], start_from=old.model_).model_
    assert (new.options.ignore, new.options.outcome, new.options.min_share) == (
        ["note"],
        "won",
        0.1,
    )
    assert [c.type for c in new.table.columns] == [c.type for c in old.model_.table.columns]


def test_any_two_models_can_be_compared(first):
    rows = FRAME[FIRST & (TRUTH < 4)]
    found = fit(rows, k=3, params=QUICK).model_.compare(first.model_, rows)
    assert (len(found.gone), found.appeared, found.rows) == (1, [], len(rows))
    assert [move.old for move in found.moves if move.share > 0.95] == [0, 1, 2, 3]
