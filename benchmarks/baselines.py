"""The papers' baselines. OCIL, DPC-M and HOPCM are reconstructions from short descriptions."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from scipy.stats import entropy

from peakmix.peaks.density import cutoff_at, find_peaks, kernel_density, pair_distances
from peakmix.peaks.metric import inner
from peakmix.peaks.refine import overlaps
from peakmix.peaks.space import Space


def accuracy(truth, labels):
    """With clusters matched to classes by the Hungarian method."""
    table = overlaps(truth, np.asarray(labels, int))
    return table[linear_sum_assignment(-table)].sum() / len(truth)


def _weighted_one_hot(codes):
    """Every level's indicator, and its column's weight: the entropy per level."""
    parts = [np.eye(column.max() + 1)[column] for column in codes.T]
    weights = np.array([entropy(part.mean(axis=0)) / part.shape[1] for part in parts])
    spread = (
        np.repeat(weights / weights.sum(), [part.shape[1] for part in parts]) if parts else weights
    )
    return np.hstack([np.zeros((len(codes), 0)), *parts]), spread


def ocil(numbers, codes, k, seed):
    """Move each row to the cluster that it is most like; all numbers count as one column."""
    levels, weights = _weighted_one_hot(codes)
    members = np.zeros((len(levels), k))
    members[np.random.default_rng(seed).choice(len(levels), k, replace=False), np.arange(k)] = 1
    for _ in range(100):
        shares = members / np.maximum(members.sum(axis=0), 1)
        likeness = codes.shape[1] * (levels * weights) @ (levels.T @ shares)
        if numbers.shape[1]:
            likeness += softmax(-0.5 * cdist(numbers, shares.T @ numbers), axis=1)
        members, before = np.eye(k)[likeness.argmax(axis=1)], members
        if np.array_equal(members, before):
            break
    return members.argmax(axis=1)


def dpc_m(numbers, codes, k):
    """Density peaks at 1.5% on a joint distance, with each row following its parent."""
    levels, weights = _weighted_one_hot(codes)
    space = Space(np.hstack([numbers, levels * np.sqrt(weights * codes.shape[1] / 2)]))
    peaks = find_peaks(space, kernel_density(space, cutoff_at(pair_distances(space), 0.015)))
    return peaks.basins(peaks.ranked()[:k])


def hopcm(points, splits, k, seed, fuzziness=1.2, rounds=50):
    """Possibilistic c-means (Krishnapuram and Keller 1993) under the tensor distance.

    A centre is a weighted mean of tensors, so its distances follow from their inner products.
    As its authors advise, fuzzy c-means gives the start and each cluster's width.
    """
    gram = inner(points, points, splits).astype(float)

    def distances(memberships):
        weights = memberships**fuzziness
        weights /= weights.sum(axis=0)
        pulls = gram @ weights
        squared = gram.diagonal()[:, None] - 2 * pulls + (weights * pulls).sum(axis=0)
        return squared.clip(1e-12), weights

    memberships = np.zeros((len(points), k))
    memberships[np.random.default_rng(seed).choice(len(points), k, replace=False), range(k)] = 1
    for _ in range(rounds):
        memberships = softmax(np.log(distances(memberships)[0]) / (1 - fuzziness), axis=1)
    squared, weights = distances(memberships)
    widths = (weights * squared).sum(axis=0)
    for _ in range(rounds):
        memberships = expit(np.log(distances(memberships)[0] / widths) / (1 - fuzziness))
    return memberships.argmax(axis=1)
