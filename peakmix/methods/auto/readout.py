"""A ridge regression that leans on the few columns that matter.

It works on the Gram matrix, since scikit-learn's `RidgeCV` decomposes the rows for each fit, and a
guided fit makes twelve.
"""

import numpy as np

from peakmix.runtime.arrays import Floats, Indexes, Values

_PENALTIES = np.logspace(0, 5, 11)
_MOST_TERMS = 600  # of a wider table, those that follow the outcome most closely
_FLOOR = 0.1  # of the mean relevance, so that no column is shut out by chance
_CAUTION = 1.4  # plain cross-validation smooths too little (Kim and Gu 2004)


def fit_readout(terms: Floats, targets: Floats, weights: Values, groups: Indexes) -> Floats:
    """A weight for each term and target. The terms of one group are trusted or doubted together."""
    root = np.sqrt(weights / weights.mean(), dtype=np.float32)[:, None]
    x, y = (
        (each - np.average(each, 0, weights).astype(np.float32)) * root for each in (terms, targets)
    )
    closeness = np.linalg.norm(x.T @ y, axis=1) / (np.linalg.norm(x, axis=0) + 1e-6)
    kept = np.sort(np.argsort(-closeness, kind="stable")[:_MOST_TERMS])
    x, groups = x[:, kept], np.unique(groups[kept], return_inverse=True)[1]
    gram, moments = (x.T @ x).astype(float), (x.T @ y).astype(float)
    first = _ridge(gram, moments, y)
    within = gram * (groups[:, None] == groups)
    relevance = np.sqrt(np.bincount(groups, (first * (within @ first)).sum(axis=1)).clip(0))
    gain = np.sqrt(relevance / (relevance.mean() or 1) + _FLOOR)[groups, None]
    readout = np.zeros((terms.shape[1], y.shape[1]), np.float32)
    readout[kept] = gain * _ridge(gram * gain * gain.T, moments * gain, y)
    return readout


def _ridge(gram: Values, moments: Values, y: Floats) -> Values:
    """With the penalty that generalised cross-validation prefers."""
    strengths, axes = np.linalg.eigh(gram)
    strengths, along = strengths.clip(0), axes.T @ moments
    shrunk = 1 / (strengths + _PENALTIES[:, None])
    explained = (shrunk * (2 - shrunk * strengths)) @ (along**2).sum(axis=1)
    free = len(y) - 1 - _CAUTION * shrunk @ strengths
    errors = np.where(free > 0, ((y**2).sum() - explained) / free**2, np.inf)
    return np.asarray(axes @ (along * shrunk[errors.argmin(), :, None]))
