import pytest
from sklearn.metrics import adjusted_rand_score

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
    ],
    ids=str,
)
def test_dpc_sdae_finds_planted_groups_and_its_centres_are_rows(params):
    found = fit(FRAME, method="dpc-sdae", k=3, params=params)
    distances = sorted(answer["distance"] for answer in found.model_.assign(records(FRAME)))
    assert adjusted_rand_score(TRUTH, found.labels_) > 0.8
    assert distances[2] < 1e-4 < distances[3]
    assert 0 < found.model_.options.params["neighbor_ratio"] < 1


@pytest.mark.parametrize("params", [{}, {"dropout": 0.5}, {"fusion": "concat"}], ids=str)
def test_hocfs_fuses_modalities(params):
    views = {
        "a": FRAME.iloc[:, :3].to_numpy().tolist(),
        "b": FRAME.iloc[:, 3:6].to_numpy().tolist(),
    }
    lines = FRAME.iloc[:, 6:].assign(**views).to_json(orient="records", lines=True)
    found = fit(lines, method="hocfs", k=3, params=params)
    assert adjusted_rand_score(TRUTH, found.labels_) > 0.8
    assert len(found.model_.stored.score.centers.splits) == (0 if params.get("fusion") else 2)
