"""The rows whose outcome guides a fit, and labels for them that their own outcome did not touch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from peakmix.columns.base.column import Column
from peakmix.columns.base.scalar import Scalar, scalars_of
from peakmix.fitting.checks import check_guiding
from peakmix.fitting.sampling import choose
from peakmix.fitting.trained import Trained
from peakmix.methods.auto.marginals import ranks_of
from peakmix.methods.base import FOLDS, Guide
from peakmix.model.model import Scorer
from peakmix.profiles.rates import Blind
from peakmix.runtime.arrays import Floats, Indexes, Values
from peakmix.scoring.score import score_block
from peakmix.tables.sample import Ranked, content_hashes, rows_at
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import whole_column

_GUIDING_ROWS, _GUIDING_CELLS = 20_000, 5_000_000  # a readout gains little from more
_MOST_CLASSES = 20  # rarer classes count as none of these
_COPIES = 5  # more rows than these that are alike are taken for different people


class Dealt(NamedTuple):
    """Each row's fold, and a number that it shares only with its copies."""

    folds: Indexes
    cases: Indexes


def draw_guide(
    table: Schema, ranked: Ranked, weights: Values | None, folds: Indexes
) -> Guide | None:
    """None if the table lacks the outcome, as that of a refit may."""
    for column in scalars_of(table.with_role("outcome")):
        values = whole_column(ranked.blocks, column.name)
        known = ranked.among(~np.isnan(values))
        check_guiding(column, values[known.order])
        size = min(_GUIDING_ROWS, _GUIDING_CELLS // len(ranked.features))
        chosen, own = choose(known, weights, size)
        return Guide(
            rows_at(ranked.blocks, chosen, ranked.features),
            _targets(column, values[chosen]),
            folds[chosen],
            np.ones(len(chosen)) if own is None else own,
        )
    return None


def _targets(column: Scalar, values: Values) -> Floats:
    """Ranks, so that a few large amounts do not rule; or a column for each class."""
    if column.ordered:
        return np.asarray(ranks_of(values)[:, None] / len(values), np.float32)
    codes, counts = np.unique(values, return_counts=True)
    common = codes[np.argsort(-counts, kind="stable")[: 1 if len(codes) == 2 else _MOST_CLASSES]]
    return np.asarray(values[:, None] == common, np.float32)


def deal(blocks: Spool, columns: Sequence[Column], order: Indexes) -> Dealt:
    """A row's fold follows from its values, so that a copy of it, in this table or in a refit's,
    lies in the same one. Only a kind of row that is common is dealt out by chance."""
    hashes = content_hashes(blocks, columns)[order]
    _, kinds, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    common = counts[kinds] > _COPIES
    by_chance = np.random.default_rng(0).integers(FOLDS, size=len(order))
    folds, cases = np.empty((2, len(order)), np.intp)
    folds[order] = np.where(common, by_chance, (hashes % FOLDS).astype(np.intp))
    cases[order] = np.where(common, len(counts) + order, kinds)
    return Dealt(folds, cases)


def blind_labels(trained: Trained, scorer: Scorer) -> Blind:
    """Each row's cluster, by the judge that never saw the outcomes of its fold."""
    columns = trained.sample.columns
    folds, cases = deal(trained.blocks, columns, trained.workset.order)
    labels, start = np.empty_like(folds), 0
    for block in trained.blocks:
        for fold in range(FOLDS):
            judge = scorer.model_copy(update={"embedding": scorer.embedding.blind_to(fold)})
            if len(own := np.flatnonzero(folds[start : start + block.num_rows] == fold)):
                scores = score_block(judge, columns, block.take(own))
                labels[start + own] = np.concatenate([each.cluster for each in scores])
        start += block.num_rows
    return Blind(folds, cases, labels)
