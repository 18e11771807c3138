import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import peakmix
from tests.support.data import QUICK
from tests.support.planted import planted

FRAME, TRUTH = planted(rows=200, blanks=0.05)


@pytest.fixture(scope="module")
def fitted():
    return peakmix.PeakMix(params=QUICK).fit(FRAME)


def test_pandas_polars_and_arrays_give_the_same_clusters(fitted):
    for data in (pl.from_pandas(FRAME), FRAME.to_numpy(), FRAME.astype({"c0": "category"})):
        assert clone(fitted).fit_predict(data).tolist() == fitted.labels_.tolist()
        assert fitted.predict(data).tolist() == fitted.labels_.tolist()
    assert is_clusterer(fitted)
    assert adjusted_rand_score(TRUTH, fitted.labels_) > 0.95


def test_it_survives_a_pickle_and_transforms_to_distances(fitted):
    distances = pickle.loads(pickle.dumps(fitted)).transform(FRAME)
    assert distances.argmin(axis=1).tolist() == fitted.labels_.tolist()
    assert len(fitted.get_feature_names_out()) == distances.shape[1] == 3


def test_it_works_in_a_pipeline():
    pipeline = make_pipeline(peakmix.PeakMix(np.int64(3), params=QUICK), LogisticRegression())
    assert pipeline.fit(FRAME, TRUTH).score(FRAME, TRUTH) > 0.95


def test_misuse_is_named(fitted, tmp_path):
    with pytest.raises(NotFittedError):
        peakmix.PeakMix().predict(FRAME)
    with pytest.raises(ValueError, match="expecting 10 features"):
        fitted.predict(np.zeros((2, 3)))
    for method in (fitted.predict, fitted.transform):
        with pytest.raises(ValueError, match=r"Row 1.*'x0'"):
            method(FRAME.assign(x0="abc"))
    (tmp_path / "model").write_bytes(pickle.dumps(fitted))
    with pytest.raises(ValueError, match="not a Peakmix model"):
        peakmix.load(tmp_path / "model")


EXEMPT = {
    "check_estimators_empty_data_messages": "Refused, in the words that an upload gets too.",
    "check_fit2d_1sample": "Refused, but the message speaks of rows and not of samples.",
}


@parametrize_with_checks(
    [peakmix.PeakMix(params={"steps": 10})], expected_failed_checks=lambda _: EXEMPT
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)
