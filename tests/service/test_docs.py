"""The docs are run, and checked against the code."""

import os
import re
import subprocess
import sys

import pytest

from models_store.settings import Settings
from peakmix.options import PARAMS, ColumnOptions, Options, TableOptions
from tests.support.data import ROOT
from tests.support.servers import program


@pytest.mark.parametrize(
    ("language", "command"),
    [("sh", ["bash", "-euo", "pipefail", "-c"]), ("python", [sys.executable, "-c"])],
)
def test_the_walk_through_runs(service, tmp_path, language, command):
    program("curl")
    blocks = re.findall(
        f"```{language}\n(.*?)```", (ROOT / "docs" / "walkthrough.md").read_text(), re.DOTALL
    )
    script = "\n".join(blocks).replace("http://127.0.0.1:8000", service.url)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = {"PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"}
    ended = subprocess.run(
        [*command, script], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    assert "Overextended" in ended.stdout
    assert len((tmp_path / "scored.csv").read_text().splitlines()) == 1201


def test_every_setting_option_and_route_is_documented(service):
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    names = [f"PEAKMIX_{name.upper()}" for name in Settings.model_fields]
    names += [
        f"`{name}`"
        for each in (Options, ColumnOptions, TableOptions, *PARAMS.values())
        for name in each.model_fields
    ]
    names += [
        re.sub(r"\w+_id", "id", path) for path in service.http.get("/openapi.json").json()["paths"]
    ]
    assert [name for name in names if name not in docs] == []
