"""One table, saved in every way that people save tables."""

import csv
import gzip
import io
import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peakmix import PeakmixWarning
from tests.support.data import QUICK, codes, fit, look, values
from tests.support.media import zipped
from tests.support.planted import planted

TABLE = planted(rows=90, numbers=2, categories=1)[0].round(2)
TABLE["income"] = (TABLE["x0"].abs() * 1234.5 + 800).round(2)
TABLE["town"] = ["Zürich" if value > 0 else "Málaga, Spain" for value in TABLE["x1"]]
TABLE.loc[[3, 40], "x1"] = None
TABLE.loc[[5], "c0"] = None


def text(frame=TABLE, **options):
    return frame.to_csv(index=False, **options)


def spelt(column, spell, **options):
    return text(TABLE.assign(**{column: TABLE[column].map(spell, na_action="ignore")}), **options)


def binary(write):
    write(out := io.BytesIO())
    return out.getvalue()


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def alternating(column, change):
    return text(
        TABLE.assign(
            **{column: [change(v) if at % 3 == 0 else v for at, v in enumerate(TABLE[column])]}
        )
    )


FORMS = {
    "semicolons and decimal commas": lambda: text(sep=";", decimal=","),
    "quoted decimal commas": lambda: text(decimal=","),
    "tabs": lambda: text(sep="\t"),
    "pipes": lambda: text(sep="|"),
    "spaces around cells": lambda: text(sep="|").replace("|", " | "),
    "quotes after a space": lambda: text(sep="|", quoting=csv.QUOTE_NONNUMERIC).replace("|", ", "),
    "sep line": lambda: "sep=;\n" + text(sep=";"),
    "BOM": lambda: text().encode("utf-8-sig"),
    "UTF-16": lambda: text(sep="\t").encode("utf-16"),
    "Windows-1252": lambda: text().encode("cp1252"),
    "CRLF": lambda: text(lineterminator="\r\n"),
    "CR": lambda: text(lineterminator="\r"),
    "title": lambda: "Applicants, spring\nExported by the branch\n\n" + text(),
    "padded title": lambda: "Applicants,,,,\n,,,,\n" + text(),
    "footer": lambda: text() + "\nTotal,,,123456.5,\nSource: the branch ledger\n",
    "units row": lambda: text().replace("\n", "\n(cm),(kg),,EUR,\n", 1),
    "full-width digits": lambda: text().replace("5", "５", 3),
    "blank rows": lambda: text().replace("\n", "\n\n", 4) + ",,,,\n,,,,\n",
    "empty trailing columns": lambda: text().replace("\n", ",,\n"),
    "trailing delimiter on data rows": lambda: text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "no header": lambda: text(header=False),
    "duplicate and blank names": lambda: text(header=["x", "x", "", "x", "town"]),
    "quoted newlines": lambda: text(
        TABLE.assign(notes=[f"called back on day {n}\nand all was well" for n in range(90)])
    ),
    "thousands": lambda: spelt("income", "{:,.2f}".format),
    "dollars": lambda: spelt("income", "${:,.2f}".format),
    "euros": lambda: spelt(
        "income", lambda value: european(value) + "\u00a0€", sep=";", decimal=","
    ),
    "percent": lambda: spelt("x0", "{}%".format),
    "parentheses": lambda: spelt("x0", lambda value: f"({-value})" if value < 0 else value),
    **{
        f"missing as {mark}": lambda mark=mark: text(na_rep=mark)
        for mark in ("NA", "?", "null", "#N/A", "-", "None")
    },
    "letter case": lambda: alternating("town", str.upper),
    "Unicode form": lambda: alternating(
        "town", lambda value: unicodedata.normalize("NFD", value) + " "
    ),
    "gzip": lambda: gzip.compress(text().encode()),
    "zip": lambda: zipped({"export/table.csv": text()}),
    "xlsx": lambda: binary(
        lambda out: TABLE.to_excel(out, index=False, startrow=2, engine="xlsxwriter")
    ),
    "Parquet": lambda: binary(TABLE.to_parquet),
    "JSON Lines": lambda: TABLE.to_json(orient="records", lines=True),
}


@pytest.fixture(scope="module")
def clean():
    return fit(text(), params=QUICK)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_partition(clean, form):
    found = fit(FORMS[form](), params=QUICK)
    assert clean.n_clusters_ > 1
    assert found.labels_.tolist() == clean.labels_.tolist()
    assert found.model_.stored.percentiles == pytest.approx(
        clean.model_.stored.percentiles, abs=1e-4
    )


WORDS = st.sampled_from(["red", "dark, green", 'a "b"', "two\nlines", "é", "x;y", "p|q"])
NUMBERS = st.none() | st.integers(-(10**7), 10**7).map(lambda cents: cents / 100)


