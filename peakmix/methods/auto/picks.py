"""From the chooser's judgement to the candidates that are published."""

import numpy as np
from numpy.typing import NDArray

from peakmix.methods.auto import chooser
from peakmix.methods.auto.pool import Pool
from peakmix.methods.auto.spaces import Name
from peakmix.methods.base import Sample
from peakmix.methods.survey import DIFFERENT, Grouping
from peakmix.options import MOST_VIEWS
from peakmix.peaks.placing import SLIGHT, kept_by_means
from peakmix.runtime.arrays import Floats

_WORTH_A_VIEW = 0.015  # by which a further view must raise the expected best agreement
_HELD = 0.985  # the share of rows that a space must give back by the means alone
_SEED_NOISE, _RERUNS = 0.04, 12
"""A candidate's merit moves by less than this from one seed to another, in four tables of five."""


def further_views(first: int, belief: Floats, agreement: Floats, allowed: Floats) -> list[int]:
    """Add in turn the candidate that most raises the expected best agreement with the truth."""
    views = [first]
    while len(views) < MOST_VIEWS:
        covered = agreement[views].max(axis=0)
        gain = (np.maximum(agreement, covered) - covered) @ belief * allowed * (covered < DIFFERENT)
        if gain.max() < _WORTH_A_VIEW:
            break
        views.append(int(gain.argmax()))
    return views


class Picks:
    """The best of a pool, overall and for each k."""

    def __init__(self, sample: Sample, pool: Pool) -> None:
        self._pool = pool
        self._belief, merit = chooser.shipped()(pool.evidence, pool.agreement)
        self._k = np.array([each.labels.max() + 1 for each in pool.candidates])
        weighted = any(column.weight != 1 for column in sample.columns)
        self._allowed = np.array([not weighted or each.heeds_weights for each in pool.candidates])
        # With rounding undone, a few kinds of row can spread into more clusters than that.
        self._allowed &= self._k <= len({row.tobytes() for row in sample.rows.values})
        self._merit = np.where(self._allowed, merit, -np.inf)
        levels = np.unique(self._k[self._allowed & (self._k > 1)]).tolist()
        self.scores = {k: float(np.exp(self._among(k).max() - self._merit.max())) for k in levels}

    def best(self, k: int | None = None) -> int:
        """The candidate of greatest merit, among those with `k` clusters if it is given."""
        return int(self._among(k).argmax())

    def views(self, first: int) -> list[int]:
        """Up to three candidates that differ."""
        return further_views(first, self._belief, self._pool.agreement, self._allowed * 1.0)

    def grouping(self, at: int, k: int | None = None) -> Grouping:
        """With its rivals: those that would win, at that `k` or at any, were the seed another."""
        pool = self._pool
        noise = np.random.default_rng(0).normal(0, _SEED_NOISE, (_RERUNS, len(self._k)))
        winners = (self._among(k) + noise).argmax(axis=1) if at == self.best(k) else []
        return Grouping(
            space=pool.spaces.named[self._space(at)],
            labels=self._labels(at),
            rivals=[self._labels(int(each)) for each in winners],
        )

    def _space(self, at: int) -> Name:
        """The learned space wherever it holds the partition, since it leaves the noise out."""
        candidate = self._pool.candidates[at]

        def kept(name: Name) -> float:
            return kept_by_means(self._pool.spaces.points[name][self._pool.rows], candidate.labels)

        wanted = max(_HELD, kept(candidate.space) - SLIGHT)
        plainer: tuple[Name, ...] = ("learned", "standard")
        return next((name for name in plainer if kept(name) >= wanted), candidate.space)

    def _among(self, k: int | None) -> Floats:
        return np.where(self._k == k, self._merit, -np.inf) if k else self._merit

    def _labels(self, at: int) -> NDArray[np.int16]:
        labels = self._pool.scored.labels.astype(np.int16)
        if at:
            labels[:] = -1
            labels[self._pool.rows] = self._pool.candidates[at].labels
        return labels
