"""What kind of column is it, and what do its cells mean?"""

import numpy as np
import pandas as pd
import pytest

from peakmix import PeakmixError
from tests.support.data import codes, look, values

ROWS = 200
RANDOM = np.random.default_rng(0)


def table(cells, sep=",", name="it"):
    return pd.DataFrame({name: cells, "other": np.arange(len(cells)) % 7}).to_csv(
        index=False, sep=sep
    )


@pytest.mark.parametrize(
    ("cells", "kind", "used", "reason"),
    [
        (RANDOM.permutation(ROWS) + 1000, "identifier", False, "identifier"),
        (RANDOM.integers(10**9, 10**10, ROWS), "identifier", False, "identifier"),
        ([f"Surname{n}, Given" for n in range(ROWS)], "identifier", False, "different values"),
        (
            RANDOM.choice(np.arange(20_000, 190_000), ROWS, replace=False),
            "numeric",
            True,
            "numbers",
        ),
        (RANDOM.choice(["01234", "02134", "10115"], ROWS), "categorical", True, "codes"),
        (
            [f"{n:05}" for n in RANDOM.exponential(150, ROWS).astype(int)],
            "numeric",
            True,
            "numbers",
        ),
        (RANDOM.choice(["0", "1", "2", "3+"], ROWS), "categorical", True, "categories"),
        (["x", ""] * 100, "categorical", True, "categories"),
        (["same"] * ROWS, "categorical", False, "constant"),
        ([""] * ROWS, "categorical", False, "empty"),
        (
            [f"she rang about loan {n} and was told to wait" for n in range(ROWS)],
            "text",
            False,
            "free text",
        ),
        (pd.date_range("2020-01-01", periods=ROWS), "datetime", False, "dates"),
    ],
)
def test_columns_are_recognised_with_a_reason(cells, kind, used, reason):
    column = look(table(cells))[1]["it"]
    assert (column.type, column.used) == (kind, used)
    assert reason in column.reason


def test_a_name_hints_at_an_identifier_only_when_it_names_one():
    cells = RANDOM.choice(np.arange(20_000, 190_000), ROWS, replace=False)
    kinds = [
        look(table(cells, name=name))[1][name].type
        for name in ("CustomerID", "account no", "account_balance")
    ]
    assert kinds == ["identifier", "identifier", "numeric"]


def test_stray_words_are_missing_and_their_rows_are_named():
    cells = [str(n % 50) for n in range(ROWS)]
    cells[4], cells[9] = "Refused", "see note"
    found, columns = look(table(cells))
    assert (columns["it"].type, columns["it"].missing) == ("numeric", 2)
    assert columns["it"].missing_codes == ["refused", "see note"]
    assert "row 5, 10" in found.warnings[0].message


@pytest.mark.parametrize(
    ("cells", "levels", "missing"),
    [
        (["NA", "ZA", "BW", ""], ["BW", "NA", "ZA"], 5),
        (["NA", "ZA", "BW", "BW"], ["BW", "NA", "ZA"], 0),
        (["None", "Basic", "Full", ""], ["Basic", "Full", "None"], 5),
        (["None", "Basic", "Full", "Full"], ["Full", "Basic", "None"], 0),
        (["NA", "male", "female", "male"], ["male", "female"], 5),
        (["+", "-", "-", "?"], ["-", "+"], 5),
    ],
)
def test_a_category_spelt_like_missing_stays_apart_from_blanks(cells, levels, missing):
    column = look(table(cells * 5))[1]["it"]
    assert (column.levels, column.missing) == (levels, missing)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "12,345,678"], [1234, 12_345_678]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "2.345.678"], [1234, 2_345_678]),
        (["1.020", "1.005"], [1.02, 1.005]),
        (["1 234,5", "−2,5"], [1234.5, -2.5]),
        (["CHF 1'234.50", "-$3"], [1234.5, -3]),
        (["1,23,456", "1e-3"], [123_456, 0.001]),
        (["1,5E+3", "12 %"], [1500, 12]),
    ],
)
def test_the_whole_column_settles_how_numbers_are_read(cells, expected):
    assert values(table(cells, "\t"))["it"] == expected


