"""Fit the default's chooser, and score it with whole families of tables left out.

Each lesson's candidates are kept until the code that makes them changes, so that a trial of the
chooser itself takes about a minute. `--write` replaces the weights in the package.
"""

import ast
import hashlib
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed

import peakmix
from benchmarks.common import arguments, mean_and_error, show
from benchmarks.lessons import lessons
from benchmarks.suites import CACHE, tables
from peakmix.context import Context
from peakmix.fit import draw_sample
from peakmix.methods.auto.chooser import CLIP, WEIGHTS, Chooser, judge
from peakmix.methods.auto.picks import further_views
from peakmix.methods.auto.pool import gather
from peakmix.methods.auto.survey import examine
from peakmix.options import Options
from peakmix.peaks.refine import agreement
from peakmix.progress import silent
from peakmix.reading import read_for_fit
from peakmix.tables.sample import Ranked

FOLDS = 5
_GENERATED = 400
_DRAWN = {"corpus": 1, "tabular": 1, "varied": 0.5, "generated": 0.25}
"""How often a lesson of each kind is drawn. More of the generated ones cost on real tables."""
_NETWORKS, _WIDTH, _STEPS, _BATCH, _RATE, _DECAY, _DROPOUT = 8, 32, 600, 32, 0.01, 0.3, 0.1
_TRUE_ENOUGH = 0.04  # of ARI: a candidate that is this much worse gets 1/e of the belief
_PICK_WEIGHT, _TOLD_WEIGHT, _PICK_SHARPNESS = 30, 0.5, 25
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


def study(table, code):
    """The table's lesson, made by the given version of the code. None if no chooser is needed."""
    options = Options(ignore=["label"], device="cpu")
    with tempfile.TemporaryDirectory() as name:
        (path := Path(name) / "table.csv").write_text(
            table.frame.assign(label=0).to_csv(index=False)
        )
        typed = read_for_fit(path, options, path.parent / "typed", path.parent, Context()).table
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


def code_version():
    """A digest of the code that makes the candidates."""
    root = Path(peakmix.__file__).parent
    paths = [
        p for part in ("encoders", "peaks", "methods/auto") for p in (root / part).glob("*.py")
    ]
    trees = (ast.parse(p.read_text()) for p in sorted(paths) if p.stem not in _AFTER_THE_POOL)
    return hashlib.sha256("".join(map(ast.dump, trees)).encode()).hexdigest()


@cache
def studied(data):
    """Every lesson that the real tables give, and the generated ones."""
    code, work = code_version(), delayed(CACHE.cache(study))
    given = lessons(tables(data, ["corpus", "tabular"]), _GENERATED)
    return [each for each in Parallel(-1)(work(table, code) for table in given) if each]


def fold_of(family):
    """The part of the lessons with which a family is left out."""
    return hashlib.sha256(family.encode()).digest()[0] % FOLDS


def left_out_choosers(data):
    """For each fold, a chooser that has seen nothing of its families."""
    parts = ([each for each in studied(data) if fold_of(each.family) != at] for at in range(FOLDS))
    return Parallel(-1)(delayed(CACHE.cache(train))(part) for part in parts)


def train(given):
    """Learn to believe in the candidates nearest the truth, and to give the best the most merit."""
    torch.manual_seed(0)
    everything = np.vstack([each.evidence for each in given])
    shift, scale = everything.mean(axis=0), everything.std(axis=0) + 1e-6
    x = _padded([((each.evidence - shift) / scale).clip(-CLIP, CLIP) for each in given])
    ari, alike = _padded([each.ari for each in given]), _padded([each.agreement for each in given])
    absent = (_padded([np.ones_like(each.ari) for each in given]) - 1) * 1e4
    wanted = (ari / _TRUE_ENOUGH + absent).softmax(-1)
    # Where no candidate is near the truth, there is little to learn from which is the nearest.
    stake = (ari * (wanted - absent.softmax(-1))).sum(-1).clamp(min=0)
    drawn = torch.tensor([float(_DRAWN[each.suite]) for each in given])
    stake /= stake @ drawn / drawn.sum()
    others = (1 - _padded([(each.k == each.classes) * np.float32(1) for each in given])) * -100
    layers = [_layer(x.shape[-1], _WIDTH, 1), _layer(_WIDTH, 2, 0.3)]
    optimizer = torch.optim.AdamW([part for each in layers for part in each], weight_decay=_DECAY)
    for step in range(_STEPS):
        some = torch.multinomial(drawn, _BATCH, replacement=True)
        kept = (torch.rand(_BATCH, 1, x.shape[-1]) > _DROPOUT) / (1 - _DROPOUT)

        def normalize(logits, some=some):
            return (logits + absent[some]).softmax(-1)

        belief, merit = judge(x[some] * kept, alike[some], layers, torch.relu, normalize)
        surprise = -(wanted[some] * (belief + 1e-12).log()).sum(-1)
        picked = (normalize(merit * _PICK_SHARPNESS) * ari[some]).sum(-1)
        # The same networks pick when k is given.
        told = (normalize(merit * _PICK_SHARPNESS + others[some]) * ari[some]).sum(-1)
        picked = picked + _TOLD_WEIGHT * told
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / _STEPS)
        optimizer.zero_grad()
        (surprise * stake[some] - _PICK_WEIGHT * picked).mean().backward()
        optimizer.step()
    arrays = [tuple(part.detach().numpy() for part in layer) for layer in layers]
    return Chooser(shift=shift, scale=scale, layers=arrays)


def _layer(inputs, outputs, gain):
    weight = torch.randn(_NETWORKS, inputs, outputs) * gain / inputs**0.5
    return weight.requires_grad_(), torch.zeros(_NETWORKS, 1, outputs, requires_grad=True)


def _padded(arrays):
    shape = np.max([each.shape for each in arrays], axis=0)
    return torch.tensor(np.array([np.pad(a, [(0, n) for n in shape - a.shape]) for a in arrays]))


def scores(lesson, chooser):
    """Of the candidates as they are, before centres stand for them."""
    belief, merit = chooser(lesson.evidence, lesson.agreement)
    views = further_views(merit.argmax(), belief, lesson.agreement, np.ones(len(merit)))
    ari = lesson.ari * (not lesson.is_one)
    told = np.flatnonzero(lesson.k == lesson.classes)
    return {
        "chosen": ari[views[0]],
        "best view": ari[views].max(),
        "told k": lesson.ari[told[merit[told].argmax()]] if len(told) else np.nan,
        "scored level alone": ari[0],
        "best candidate": ari.max(),
    }


def main():
    given = arguments(__doc__, write=False)
    choosers, found = left_out_choosers(given.data), studied(given.data)
    table = pd.DataFrame(scores(each, choosers[fold_of(each.family)]) for each in found)
    groups = table.groupby(np.array([each.suite for each in found]), sort=False)
    show(
        ["Left out", "lessons", *table],
        ([suite, len(part), *map(mean_and_error, part.to_numpy().T)] for suite, part in groups),
    )
    if given.write:
        WEIGHTS.write_bytes(train(found).to_bytes())


if __name__ == "__main__":
    main()
