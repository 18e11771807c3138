"""Tables with known classes, from which the chooser learns: real, varied and generated."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.suites import Labelled

_VARIATIONS = 6


def lessons(tables, generated):
    """Everything made from a real table stays in its family, and is left out with it."""
    for table in tables:
        random = np.random.default_rng(list(table.name.encode()))
        yield table
        yield from (_varied(table, random) for _ in range(_VARIATIONS))
    yield from map(_generated, range(generated))


def _varied(table, random):
    """Some of the columns, some of the rows and, where there are many, some of the classes."""
    frame, truth = table.frame, table.truth
    rows = random.permutation(len(frame))
    if truth.max() > 2 and random.random() < 0.6:
        classes = random.permutation(truth.max() + 1)[: random.integers(2, min(truth.max(), 8) + 1)]
        if len(some := rows[np.isin(truth[rows], classes)]) >= 80:
            rows = some
    rows = rows[: max(100, int(len(rows) * random.uniform(0.2, 1)))]
    width = max(3, round(frame.shape[1] * random.uniform(0.55, 1)))
    frame = frame.iloc[rows, random.permutation(frame.shape[1])[:width]]
    return replace(table, suite="varied", frame=frame, truth=pd.factorize(truth[rows])[0])


def _generated(seed):
    """Plain groups, in the company of things that are not groups."""
    random = np.random.default_rng([1, seed])
    k = int(random.choice([2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8, 9, 10, 12, 15, 20, 30]))
    rows = max(40 * k, int(np.exp(random.uniform(np.log(120), np.log(2000)))))
    shares = np.ones(k) if random.random() < 0.5 else np.exp(random.uniform(0, 3.3, k))
    truth = random.choice(k, rows, p=shares / shares.sum())
    numbers = int(random.choice([0, 2, 3, 3, 4, 4, 5, 6, 8, 12, 20]))
    categories = int(random.choice([0, 0, 0, 1, 2, 4, 6] if numbers else [4, 5, 6, 8, 12, 20]))
    columns = [*_numbers(random, truth, k, numbers), *_categories(random, truth, k, categories)]
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        columns += _distraction(random, truth, k)
    frame = pd.DataFrame(dict(enumerate(columns))).add_prefix("x")
    if random.random() < 0.15:
        frame = frame.mask(random.random(frame.shape) < random.uniform(0.02, 0.3))
    return Labelled(f"generated {seed}", "generated", f"generated {seed}", frame, truth, None)


def _numbers(random, truth, k, width):
    if not width:
        return []
    draws = random.normal(size=(random.choice([3, 30]), k, width))
    gaps = (np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3) + 99 * np.eye(k)).min((1, 2))
    centers = draws[gaps.argmax()] * random.uniform(4, 12) / gaps.max()
    spread = np.exp(random.normal(size=(k, width)) * random.choice([0, 0, 0.3]))
    x = centers[truth] + random.normal(size=(len(truth), width)) * spread[truth]
    if random.random() < 0.2:  # a size that all columns share, as in bodies and in firms
        x += random.normal(size=(len(truth), 1)) * random.uniform(1, 5)
    if random.random() < 0.15:
        x = np.exp(x / x.std(axis=0) * random.uniform(0.3, 1)) * 30
    return list(x.round(random.choice([0, 2, 2])).T)


def _categories(random, truth, k, width):
    right, columns = random.uniform(0.4, 0.97), []
    for _ in range(width):
        levels = random.integers(2, max(4, min(k, 8)) + 1)
        usual = random.permutation(np.arange(k) % levels)[truth]
        codes = np.where(
            random.random(len(truth)) < right, usual, random.choice(levels, len(truth))
        )
        columns.append(_named(codes))
    return columns


def _distraction(random, truth, k):
    rows, kind = len(truth), random.integers(7)
    level = random.choice(random.integers(2, 13), rows)
    present = random.random(rows) < random.uniform(0.3, 0.8)
    if kind == 0:
        return list(random.normal(size=(random.integers(1, 15), rows)).round(2))
    if kind == 1:
        return [_named(random.choice(count, rows)) for count in random.integers(2, 7, 3)]
    if kind == 2:  # one fact in two columns, a little related to the groups
        level = np.where(random.random(rows) < random.choice([0, 0.2]), truth, level)
        return [_named(level), _named(level // random.integers(1, 4))]
    if kind == 3:  # zero whatever the group, and otherwise telling
        return [(present * random.normal(random.uniform(10, 60, k)[truth], 4)).round(2)]
    if kind == 4:  # a flag that moves one number
        return [_named(present), (random.normal(size=rows) + present + truth % 2).round(2)]
    if kind == 5:
        return [(present * random.gamma(random.uniform(1, 30), 5, rows)).round(2)]
    return [random.poisson(random.uniform(0.3, 4, k)[truth])]


def _named(codes):
    return np.char.add("level ", codes.astype(str))
