"""Fit the default's chooser, and score it with whole families of tables left out.

Each lesson's candidates are kept until the code that makes them changes, so that a trial of the
chooser itself takes about a minute. `--write` replaces the weights in the package.
"""

import hashlib

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed

from benchmarks.common import arguments, mean_and_error, show
from benchmarks.studies import code_version, digest, studied
from benchmarks.suites import CACHE
from peakmix.methods.auto import chooser as judging
from peakmix.methods.auto.chooser import CLIP, WEIGHTS, Chooser, judge
from peakmix.methods.auto.picks import further_views

FOLDS = 5
_DRAWN = {"corpus": 1, "tabular": 1, "varied": 0.5, "generated": 0.25}
"""How often a lesson of each kind is drawn. More of the generated ones cost on real tables."""
_NETWORKS, _WIDTH, _STEPS, _BATCH, _RATE, _DECAY, _DROPOUT = 8, 32, 600, 32, 0.01, 0.3, 0.1
_TRUE_ENOUGH = 0.04  # of ARI: a candidate that is this much worse gets 1/e of the belief
_PICK_WEIGHT, _PICK_SHARPNESS = 30, 25


def fold_of(family):
    """The part of the lessons with which a family is left out."""
    return hashlib.sha256(family.encode()).digest()[0] % FOLDS


def left_out_choosers(data):
    """For each fold, a chooser that has seen nothing of its families."""
    return _left_out(data.resolve(), code_version(), digest([__file__, judging.__file__]))


@CACHE.cache
def _left_out(data, version, training):
    found = studied(data, version)
    parts = ([each for each in found if fold_of(each.family) != at] for at in range(FOLDS))
    return Parallel(-1)(map(delayed(train), parts))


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
    choosers, found = left_out_choosers(given.data), studied(given.data.resolve(), code_version())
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
