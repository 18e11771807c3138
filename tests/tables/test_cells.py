"""Cells that are more than a plain number or a word, and numbers that are less."""

import multiprocessing
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from tests.support.data import clusters_of, codes, fit, look, records, values

RANDOM = np.random.default_rng(0)
N = RANDOM.integers(1, 60, 200).tolist()


def table(cells, name="it"):
    return pd.DataFrame({name: cells, "other": np.arange(len(cells)) % 7})


def read(cells, name="it", **given):
    data, options = table(cells, name), {"columns": {name: given}} if given else {}
    return look(data, **options)[1][name].type, values(data, **options).get(name)


@pytest.mark.parametrize(
    ("spell", "value", "kind"),
    [
        (lambda n: f"{n}.5 kg", lambda n: n + 0.5, "quantity"),
        (lambda n: f"{n},5km", lambda n: n + 0.5, "quantity"),
        (
            lambda n: f"{n} kg" if n > 5 else f"{n}00 g",
            lambda n: n if n > 5 else n / 10,
            "quantity",
        ),
        (lambda n: f"{n} year{'s' * (n > 1)}", float, "quantity"),
        (lambda n: f"{n} mg/dL", float, "quantity"),
        (lambda n: f"{n}°C", float, "quantity"),
        (lambda n: f"€{n}.5{'KM'[n % 2]}", lambda n: (n + 0.5) * 1000 ** (1 + n % 2), "quantity"),
        (
            lambda n: "<5" if n < 5 else "50+" if n > 50 else n,
            lambda n: min(max(n, 5), 50),
            "quantity",
        ),
        (lambda n: f" $ {n}.00 " if n > 20 else " $ -   ", lambda n: n * (n > 20), "numeric"),
        (lambda n: f"{n}:30:00", lambda n: n * 3600 + 1800, "duration"),
        (lambda n: f"00:{n:02}:05", lambda n: n * 60 + 5, "duration"),
        (lambda n: f"{n}:05", lambda n: n * 60 + 5, "duration"),
        (
            lambda n: f"{n}m" if n % 2 else f"1h {n}m",
            lambda n: n * 60 + 3600 * (1 - n % 2),
            "duration",
        ),
        (lambda n: f"PT{n}M3S", lambda n: n * 60 + 3, "duration"),
        (lambda n: str(pd.Timedelta(hours=n)), lambda n: n * 3600, "duration"),
    ],
)
def test_dressed_numbers_are_read_with_or_without_being_told(spell, value, kind):
    cells, expected = list(map(spell, N)), pytest.approx(list(map(value, N)))
    assert read(cells) == read(cells, type="numeric") == (kind, expected)


@pytest.mark.parametrize(
    ("cells", "name", "kind"),
    [
        ([f"{n % 24:02}:{n:02}:00" for n in N], "it", "datetime"),
        ([f"{n % 9:02}:{n:02}:00" for n in N], "time_spent", "duration"),
        ([f"{n % 9}{'ABCDEF'[n % 6]}" for n in N], "seat", "categorical"),
        ([f"{n} {['High', 'Mill', 'Park'][n % 3]} Road" for n in N], "it", "categorical"),
        ([20240100 + n % 28 + 1 for n in N], "it", "datetime"),
        ([202400 + n % 12 + 1 for n in N], "it", "datetime"),
        ([45_000 + n for n in N], "order_date", "datetime"),
        ([45_000 + n for n in N], "sales_to_date", "numeric"),
        ([1_700_000_000 + 9999 * n for n in N], "created_at", "datetime"),
        ([199_000 + 100 * n for n in N], "it", "numeric"),
        (RANDOM.lognormal(17.3, 0.3, 200).astype(int), "it", "numeric"),
        (RANDOM.integers(10**7, 10**8, 200), "revenue", "numeric"),
        (RANDOM.integers(10**7, 10**8, 200), "it", "identifier"),
        (RANDOM.integers(1, 900, 200), "orders_num", "numeric"),
        (RANDOM.integers(1, 900, 200), "order_num", "identifier"),
        (
            [f"I shop {['every day', 'once a week', 'very seldom'][n % 3]}." for n in N],
            "it",
            "categorical",
        ),
        (
            [f"{['とても', '少し'][n % 2]}良い商品でした{at}" for at, n in enumerate(N)],
            "it",
            "text",
        ),
        (
            [f"{['Leeds', 'Bath', 'Hull', 'York'][n % 4]}, {['UK', 'GB'][n % 2]}" for n in N],
            "it",
            "categorical",
        ),
        ([f"{n // 10},{n % 10}" for n in N], "it", "numeric"),
        ([f"{1 + n % 4},5" if n % 3 else 1 + n % 5 for n in N], "it", "numeric"),
    ],
)
def test_what_only_looks_like_another_type(cells, name, kind):
    assert look(table(cells, name))[1][name].type == kind


@pytest.mark.parametrize(
    "levels",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        ["very dissatisfied", "somewhat dissatisfied", "neutral", "very satisfied"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["poor", "fair", "good", "very good", "excellent"],
    ],
)
def test_the_words_of_a_scale_are_in_their_natural_order(levels):
    column = look(table(RANDOM.choice([*levels, "Don't know"], 200)))[1]["it"]
    assert (column.type, column.levels, column.missing > 0) == ("ordinal", levels, True)


