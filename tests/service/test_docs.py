"""The docs are run, and checked against the code."""

import ast
import os
import re
import shutil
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
@pytest.mark.parametrize(
    ("page", "words", "rows"),
    [("walkthrough.md", "Overextended", 1200), ("quarters.md", "Lapsed|rows keep their", 492)],
)
def test_the_walk_throughs_run(service, tmp_path, language, command, page, words, rows):
    program("curl")
    blocks = re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    script = "\n".join(blocks).replace("http://127.0.0.1:8000", service.url)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = {"PATH": f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"}
    ended = subprocess.run(
        [*command, script], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    assert re.search(words, ended.stdout)
    assert len((tmp_path / "scored.csv").read_text().splitlines()) == rows + 1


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


def test_every_error_and_warning_code_is_documented():
    found = set()
    for top in ("peakmix", "app", "worker", "models_store"):
        for path in (ROOT / top).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                found |= set(codes_in(node))
    assert len(found) > 60
    listed = (ROOT / "docs" / "codes.md").read_text()
    assert sorted(code for code in found if f"`{code}`" not in listed) == []


def codes_in(node):
    if not isinstance(node, ast.Call):
        return
    name = ast.unparse(node.func)
    place = {"PeakmixError": 0, "invalid": 0, "not_found": 0, "_naming": 1}.get(name)
    place = 1 if name.startswith("notes.") else place
    given = [each.value for each in node.keywords if each.arg == "code"]
    for each in given + (node.args[place : place + 1] if place is not None else []):
        if isinstance(each, ast.Constant):
            yield each.value + "_not_found" * (name == "not_found")


def test_the_api_reference_describes_everything(service):
    document = service.http.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    parts = {
        f"{name}.{field}": described
        for name, schema in schemas.items()
        for field, described in schema.get("properties", {}).items()
    }
    for path, calls in document["paths"].items():
        for method, call in calls.items():
            parts[f"{method} {path}"] = call
            parts |= {f"{path} {each['name']}": each for each in call.get("parameters", [])}
    assert [name for name, part in parts.items() if not part.get("description")] == []
    assert all(schemas[name]["examples"] for name in ("AssignRequest", "Recut"))


NEW_TYPE = """
import math, re
from collections.abc import Mapping
from typing import ClassVar
from peakmix.columns.base.clues import Clues
from peakmix.columns.base.evidence import Sign
from peakmix.columns.base.measure import Measure
from peakmix.results.clusters import Value
"""
USES_IT = """
import peakmix
peakmix.PeakMix().fit({"odds": ["1/9", "1/8", "8/9", "7/8", "9/10"] * 9}).model_.save("model")
model = peakmix.load("model")
low, high, bad = model.assign([{"odds": "1/10"}, {"odds": "6/7"}, {"odds": "x"}])
print(model.table.columns[0].type, low["cluster"] != high["cluster"], bad["error"]["code"])
"""


def test_the_documented_column_type_needs_one_file_and_one_word(tmp_path):
    library = shutil.copytree(ROOT / "peakmix", tmp_path / "peakmix")
    (source,) = re.findall("```python\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.S)
    (library / "columns" / "fraction.py").write_text(NEW_TYPE + source)
    options = library / "options.py"
    options.write_text(options.read_text().replace('"vector", ', '"fraction", "vector", ', 1))
    ended = subprocess.run(
        [sys.executable, "-c", USES_IT], cwd=tmp_path, capture_output=True, text=True
    )
    assert ended.stdout.split() == ["fraction", "True", "invalid_value"], ended.stderr
