"""Which rows a fit learns from."""

from dataclasses import replace

import numpy as np

from peakmix.methods.base import Sample
from peakmix.methods.registry import method_of
from peakmix.options import Options
from peakmix.runtime.arrays import Indexes, Values
from peakmix.runtime.devices import choose_device
from peakmix.runtime.progress import Progress
from peakmix.tables.sample import Ranked, rows_at
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import whole_column
from peakmix.tables.weights import by_weight


def rank(table: Schema, blocks: Spool, weights: Values | None, guided: bool) -> Ranked:
    """Rows that are alike in the fit's columns are ordered by whatever else the fit reads."""
    ties = [whole_column(blocks, c.name) for c in table.with_role("outcome") if guided]
    return Ranked.of(
        blocks, table.with_role("feature"), ties + ([] if weights is None else [weights])
    )


def draw_sample(
    ranked: Ranked, options: Options, progress: Progress, weights: Values | None = None
) -> tuple[Indexes, Sample]:
    """An even sample and its rows' positions. Rows of any remote group join it."""
    method = method_of(options)
    chosen, own = choose(ranked, weights, method.params.sample_rows)
    rows = rows_at(ranked.blocks, chosen, ranked.features)
    sample = Sample(rows, ranked.features, options.seed, choose_device(options.device), progress)
    if options.guide:
        return chosen, replace(sample, weights=own)
    remote, joining = method.find_remote(ranked, rows.values)
    if len(joining := joining[~np.isin(joining, chosen)]):
        chosen = np.r_[chosen, joining]
        rows = rows_at(ranked.blocks, chosen, ranked.features)
        own = None if own is None or weights is None else np.r_[own, weights[joining]]
    return chosen, replace(sample, rows=rows, remote=remote, weights=own)


def choose(ranked: Ranked, weights: Values | None, size: int) -> tuple[Indexes, Values | None]:
    """The positions of up to `size` rows; and what each stands for, if their weights differ."""
    if weights is None or not np.ptp(weights[ranked.order]):
        return ranked.choose(size), None
    return by_weight(ranked.order, weights, ranked.room(size))
