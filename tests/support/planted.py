"""Tables whose groups are known, and tables that have none."""

import numpy as np
import pandas as pd


def planted(k=3, rows=600, seed=0, shares=None, numbers=6, categories=4, noise=0, blanks=0.0):
    """Centres at least 7.2 deviations apart, and categories that are right 85% of the time."""
    random = np.random.default_rng(seed)
    truth = random.choice(k, rows, p=shares and np.divide(shares, sum(shares)))
    draws = random.normal(size=(50, k, max(numbers, 1)))
    gaps = (np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3) + 99 * np.eye(k)).min(
        axis=(1, 2)
    )
    centers = draws[gaps.argmax()] * max(4, 7.2 / gaps.max())
    table = {
        f"x{at}": (centers[truth, at] + random.normal(size=rows)).round(4) for at in range(numbers)
    }
    for at in range(categories):
        levels = np.array([f"level {letter}" for letter in "abcdefgh"[: max(3, min(k, 8))]])
        usual = np.resize(random.permutation(levels), k)[random.permutation(k)]
        table[f"c{at}"] = np.where(
            random.random(rows) < 0.85, usual[truth], random.choice(levels, rows)
        )
    for at in range(noise):
        table[f"noise{at}"] = (
            random.normal(size=rows).round(4) if at % 2 else random.choice(list("pqr"), rows)
        )
    frame = pd.DataFrame(table)
    return frame.mask(random.random(frame.shape) < blanks) if blanks else frame, truth


NULLS = ["blob", "correlated blob", "uniform", "independent columns"]


def structureless(kind, rows=600, width=5, seed=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, width))
    if kind == "correlated blob":
        values = values @ random.normal(size=(width, width))
    if kind == "uniform":
        values = random.random((rows, width))
    frame = pd.DataFrame(values.round(4)).add_prefix("x")
    if kind == "independent columns":
        frame["x0"], frame["x1"] = random.lognormal(size=rows).round(4), random.poisson(3, rows)
        frame["plan"] = random.choice(["basic", "plus", "pro"], rows, p=[0.6, 0.3, 0.1])
        frame["member"] = random.choice(["yes", "no"], rows)
    return frame