@given(
    rows=st.lists(st.tuples(NUMBERS, WORDS, NUMBERS), min_size=8, max_size=30),
    delimiter=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_random_tables_come_back_as_written(rows, delimiter, decimal, ending, encoding, quoting):
    rows = [(1.5, "red", -2.25), (2.5, "é", 3.5), *rows]
    frame = pd.DataFrame(rows, columns=["first", "word", "last"])
    written = text(
        frame,
        sep=delimiter,
        decimal=decimal,
        lineterminator=ending,
        quoting=quoting,
        float_format="%.2f",
    )
    expected = dict(zip(frame, map(list, zip(*rows, strict=True)), strict=True))
    assert values(written.encode(encoding)) == expected


def test_a_ragged_row_and_a_footer_are_reported_by_line():
    lines = text().splitlines()
    lines[1] = '1,2,"level\na",3,Bern'
    lines[10] += ",surplus"
    lines[20] = "1,2,level a"
    found, _ = look("\n".join([*lines, "Printed on the first of May"]))
    messages = [warning.message for warning in found.warnings]
    assert found.rows == 89
    assert codes(found.warnings) == ["footer_skipped", "ragged_rows", "ragged_rows"]
    assert ["line 93" in messages[0], "line 12" in messages[1], "line 22" in messages[2]] == [
        True
    ] * 3


def test_a_row_with_too_many_cells_keeps_its_line_among_the_labels(clean, tmp_path):
    lines = text().splitlines()
    for at in (1, 3, 90):
        lines[at] += ",surplus"
    (path := tmp_path / "ragged.csv").write_text("\n".join(lines))
    with pytest.warns(PeakmixWarning, match="line 2, 4, 91|3 of the 90"):
        labels = clean.model_.label(path).to_pydict()
    assert labels["row"] == list(range(1, 91))
    expected = [None if at in (0, 2, 89) else each for at, each in enumerate(clean.labels_)]
    assert labels["cluster"] == expected
    assert [bool(error) for error in labels["error"]] == [each is None for each in expected]
    with pytest.raises(ValueError, match=r"Row 1: .* more cells"):
        clean.predict(path)


def test_table_options_override_what_is_found():
    data = "1#2\n名前#値\nあ#1,5\nい#2,5\nあ#3,5\n".encode("shift_jis")
    table = {"delimiter": "#", "header_row": 2, "encoding": "shift_jis", "decimal": ","}
    assert values(data, table=table) == {"名前": ["あ", "い", "あ"], "値": [1.5, 2.5, 3.5]}


def test_the_largest_sheet_is_read_unless_another_is_named():
    with pd.ExcelWriter(out := io.BytesIO(), engine="xlsxwriter") as book:
        pd.DataFrame({"tiny": [1.25e-12, 2.5e-12]}).to_excel(book, sheet_name="About", index=False)
        TABLE.to_excel(book, sheet_name="Data", index=False)
    found, _ = look(out.getvalue())
    assert (found.conventions.sheet, codes(found.warnings)) == ("Data", ["sheet_chosen"])
    assert values(out.getvalue(), table={"sheet": "About"}) == {"tiny": [1.25e-12, 2.5e-12]}


def test_a_far_off_cell_is_refused_before_it_fills_memory():
    with pd.ExcelWriter(out := io.BytesIO(), engine="xlsxwriter") as book:
        TABLE.to_excel(book, sheet_name="Data", index=False)
        book.sheets["Data"].write("ZZ1000000", 1)
    with pytest.raises(ValueError, match="column ZZ and row 1000000"):
        look(out.getvalue())


@pytest.mark.parametrize(
    ("data", "names"),
    [
        ("country,2019,2020\nPeru,3.5,4\nChad,1.5,7\nLaos,2,9", ["country", "2019", "2020"]),
        ("red,small\nblue,large\nred,large\nblue,small", ["column_1", "column_2"]),
        ("0,1,2\n5.5,3,1\n2.5,7,1\n3.5,1,2", ["0", "1", "2"]),
        ("price\n1,5\n2,25\n3\n4,5", ["price"]),
        ("1.5  2.5 3\n 2.5 10.5 4\n3.5  1.5 5", ["column_1", "column_2", "column_3"]),
        ("town\nNew York\nSan Jose\nNew York\nLas Vegas", ["town"]),
    ],
)
def test_headers_that_are_easy_to_get_wrong(data, names):
    assert list(look(data)[1]) == names


def test_changes_late_in_a_file_of_many_blocks():
    rows = [f"{n % 97},{n % 5},plain" for n in range(700_000)]
    rows[-2:] = ["1.5,2,caf\u00e9", '3,4, "a, b"']
    rows[400_000:] = [f"7,w{n % 9},plain" for n in range(299_998)] + rows[-2:]
    found = values("\n".join(["a,b,c", *rows]).encode("cp1252"))
    assert (len(found["a"]), found["a"][-2:], found["c"][-2:]) == (
        700_000,
        [1.5, 3],
        ["caf\u00e9", "a, b"],
    )
    assert found["b"][3] == "3"
