import io
import shutil
import subprocess
import sys

import pandas as pd

import peakmix
from tests.support.data import APPLICANTS, ROOT
from tests.support.service import PEAKMIX


def run(*command, cwd=None):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=cwd)


def test_fit_and_assign_need_no_server(tmp_path):
    fitted = run(
        PEAKMIX,
        "fit",
        APPLICANTS,
        "--outcome",
        "defaulted",
        "--labels",
        "out.parquet",
        cwd=tmp_path,
    )
    assert "4 clusters in 1,200 rows" in fitted.stdout, fitted.stderr
    scored = run(PEAKMIX, "assign", "applicants.peakmix", APPLICANTS, cwd=tmp_path)
    assert "No drift" in scored.stderr
    assert (
        pd.read_csv(io.StringIO(scored.stdout)).cluster.tolist()
        == pd.read_parquet(tmp_path / "out.parquet").cluster.tolist()
    )


def test_faults_are_one_line_and_inputs_are_never_overwritten(tmp_path):
    data = shutil.copy(APPLICANTS, tmp_path)
    for arguments, words in [
        (["absent.csv"], "absent.csv"),
        ([data, "--labels", data], "is an input"),
        ([data, "-k", "0"], "k:"),
    ]:
        ended = run(PEAKMIX, "fit", *arguments, cwd=tmp_path)
        assert (ended.returncode, len(ended.stderr.splitlines()), words in ended.stderr) == (
            1,
            1,
            True,
        )


def test_fit_is_steered_by_flags(tmp_path):
    flags = ["--use", "age", "--use", "debt_ratio", "--outcome", "defaulted", "--guide"]
    flags += ["-k", "3-4", "--min-share", "0.2", "--row-weight", "years_employed"]
    ended = run(PEAKMIX, "fit", APPLICANTS, *flags, "--model", tmp_path / "model")
    model = peakmix.load(tmp_path / "model")
    assert "AUC 0." in ended.stdout
    assert (model.options.k, model.options.row_weight) == ((3, 4), "years_employed")
    assert {each.column for each in model.clusters.influence} == {"age", "debt_ratio"}
    assert min(each.share for each in model.clusters.clusters) >= 0.2


def test_neither_help_nor_the_api_imports_torch():
    for arguments in ([PEAKMIX, "--help"], ["-c", "import app.serve, peakmix; peakmix.load"]):
        ended = run(sys.executable, "-X", "importtime", *arguments)
        assert (ended.returncode, "| torch\n" in ended.stderr.replace("  ", "")) == (0, False)
        assert " torch." not in ended.stderr


def test_the_gpu_check_runs_in_small_on_a_cpu():
    ended = run(sys.executable, "-m", "benchmarks.gpu_check", "--device", "cpu", cwd=ROOT)
    assert "| 1.000 | 0 |" in ended.stdout, ended.stderr


def test_the_demo_runs():
    ended = run(sys.executable, ROOT / "examples" / "demo.py")
    assert "goes to cluster" in ended.stdout, ended.stderr


def test_a_small_fit_imports_nothing_that_takes_longer_than_it_does(tmp_path):
    ended = run(
        sys.executable, "-X", "importtime", PEAKMIX, "fit", APPLICANTS, "-o", tmp_path / "m"
    )
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert (ended.returncode, "torch" in loaded) == (0, True)
    assert loaded.isdisjoint(["torch._dynamo", "sympy", "sklearn", "scipy.stats", "pandas.core"])
