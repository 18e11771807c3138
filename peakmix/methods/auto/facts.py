"""Columns that state one fact: a code and its name, a town and its county, a share and the rest.

Such columns predict each other perfectly whatever the groups are, so they count as one.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from peakmix.methods.auto.marginals import ranks_of
from peakmix.runtime.arrays import Floats, Indexes, Mask, Values

_DETERMINED = 0.88
"""Copies that differ in a few cells in a hundred pass; so does a correlation above 0.99."""
_WORTH_CHECKING = 0.15  # of the simpler column's information, which binning may mostly hide
_MOST_ROWS = 1000  # the coefficient is then right to about 0.03


def find_facts(
    values: Values, categorical: Mask, linked: Mask, shared: Floats
) -> tuple[Indexes, Mask]:
    """Each column's fact, and the numbers that are only a category's code or attribute.

    Only `linked` pairs are looked at. `shared` is their information; its diagonal, entropies.
    """
    # Equal rows lie side by side in a sample, where they would seem to predict each other.
    values = values[np.random.default_rng(0).permutation(len(values))[:_MOST_ROWS]]
    own = np.diag(shared)
    strong = linked & (shared >= _WORTH_CHECKING * np.minimum.outer(own, own))
    ranks = np.where(categorical, values, np.apply_along_axis(ranks_of, 0, values))
    ranks[ranks < 0] = np.nan  # rare categories are pooled under one code
    determines = np.zeros_like(linked)
    for at in np.flatnonzero(strong.any(axis=1)):
        others = np.flatnonzero(strong[at])
        share = _determined(ranks[:, at], categorical[at], ranks[:, others], categorical[others])
        determines[at, others] = share >= _DETERMINED
    fact = connected_components(determines | (linked & _exclusive(values)), directed=False)[1]
    return fact.astype(np.intp), determines[categorical].any(axis=0) & ~categorical


def _determined(by: Values, named: bool, others: Values, categorical: Mask) -> Floats:
    """How much less `others` change between neighbours in `by` than between any two rows.

    For numbers this is Chatterjee's coefficient (2021).
    """
    order = np.argsort(by, kind="stable")[: np.count_nonzero(~np.isnan(by))]
    beside = np.diff(by[order]) == 0 if named else slice(None)

    def change(steps: Values) -> Floats:
        steps = np.minimum(np.abs(steps), np.where(categorical, 1, np.inf))
        count = np.count_nonzero(~np.isnan(steps), axis=0)
        return np.asarray(np.nansum(steps, axis=0) / np.where(count >= 10, count, np.nan))

    near, anywhere = np.diff(others[order], axis=0)[beside], np.diff(others[np.sort(order)], axis=0)
    return np.asarray(1 - (change(near) + 1e-9) / (change(anywhere) + 1e-9))


def _exclusive(values: Values) -> Mask:
    """Pairs of flags that are never raised together: a category spread over columns."""
    raised = values == np.fmax.reduce(values)
    flags = (raised | (values == np.fmin.reduce(values))).all(axis=0)
    raised = (raised ^ (raised.mean(axis=0) > 0.5)).astype(np.float32)
    return np.asarray(np.outer(flags, flags) & (raised.T @ raised == 0))
