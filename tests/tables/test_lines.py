"""Every line of a file is a row, or is named in a warning."""

import bz2
import io
import json
import lzma
import pickle
import sqlite3
import tarfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from peakmix import PeakmixError
from tests.support.data import codes, look, values
from tests.support.planted import planted

TABLE = planted(rows=300, numbers=3, categories=1)[0].round(2)
CSV = TABLE.to_csv(index=False)
CLEAN = values(CSV)


def under_header(*lines):
    return CSV.replace("\n", "\n" + "".join(f"{line}\n" for line in lines), 1)


def written(write):
    write(out := io.BytesIO())
    return out.getvalue()


ARFF = "% made up\n@RELATION t\n" + "".join(f"@attribute x{at} real\n" for at in range(3))
ARFF += "@attribute c0 {'level a','level b','level c'}\n@data\n"
RECORDS = TABLE.to_dict("records")
FORMS = {
    "a rule": under_header("---,---,---,---"),
    "dashes for units": under_header("-,-,-,-"),
    "questions and codes": under_header(
        "How many?,How far?,How long?,Which?", ",".join(['"{""ImportId"":""Q""}"'] * 4)
    ),
    "wide notes": "Site:,North,Week:,Twelve\nBy:,Stores,For:,Sales\n" + CSV,
    "notes with figures": "Rows,300,Run on,2024-01-05\n\n" + CSV,
    "R's row names": TABLE.rename(index="r{}".format).to_csv(sep="\t", index_label=False),
    "R's spaces": TABLE.rename(index=str).to_csv(sep=" ", index_label=False, quoting=2),
    "the index of a subset": TABLE.set_axis(np.arange(300) ** 2).to_csv(),
    "a true average": CSV + "Average," + f"{TABLE.x1.mean():.2f},{TABLE.x2.mean():.2f},\n",
    "aligned": TABLE.to_string(index=False),
    "aligned, with an index": TABLE.to_string(),
    "a JSON array": json.dumps(RECORDS, indent=1),
    "a wrapped array": json.dumps({"count": 300, "result": {"items": RECORDS}}),
    "JSON by columns": TABLE.to_json(),
    "JSON by rows": TABLE.to_json(orient="index"),
    "UTF-16 JSON": json.dumps(RECORDS).encode("utf-16"),
    "bz2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "Feather": written(TABLE.to_feather),
    "Stata": written(lambda out: TABLE.astype({"c0": "category"}).to_stata(out, write_index=False)),
    "ARFF": ARFF + TABLE.to_csv(index=False, header=False, quotechar="'", quoting=2),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_rows_under_the_same_names(form):
    assert values(FORMS[form]) == CLEAN


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_xport])
def test_spss_and_sas(write, tmp_path):
    write(TABLE, tmp_path / "table")
    assert values((tmp_path / "table").read_bytes()) == CLEAN


def tarred(out):
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("table.csv"))


def database():
    (connection := sqlite3.connect(":memory:")).execute("create table t (a)")
    return connection


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (written(lambda out: np.save(out, np.eye(9))), "NumPy"),
        (written(tarred), "tar"),
        (pickle.dumps(RECORDS), "pickle"),
        (database().serialize(), "database"),
        ("\n".join(database().iterdump()), "SQL"),
        ("<rows>\n" + "<row a='1'/>\n" * 9 + "</rows>", "XML"),
        ("- a: 1\n  b: 2\n" * 9, "YAML"),
        ("1 1:0.5 4:2\n-1 2:0.1\n" * 9, "LIBSVM"),
        (ARFF.replace("real", "string") + "a,b,c,'level a'\n", "ARFF"),
        (f"```json\n{json.dumps(RECORDS, indent=1)}\n```", "Line 1 is not valid JSON"),
        (TABLE.to_json(orient="split"), "no list of records"),
    ],
    ids=lambda each: each if len(each) < 20 else "",
)
def test_a_format_that_is_not_read_is_named(data, name):
    with pytest.raises(PeakmixError, match=name):
        values(data)


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize(("opens", "closes"), [(0, 1), (10, 60), (250, 290), (250, None)])
@pytest.mark.parametrize("place", [0, 3])
def test_a_stray_quote_swallows_no_row(delimiter, opens, closes, place):
    frame = TABLE.iloc[:, :3].copy()
    notes = [{opens: '"so good', closes: 'a 12"'}.get(at, "fine") for at in range(300)]
    frame.insert(place, "said", notes)
    rows = [frame.columns, *frame.astype(str).to_numpy()]
    found = values("\n".join(map(delimiter.join, rows)))
    assert (found["said"], found["x1"]) == (notes, CLEAN["x1"])