def test_an_ambiguous_number_stops_a_fit_and_names_the_option():
    data = table(["1,234", "2,500", "950"], "\t")
    with pytest.raises(PeakmixError, match=r"'1,234'.*table\.decimal"):
        values(data)
    assert codes(look(data)[0].warnings) == ["ambiguous_number"]
    assert values(data, table={"decimal": "."})["it"] == [1234, 2500, 950]
    assert values("a\tb\n1,234\t0,5\n2,500\t1,25")["a"] == [1.234, 2.5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["03/04/2020", "25/04/2020"], "2020-04-03"),
        (["03/04/2020", "04/25/2020"], "2020-03-04"),
        (["03.04.2020", "05.06.2020"], "2020-04-03"),
        (["3 Apr 2020", "April 5th, 2020"], "2020-04-03"),
        (["03-Apr-20", "2020/04/05"], "2020-04-03"),
        (["2020-04-03T12:30:00+02:00", "2020-04-05 01:00"], "2020-04-03T10:30:00"),
        (["6:05 PM", "07:00:00"], "18:05:00"),
    ],
)
def test_dates_are_features_when_asked_for(cells, expected):
    assert values(table(cells), columns={"it": {"type": "datetime"}})["it"][0] == expected


def test_an_ambiguous_date_stops_a_fit_only_if_it_is_used():
    data, used = table(["03/04/2020", "05/06/2020"]), {"it": {"type": "datetime"}}
    assert codes(look(data)[0].warnings)[-1] == "ambiguous_date"
    assert list(values(data)) == ["other"]
    with pytest.raises(PeakmixError, match=r"table\.day_first"):
        values(data, columns=used)
    assert values(data, columns=used, table={"day_first": False})["it"][0] == "2020-03-04"


def test_missing_codes_and_ordinal_levels():
    data = "a;b\n-200,0;low\n1,5;HIGH\n-200;unknown\n2,5;high"
    columns = {"a": {"missing": [-200]}, "b": {"levels": ["low", "high"], "missing": ["unknown"]}}
    assert values(data, columns=columns) == {
        "a": [None, 1.5, None, 2.5],
        "b": ["low", "high", None, "high"],
    }
    with pytest.raises(PeakmixError, match="'unknown'"):
        values(data, columns={"b": {"levels": ["low", "high"]}})


def test_json_lines_may_mix_types_and_omit_keys():
    data = '{"a": 1, "b": true}\n{"a": "2.5"}\n\n{"a": NaN, "b": false, "c": 1}'
    assert values(data) == {"a": [1, 2.5, None], "b": ["true", None, "false"]}


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (b"\n \n", "empty_file", "no rows"),
        (b"a,b\n", "empty_file", "no rows"),
        (RANDOM.bytes(4000), "unreadable_file", "binary"),
        (b"PAR1 and no more", "unreadable_file", "Parquet"),
        (b"PK\x03\x04 and no more", "unreadable_file", "zip"),
        (b"\x1f\x8b and no more", "unreadable_file", "packed"),
        (b"<!DOCTYPE html><p>Sign in", "unreadable_file", "web page"),
        (b'{"a": 1}\n{"a": ', "unreadable_file", "Line 2"),
        (b'// export\n{"a": 1, "b": 2}\n', "unreadable_file", "Line 1"),
        (b'a,b\n1,x\n2,"y\nand so on\n', "unreadable_file", "Line 3"),
        ("name\n" + "\n".join(f"P{n}" for n in range(30)), "no_usable_columns", "identifier"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(data, code, words):
    with pytest.raises(PeakmixError, match=words) as caught:
        values(data)
    assert caught.value.code == code
