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


def blobs(k=3, rows=600, width=3, seed=0, apart=8.0):
    """Round groups of unit spread, the nearest two `apart` from each other."""
    random = np.random.default_rng(seed)
    truth, draws = random.choice(k, rows), random.normal(size=(50, k, width))
    gaps = (np.linalg.norm(draws[:, :, None] - draws[:, None], axis=3) + 99 * np.eye(k)).min((1, 2))
    points = draws[gaps.argmax()][truth] * apart / gaps.max() + random.normal(size=(rows, width))
    return pd.DataFrame(points.round(2)).add_prefix("x"), truth


def _named(codes):
    return np.char.add("area ", np.asarray(codes).astype(str))


def distractions(truth, seed=0):
    """Sets of columns that split the rows neatly, in ways that are not groups."""
    random, rows = np.random.default_rng([seed, 1]), len(truth)
    region, town, age = (
        random.choice(5, rows),
        random.choice(24, rows),
        random.integers(18, 80, rows),
    )
    online, share = random.random(rows) < 0.5, random.beta(0.5, 0.5, rows).round(2)
    typed = np.where(random.random(rows) < 0.06, random.permutation(region), region)
    refund = (online * random.normal(40, 5, rows)).round(2)
    return {
        "a code and its name": {
            "region": _named(region),
            "code": np.array([7, 110, 215, 340, 900])[region],
        },
        "a name copied with slips": {"region": _named(region), "copy": _named(typed)},
        "a town and its county": {
            "town": _named(town),
            "county": _named(town // 4),
            "size": town**3,
        },
        "opposite flags": {"online": online * 1, "in_person": 1 - online},
        "a share and the rest": {"online": share, "in_person": (1 - share).round(2)},
        "one flag for each level": {f"in_{at}": (region == at) * 1 for at in range(5)},
        "an age and its band": {"age": age, "band": _named(age // 15)},
        "zero in half the rows": {"refund": refund},
        "two columns that are zero together": {
            "refund": refund,
            "items": online * random.poisson(9, rows),
        },
        "zero at random, and otherwise telling": {"refund": refund + online * 15 * truth},
    }


def with_remote(rows, apart, seed=0, size=150):
    """Three groups, and a fourth of `size` rows that lies `apart` from the nearest of them."""
    frame, truth = blobs(3, rows, 4, seed)
    centers = frame.groupby(truth).mean().to_numpy()
    random = np.random.default_rng([seed, 2])
    way = centers.mean(axis=0) + np.arange(2000)[:, None] * random.dirichlet([1] * 4) ** 0.5
    far = way[(np.linalg.norm(way[:, None] - centers, axis=2).min(axis=1) >= apart).argmax()]
    frame.iloc[:size], truth[:size] = (far + random.normal(size=(size, 4))).round(2), 3
    return frame, truth


def purchases(rows=3000, seed=0):
    """Customers on one continuum of keenness, in skewed amounts."""
    random = np.random.default_rng(seed)
    orders = 1 + random.poisson(random.gamma(0.5, 5, rows))
    spent = (orders * random.lognormal(3.3, 0.7, rows)).round(2)
    idle = (540 * random.beta(1, orders)).round()
    return pd.DataFrame({"idle_days": idle, "orders": orders, "spent": spent})


def two_groupings():
    """Three groups in four columns, and two others in three more."""
    (spending, by_spending), (habits, by_habits) = blobs(3, 900, 4), blobs(2, 900, 3, seed=1)
    frame = spending.add_prefix("spend_").join(habits.add_prefix("habit_"))
    return frame, by_spending, by_habits
