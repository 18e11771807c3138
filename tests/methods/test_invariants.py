"""What holds for every method."""

import numpy as np
import pandas as pd
import pytest

import peakmix
from tests.support.data import clusters_of, codes, fit, records
from tests.support.planted import planted

FRAME, TRUTH = planted(rows=240, blanks=0.05)
PAPER = {"epochs": 30, "fine_tune_epochs": 5}


@pytest.fixture(scope="module", params=["auto", "dpc-sdae", "hocfs"])
def options(request):
    return {"method": request.param, "params": {"steps": 100} if request.param == "auto" else PAPER}


@pytest.fixture(scope="module")
def fitted(options):
    return fit(FRAME, **options)


def test_a_saved_model_gives_every_row_its_published_label(fitted, tmp_path):
    fitted.model_.save(tmp_path / "model")
    assert (
        clusters_of(peakmix.load(tmp_path / "model").assign(records(FRAME))).tolist()
        == fitted.labels_.tolist()
    )


def test_a_record_scores_the_same_alone_and_among_others(fitted):
    together = fitted.model_.assign(records(FRAME))
    for at in range(0, 240, 17):
        (alone,) = fitted.model_.assign(records(FRAME)[at : at + 1])
        assert alone["cluster"] == together[at]["cluster"]
        assert alone["distance"] == pytest.approx(together[at]["distance"], abs=1e-4)


def test_the_order_and_names_of_rows_and_columns_do_not_matter(fitted, options):
    order = np.random.default_rng(1).permutation(240)
    shuffled = FRAME.iloc[order, ::-1].set_axis([f"v{at}" for at in range(10)], axis=1)
    assert fit(shuffled, **options).labels_.tolist() == fitted.labels_[order].tolist()


def test_clusters_are_numbered_by_falling_size_and_none_is_empty(options):
    found = fit(FRAME, k=7, **options)
    sizes = [cluster.size for cluster in found.clusters_.clusters]
    assert sizes == np.bincount(found.labels_).tolist() == sorted(sizes, reverse=True)
    assert (len(sizes), min(sizes) > 0) == (7, True)


def test_identical_rows_are_one_cluster(options):
    found = fit(pd.DataFrame({"a": [1.5] * 40, "b": ["x"] * 40}), **options)
    assert found.labels_.tolist() == [0] * 40
    assert found.model_.assign([{"a": 1.5, "b": "x"}])[0]["outlier"] is False


def test_mostly_duplicates(options):
    frame = (
        FRAME.dropna()
        .groupby(TRUTH[FRAME.dropna().index])
        .head(1)
        .iloc[[0] * 200 + [1] * 60 + [2] * 30]
    )
    assert np.bincount(fit(frame, **options).labels_).tolist() == [200, 60, 30]
    with pytest.raises(peakmix.PeakmixError, match=r"`k` is 4.*only 3"):
        fit(frame, k=4, **options)


def test_a_table_larger_than_the_sample_is_labelled_whole(options):
    found = fit(FRAME, method=options["method"], params=options["params"] | {"sample_rows": 100})
    assert found.predict(FRAME).tolist() == found.labels_.tolist()
    assert ("sampled" in codes(found.warnings_)) == (options["method"] != "auto")
