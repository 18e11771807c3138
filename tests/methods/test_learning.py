"""What holds only if the autoencoders have learnt something."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score as ari

from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.encoders.embedding import Branch
from peakmix.runtime.progress import silent
from peakmix.tables.typed import Rows
from tests.support.data import fit

ROWS = 900


def explained_by(cause, points):
    """The share of the points' variance that a straight line in `cause` accounts for."""
    fitted = LinearRegression().fit(cause, points).predict(cause)
    return fitted.var(axis=0).sum() / points.var(axis=0).sum()


def one_factor(linked, loose):
    """Columns that follow one factor, and then others that follow nothing."""
    random = np.random.default_rng(0)
    factor = random.normal(size=(ROWS, 1))
    noise = random.normal(size=(ROWS, linked + loose))
    return np.hstack([factor + 0.3 * noise[:, :linked], noise[:, linked:]]), factor


def test_columns_that_nothing_predicts_fade_from_the_hidden_layers():
    x, factor = one_factor(4, 12)
    recipe = Recipe("relu", 300, 128, 0.005, "adamw", corruption=0.25, score_hidden_only=True)
    x = x.astype(np.float32)
    layers = Trainer("cpu", 0, 2).train_whole(x, [64, 64], recipe, np.arange(16), silent)
    *_, last = Branch(span=(0, 16), layers=layers, offset=np.zeros(0)).hidden(x)
    assert explained_by(factor, np.hstack(last)) > 0.5 > 2 * explained_by(factor, x) - 0.05


@pytest.mark.parametrize("method", ["dpc-sdae", "hocfs"])
def test_a_papers_narrow_layers_keep_the_main_factor(method):
    x, factor = one_factor(10, 20)
    params = {"hidden_units": 2, "layers": 2, "batch_size": 64, "epochs": 60, "dropout": 0.1}
    found = fit(pd.DataFrame(x).add_prefix("x"), method=method, k=2, params=params)
    model = found.model_.stored
    values = x[:, [int(name[1:]) for name in model.feature_names]]
    assert explained_by(model.score.embedding(Rows(values, [])), factor) > 0.85


def test_what_modalities_share_leads_over_what_is_loud_in_each():
    random = np.random.default_rng(0)
    shared = random.choice(3, ROWS)

    def modality():
        own = random.normal(size=(4, 12))[random.choice(4, ROWS)] * 2
        common = random.normal(size=(3, 12))[shared]
        return (own + common + 0.3 * random.normal(size=(ROWS, 12))).tolist()

    frame = pd.DataFrame({name: modality() for name in "abc"})
    for seed in (0, 2):  # with these, the inputs' own clusters cut the shared ones in two
        assert ari(shared, fit(frame.to_parquet(), seed=seed).labels_) > 0.9


def test_the_default_sees_past_many_columns_that_barely_touch_the_groups():
    random = np.random.default_rng(0)
    truth = random.choice(20, 2000)
    frame = pd.DataFrame(
        np.hstack(
            [
                3 * random.normal(size=(20, 8))[truth] + random.normal(size=(2000, 8)),
                0.25 * random.normal(size=(20, 40))[truth] + random.normal(size=(2000, 40)),
            ]
        )
    ).add_prefix("x")
    assert ari(truth, fit(frame, k=20).labels_) > 0.9
