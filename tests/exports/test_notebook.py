"""What a fitted estimator and a loaded model offer, and the command too."""

import io
import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import peakmix
from peakmix import PeakMix, PeakmixError
from tests.support.data import APPLICANTS, QUICK, fit, on_file
from tests.support.engines import run_query
from tests.support.planted import planted
from tests.support.service import PEAKMIX
from tests.test_command import run

FRAME = pd.read_csv(APPLICANTS, nrows=300).replace("retired", "<b>old</b> & $x$\x07")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def fitted():
    return PeakMix(k=4, outcome="defaulted", describe=["region"], params=QUICK).fit(FRAME)


@pytest.fixture(scope="module")
def loaded(fitted, tmp_path_factory):
    fitted.model_.save(path := tmp_path_factory.mktemp("model") / "model")
    return peakmix.load(path)


def test_a_saved_or_pickled_model_needs_no_rows_and_holds_none(fitted, loaded):
    for other in (loaded, pickle.loads(pickle.dumps(fitted))):
        assert other.sql("duckdb", "t") == fitted.sql("duckdb", "t")
        assert other.rules() == fitted.rules()
        assert other.plot_map() == fitted.plot_map()
    assert FRAME.income.dropna().to_numpy(float)[:1].tobytes() not in pickle.dumps(fitted)
    assert loaded.rules(FRAME) == fitted.rules()
    assert loaded.predict(FRAME).tolist() == fitted.labels_.tolist()


def test_a_model_that_was_stored_bare_asks_for_rows(fitted, tmp_path):
    (tmp_path / "bare").write_bytes(fitted.model_.stored.to_bytes())
    bare = peakmix.load(tmp_path / "bare")
    for method in (bare.rules, bare.plot_map, lambda *data: bare.sql("sqlite", "t", *data)):
        with pytest.raises(PeakmixError, match="as `data`"):
            method()
        assert method(FRAME)
    bare.report(tmp_path / "report.html")
    assert "Clusters against columns" in (tmp_path / "report.html").read_text()


def test_the_html_form_is_a_summary_in_which_text_stays_text(fitted, loaded):
    html = loaded._repr_html_()
    assert html == fitted._repr_html_() == fitted._repr_mimebundle_()["text/html"]
    assert "4 clusters in 300 rows" in html
    assert "&lt;b&gt;old" in html
    assert "<b>" not in html
    assert "sk-estimator" in PeakMix()._repr_html_()


def test_the_profile_and_the_heat_table_hold_the_true_figures(fitted, loaded):
    groups, profile = FRAME.groupby(fitted.labels_), loaded.profile()
    assert profile["size"].tolist() == groups.size().tolist()
    assert profile.income.tolist() == groups.income.median().tolist()
    lost = groups.defaulted.apply(lambda own: (own == "yes").mean())
    assert profile["defaulted is yes"].tolist() == pytest.approx(lost.tolist(), abs=1e-4)
    for row in loaded.clusters.heat:
        cells = FRAME[row.column]
        if row.figure == "share":
            cells = (cells.fillna("missing") == row.level) * 1.0
        how = "median" if row.figure == "median" else "mean"
        wanted = [*cells.groupby(fitted.labels_).agg(how), cells.agg(how)]
        assert [*row.values, row.overall] == pytest.approx(wanted, abs=1e-4)
    assert {row.column for row in loaded.clusters.heat if not row.fitted} == {"region"}


def test_pictures_are_well_formed_and_can_be_saved(loaded, tmp_path):
    loaded.plot_map().save(tmp_path / "map.svg")
    dots = ElementTree.parse(tmp_path / "map.svg").findall(f"{SVG}path")
    assert [each.get("d").count("M") for each in dots] == loaded.profile()["size"].tolist()
    bars = ElementTree.fromstring(loaded.plot_outcomes()._repr_html_()).findall(f".//{SVG}circle")
    places = [float(each.get("cx")) for each in bars]
    assert np.corrcoef(places, loaded.profile()["defaulted is yes"])[0, 1] > 0.999
    assert "background: #" in loaded.plot_heat()._repr_html_()
    with pytest.raises(PeakmixError, match=r"ends in \.html"):
        loaded.plot_heat().save(tmp_path / "heat.svg")
    with pytest.raises(PeakmixError, match="no outcome"):
        fit(planted(rows=60)[0], params=QUICK).plot_outcomes()


def test_labels_come_with_the_input_and_line_up_past_a_malformed_row(loaded):
    frame = FRAME.assign(cluster="mine", note=" 007")
    lines = frame.to_csv(index=False).splitlines()
    lines[8] += ",surplus"
    with pytest.warns():
        found = on_file("\n".join(lines), lambda path: loaded.label(path, "all")).to_pandas()
    assert list(found)[: len(FRAME.columns) + 4] == ["row", *FRAME, "cluster_2", "note", "cluster"]
    assert (found.row[7], pd.isna(found.age[7]), "more cells" in found.error[7]) == (8, True, True)
    found, frame = found.drop(7), frame.drop(7)
    assert found.cluster.tolist() == loaded.predict(frame).tolist()
    assert found.income.equals(frame.income * 1.0)
    assert (found.housing.tolist(), set(found.note)) == (frame.housing.tolist(), {"007"})


def test_the_command_offers_it_all(loaded, tmp_path):
    def command(*arguments):
        ended = run(PEAKMIX, *arguments, cwd=tmp_path)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    loaded.save(tmp_path / "m.peakmix")
    FRAME.to_csv(tmp_path / "people.csv", index=False)
    assert "rows keep their" in command("simplify", "m.peakmix", "people.csv")
    query = command("sql", "m-simple.peakmix", "--dialect", "sqlite", "--table", "people")
    labels = pd.read_csv(
        io.StringIO(command("assign", "m-simple.peakmix", "people.csv", "--include", "all"))
    )
    assert run_query("sqlite", query, labels[list(FRAME)]).cluster.equals(labels.cluster)
    assert loaded.rules().summary in command("rules", "m.peakmix", "--data", "people.csv")
    command("report", "m.peakmix", "-o", "m.xlsx")
    assert pd.read_excel(tmp_path / "m.xlsx", "Clusters", engine="openpyxl").Rows.sum() == 300
