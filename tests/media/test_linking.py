"""Which files of a zip belong to which record."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from peakmix import PeakmixError
from tests.support import media
from tests.support.data import QUICK, as_bytes, codes, fit, look, on_file

RANDOM = np.random.default_rng(0)
KINDS = np.arange(24) % 3
PICTURES = [media.encoded(media.drawing(kind, RANDOM, 24), "JPEG") for kind in KINDS]


def zip_of(names, table):
    return media.zipped(dict(zip(names, PICTURES, strict=True)) | {"t.csv": as_bytes(table)})


def fitted(data):
    return fit(data, features="raw", params=QUICK, k=3)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("img/{:03}.jpg", "{}"),
        ("a/b/P{}.jfif", "p{}"),
        ("shots/x{}", "shots/x{}"),
        ("x{}.dat", "x{}.dat"),
        ("item{}/front.jpg", "item{}"),
        ("s{}_1.jpg", "s{}"),
    ],
)
def test_a_table_finds_its_files_whatever_they_are_called(name, key):
    table = pd.DataFrame({"age": np.arange(24) % 7, "ref": list(map(key.format, range(24)))})
    found = fitted(data := zip_of(map(name.format, range(24)), table[::-1]))
    assert (ari(KINDS[::-1], found.labels_), found.warnings_) == (1, [])
    assert on_file(data, found.predict).tolist() == found.labels_.tolist()


def test_files_that_no_row_names_are_reported_and_a_measure_is_no_key():
    names = [f"{number}.jpg" for number in range(24)]
    found, columns = look(zip_of(names, pd.DataFrame({"age": np.arange(40) % 20})))
    assert (list(columns), codes(found.warnings)) == (["age"], ["unused_files"])
    (warning,) = look(zip_of(names, pd.DataFrame({"photo": names[:-1]})))[0].warnings
    assert "not used: '23.jpg'." in warning.message


@pytest.mark.parametrize("join", ["; ".join, "|".join, ",".join, json.dumps, str])
def test_a_records_files_are_pooled_in_any_order(join):
    names = [f"{number}.jpg" for number in range(24)]
    own = [[names[(at + 3 * step) % 24] for step in range(1 + at % 4)] for at in range(24)]
    own[3].append("absent.jpg")
    found = fitted(zip_of(names, pd.DataFrame({"photos": list(map(join, own))})))
    assert (ari(KINDS, found.labels_), codes(found.warnings_)) == (1, ["unusable_files"])
    a, b, c = (media.data_uri(PICTURES[at], "image/jpeg") for at in (0, 3, 1))
    cells = [[a, b], [b, a], join([a, b]), a, [a, c], [a, "data:image/png;base64,AAAA"]]
    *answers, refused = found.model_.assign([{"photos": cell} for cell in cells])
    distances = [round(each["distance"], 5) for each in answers]
    assert (len(set(distances[:3])), len(set(distances))) == (1, 3)
    assert refused["error"]["code"] == "unusable_file"


@pytest.mark.parametrize(
    ("page", "word"), [("cp932", "表紙"), ("cp866", "фото"), ("cp850", "Façade")]
)
def test_names_in_a_code_page_are_found(page, word):
    table = pd.DataFrame({"file": [f"{word}{number:02}.jpg" for number in range(24)]})
    stand_in = "#" * len(word.encode(page))
    data = zip_of([f"{stand_in}{number:02}.jpg" for number in range(24)], table)
    for number in range(24):
        data = data.replace(f"{stand_in}{number:02}.".encode(), f"{word}{number:02}.".encode(page))
    found = fitted(data)
    assert (ari(KINDS, found.labels_), found.warnings_) == (1, [])


def test_a_zip_is_read_or_refused_with_the_cause():
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        for number, picture in enumerate(PICTURES):
            archive.writestr(f"{number:02}.jpg", picture)
    data = bytearray(out.getvalue())
    data[100:110] = bytes(10)
    assert "'00.jpg' (its copy in the zip is damaged)" in fitted(bytes(data)).warnings_[0].message
    entry = data.index(b"PK\x01\x02")
    for offset, value, cause in ((10, 9, "packed with Deflate64"), (8, 1, "locked by a password")):
        data[entry + offset] = value
        with pytest.raises(PeakmixError, match=cause):
            look(bytes(data))
