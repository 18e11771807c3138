import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

from benchmarks.baselines import hopcm
from peakmix.encoders.autoencoder import Recipe, Trainer
from peakmix.runtime.progress import silent
from peakmix.tables.typed import Rows
from tests.support.data import fit, records
from tests.support.planted import planted

FRAME, TRUTH = planted(rows=200)


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"noise": "gaussian"},
        {"hidden_dropout": 0.1, "layers": 2},
        {"kernel": "cutoff"},
        {"neighbor_ratio": "auto"},
        {"autoencoder": "variational"},
    ],
    ids=str,
)
def test_dpc_sdae_finds_planted_groups_and_its_centres_are_rows(params):
    found = fit(FRAME, method="dpc-sdae", k=3, params=params)
    distances = sorted(answer["distance"] for answer in found.model_.assign(records(FRAME)))
    assert adjusted_rand_score(TRUTH, found.labels_) > 0.8
    assert distances[2] < 1e-4 < distances[3]
    assert 0 < found.model_.options.params["neighbor_ratio"] < 1


@pytest.mark.parametrize(
    "params", [{}, {"dropout": 0.5, "factors": "plain"}, {"fusion": "concat"}], ids=str
)
def test_hocfs_fuses_modalities(params):
    views = {
        "a": FRAME.iloc[:, :3].to_numpy().tolist(),
        "b": FRAME.iloc[:, 3:6].to_numpy().tolist(),
    }
    lines = FRAME.iloc[:, 6:].assign(**views).to_json(orient="records", lines=True)
    found = fit(lines, method="hocfs", k=3, params=params)
    assert adjusted_rand_score(TRUTH, found.labels_) > 0.8
    assert len(found.model_.stored.score.centers.splits) == (0 if params.get("fusion") else 2)


def test_hocfs_finds_k_and_its_baseline_the_same_groups():
    frame, truth = planted(6, 360, numbers=12, categories=0)
    views = pd.DataFrame({at: frame.iloc[:, at::2].to_numpy().tolist() for at in range(2)})
    found = fit(views.rename(columns=str).to_parquet(), method="hocfs")
    assert adjusted_rand_score(truth, found.labels_) > 0.9
    model = found.model_.stored
    rows = Rows(np.zeros((360, 0)), [np.vstack(views[int(name)]) for name in model.feature_names])
    tries = (hopcm(model.score.embedding(rows), model.score.centers.splits, 6, s) for s in range(5))
    assert max(adjusted_rand_score(truth, labels) for labels in tries) > 0.9


def test_a_variational_code_is_drawn_towards_its_prior():
    def spread(weight):
        recipe = Recipe("sigmoid", 150, 64, 0.1, "adagrad", kl_weight=weight)
        x = np.eye(3, dtype=np.float32)[TRUTH]
        layers = Trainer(torch.device("cpu"), 0).train_by_layers(x, [4], recipe, recipe, silent)
        return (x @ layers[0][0]).std(axis=1).mean()

    assert spread(5) < spread(0.01) / 10