def test_a_quoted_cell_whose_lines_have_commas_stays_one_cell():
    letters = [f"Dear all,\nred, green\nyours, no. {n % 3}" for n in range(60)]
    frame = pd.DataFrame({"n": np.arange(60) % 7, "letter": letters})
    assert look(frame)[0].rows == look(frame[["letter"]])[0].rows == 60


def test_a_quote_that_may_be_stray_is_pointed_out():
    lines = [f"the parcel number {n} came late" for n in range(90)]
    lines[10], lines[40] = '"never again', 'it was 12"'
    found, _ = look("\n".join(["review", *lines]))
    assert "12 to 42" in found.warnings[0].message


@pytest.mark.parametrize("last", [1, 30])
def test_rows_whose_level_reads_like_a_footer_are_kept(last):
    frame = TABLE.iloc[:, :3].assign(x0=["good", "bad"] * 150)
    frame.loc[300 - last :, "x0"] = "average"
    found, _ = look(frame)
    assert (found.rows, found.warnings) == (300, [])


@pytest.mark.parametrize(
    "first",
    [
        "inf,-Infinity,,,,",
        "refused,refused,,,,",
        "asked,too late,,level b,,",
        "asked,too late,,,P-7000,",
        "asked,,,,,2021-02-30",
    ],
)
def test_a_first_row_with_words_for_numbers_is_no_line_of_units(first):
    frame = TABLE.assign(id=TABLE.index.map("P-{}".format), day=["2021-03-04", "2021-05-06"] * 150)
    frame = frame.astype(str)
    frame.loc[20, "x0"] = "refused"
    header, body = frame.to_csv(index=False).split("\n", 1)
    assert look(f"{header}\n{first}\n{body}")[0].rows == 301
    assert look(f"{header}\nm2,kg,1/s,,,date\n{body}")[0].rows == 300


@pytest.mark.parametrize(
    "text",
    [
        "The parcel {} came late, and wet.",
        "my card {} was charged two times",
        "第{}个包裹很久才送到我家门口",
    ],
)
def test_the_first_of_a_list_of_texts_is_a_text_and_a_header_is_not(text):
    lines = [text.format(n) for n in range(40)]
    for header in ([], ["review"], ["What did you think of the service?"]):
        found, _ = look("\n".join(header + lines))
        assert (found.rows, [column.type for column in found.columns]) == (40, ["text"])


def test_a_header_of_two_lines_names_the_columns_from_both():
    body = TABLE.to_csv(index=False, header=False)
    found, columns = look("Sales,,Costs,Kind\nQ1,Q2,Q1,\n" + body)
    assert (found.rows, list(columns)) == (300, ["Sales - Q1", "Sales - Q2", "Costs - Q1", "Kind"])


@pytest.mark.parametrize("other", ["non-{}", "no {}", ""])
def test_names_may_be_levels_and_a_row_may_equal_the_header(other):
    random, names = np.random.default_rng(0), ["smoker", "driver", "owner"]
    frame = pd.DataFrame({n: random.choice([n, other.format(n)], 200, p=[0.7, 0.3]) for n in names})
    found, columns = look(frame)
    assert (found.rows, list(columns)) == ((frame != "").any(axis=1).sum(), names)


def test_objects_are_flattened_in_json_and_in_parquet():
    nested = [{"use": {"x": {"a": r["x0"]}, "b": r["x1"]}, "c": r["c0"]} for r in RECORDS]
    flat = {"use.x.a": CLEAN["x0"], "use.b": CLEAN["x1"], "c": CLEAN["c0"]}
    assert values(json.dumps(nested)) == values(pd.DataFrame(nested).to_parquet()) == flat


def test_a_guessed_encoding_shows_its_letters():
    data = TABLE.assign(c0=["Омск", "Уфа"] * 150).to_csv(index=False).encode("cp1251")
    guessed, told = look(data)[0], look(data, table={"encoding": "cp1251"})[0]
    assert (guessed.encoding_sample, codes(guessed.warnings)) == ("Îìñê, Óôà", ["encoding_assumed"])
    assert (told.encoding_sample, told.warnings) == ("Омск, Уфа", [])
    assert look(CSV)[0].encoding_sample is None
