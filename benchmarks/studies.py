"""Each lesson's candidates and their scores, kept until the code that makes them changes."""

import ast
import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import peakmix
from benchmarks.lessons import lessons
from benchmarks.suites import CACHE, tables
from peakmix.fitting.sampling import draw_sample
from peakmix.methods.auto.pool import gather
from peakmix.methods.auto.survey import examine
from peakmix.options import Options
from peakmix.peaks.refine import agreement
from peakmix.runtime.context import Context
from peakmix.runtime.progress import silent
from peakmix.tables.reading import read_for_fit
from peakmix.tables.sample import Ranked

_GENERATED = 400
_AFTER_THE_POOL = {"chooser", "picks", "cutting", "continuum", "placing"}


@dataclass(frozen=True)
class Lesson:
    """A table's candidates, and how near each came to its classes."""

    name: str
    suite: str
    family: str
    is_one: bool
    classes: int
    evidence: np.ndarray
    agreement: np.ndarray
    k: np.ndarray
    ari: np.ndarray


def study(table):
    """The table's lesson. None if no chooser is needed."""
    options = Options(ignore=["label"], device="cpu")
    with tempfile.TemporaryDirectory() as name:
        (path := Path(name) / "table.csv").write_text(
            table.frame.assign(label=0).to_csv(index=False)
        )
        typed = read_for_fit(path, options, path.parent / "typed", path.parent, Context())
        ranked = Ranked.of(typed.blocks, typed.schema.with_role("feature"))
        chosen, sample = draw_sample(ranked, options, silent)
    truth, sample = table.truth[chosen][sample.remote_group() < 0], sample.ordinary()
    spread, structure = examine(sample)
    if structure.layout not in ("groups", "none"):
        return None
    pool = gather(sample, spread, structure, options.method_params().steps)
    labels = [each.labels for each in pool.candidates]
    return Lesson(
        table.name, table.suite, table.family, structure.layout == "none", len(set(truth)),
        pool.evidence, pool.agreement.astype(np.float32),
        np.array([each.max() + 1 for each in labels]),
        np.array([agreement(truth[pool.rows], each) for each in labels], np.float32),
    )  # fmt: skip


def digest(paths):
    """Of some modules' code, whatever their comments and layout."""
    trees = (ast.dump(ast.parse(Path(path).read_text())) for path in sorted(paths))
    return hashlib.sha256("".join(trees).encode()).hexdigest()


def code_version():
    """A digest of the code that makes the lessons and their candidates."""
    root = Path(peakmix.__file__).parent
    parts = ("encoders", "peaks", "methods/auto")
    every = (path for part in parts for path in (root / part).glob("*.py"))
    paths = [path for path in every if path.stem not in _AFTER_THE_POOL]
    return digest([*paths, Path(__file__), Path(__file__).with_name("lessons.py")])


@CACHE.cache
def studied(data, version):
    """Every lesson that the real tables give, and the generated ones, by a `code_version`."""
    given = lessons(tables(data, ["corpus", "tabular"]), _GENERATED)
    return [each for each in Parallel(-1)(map(delayed(study), given)) if each]