def test_a_word_of_the_scale_that_the_fit_never_saw_is_scored_as_its_neighbour():
    model = fit(table(RANDOM.choice(["disagree", "neutral", "agree"], 200))).model_
    beyond, nearest = model.assign([{"it": it, "other": 1} for it in ("strongly agree", "agree")])
    assert beyond == nearest


@pytest.mark.parametrize(
    "spell",
    [
        lambda picks: ", ".join(f"item {n}" for n in picks),
        lambda picks: ";".join(f"item {n}, boxed" for n in RANDOM.permutation(picks)),
        lambda picks: ",".join(map(str, picks)),
        lambda picks: str([f"item {n}" for n in picks]),
    ],
)
def test_sets_of_choices_are_clustered_by_what_they_hold(spell):
    truth = RANDOM.choice(3, 400)
    ticks = RANDOM.random((400, 12)) < np.where(np.arange(12) // 4 == truth[:, None], 0.75, 0.03)
    frame = pd.DataFrame({"uses": [spell(np.flatnonzero(row) + 1) for row in ticks]})
    frame, truth = frame[ticks.any(axis=1)], truth[ticks.any(axis=1)]
    found = fit(frame)
    assert (found.model_.table.columns[0].type, ari(truth, found.labels_) > 0.9) == (
        "choices",
        True,
    )
    assert clusters_of(found.model_.assign(records(frame))).tolist() == found.labels_.tolist()
    assert codes(found.model_.assign([{"uses": "77"}])[0]["warnings"]) == ["unseen_category"]


@pytest.mark.parametrize(
    "spell", [lambda row: str(row.tolist()), str, lambda row: str(tuple(row.tolist()))]
)
def test_a_vector_may_be_written_as_text(spell):
    truth = np.arange(90) % 3
    vectors = (np.eye(3, 20)[truth] * 9 + RANDOM.normal(size=(90, 20))).round(3)
    found = fit(pd.DataFrame({"embedding": list(map(spell, vectors))}))
    assert (found.model_.table.columns[0].width, ari(truth, found.labels_)) == (20, 1)


@pytest.mark.parametrize(
    ("spell", "slip", "separator"),
    [("{},250", "49,30", ","), ("{},250.5", "49,3", ","), ("{}.125", "1.234.5", ",")],
)
def test_one_slip_does_not_change_a_columns_mark(spell, slip, separator):
    cells = [spell.format(n) for n in N]
    clean = values(table(cells))["it"]
    cells[7], clean[7] = slip, None
    assert values(table(cells))["it"] == clean
    assert "row 8" in look(table(cells))[0].warnings[0].message


@pytest.mark.parametrize(
    ("scale", "odd", "is_code"),
    [
        (1, [-999], True),
        (1000, [-200], True),
        (1, [9999, -999], True),
        (0.1, [98, 99], True),
        (0.5, [-999.9], True),
        (1, [99], False),
        (900, [99_999], False),
        (1, [500], False),
        (1, [-1], False),
    ],
)
def test_a_far_code_is_missing_and_a_cap_is_not(scale, odd, is_code):
    cells = [odd[at % len(odd)] if at % 9 == 0 else round(n * scale, 2) for at, n in enumerate(N)]
    found, columns = look(table(cells))
    assert (columns["it"].missing, codes(found.warnings)) == (
        23 * is_code,
        ["missing_code"] * is_code,
    )
    assert read(cells, missing=[])[1] == cells


def test_a_zero_far_below_the_rest_is_a_zero():
    cells = [0 if at % 9 == 0 else 5000 + n for at, n in enumerate(N)]
    assert read(cells)[1] == cells


def test_text_that_is_left_out_is_named_with_its_option():
    found, _ = look(table([f"the printer on floor {n} is out of paper" for n in range(200)]))
    assert '{"columns": {"it": {"type": "text"}}}' in found.warnings[0].message


PIECES = [
    "1",
    "12",
    "0",
    " ",
    "  ",
    ",",
    ".",
    ":",
    "-",
    "/",
    "a",
    "word ",
    "e",
    "[",
    "]",
    "$",
    "h",
    "kg",
]
PIECES += ['"', "\n", ";", "\t", "T", "%", "(", "jan", "<", "+", "語", "{", "% ", "--"]


def fuzz(seed):
    """Long runs of a few pieces are what makes a pattern backtrack."""
    random = np.random.default_rng(seed)
    for _ in range(60):

        def cell():
            run = "".join(random.choice(PIECES, random.integers(1, 4)))
            return (
                "".join(random.choice(PIECES, 2))
                + run * random.choice([1, 3, 20, 45, 20_000])
                + random.choice(PIECES)
            )

        frame = pd.DataFrame([[cell() for _ in range(2)] for _ in range(6)]).iloc[
            :, : random.integers(1, 3)
        ]
        for data in (frame, "\n".join(frame[0]).encode()):
            with suppress(PeakmixError):
                look(data)


def test_no_input_hangs_or_breaks_the_readers():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map_async(fuzz, range(3)).get(timeout=240) == [None] * 3
