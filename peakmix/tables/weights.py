"""The rows' weights, and a sample in which rows stand in proportion to them."""

import numpy as np

from peakmix.errors import PeakmixError, listed, quoted
from peakmix.runtime.arrays import Indexes, Values
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool
from peakmix.tables.typed import ROW, whole_column

_LEAST_ROWS = 300  # however uneven the weights: under these, groups are lost to chance
_LEAST_CHANCE = 0.15  # so that a light group of a hundred rows keeps enough to be found


def weights_of(schema: Schema, blocks: Spool) -> Values | None:
    """Of every row, if the table has a column of them. Their mean is 1."""
    for column in schema.with_role("weight"):
        weights, name = whole_column(blocks, column.name), quoted(column.name)
        if (bad := ~(weights >= 0)).any():
            rows = listed(whole_column(blocks, ROW)[bad][:10].astype(int).tolist(), int(bad.sum()))
            raise PeakmixError(
                "invalid_weights",
                f"The weight {name} is blank, negative or no number in row {rows}. "
                "Give each row a weight of 0 or more; 0 keeps it out of the fit.",
            )
        if not weights.any():
            raise PeakmixError("invalid_weights", f"The weight {name} is 0 in every row.")
        scaled = weights / weights.max()
        return np.asarray(scaled / scaled.mean())
    return None


def by_weight(order: Indexes, weights: Values, size: int) -> tuple[Indexes, Values]:
    """Up to `size` of the rows in `order`, and the weight that each of those stands for.

    Light rows are thinned out. No heavy row is repeated, since copies would pass for a density
    peak; so the sample is about as large as the weights' effective size (Kish 1965).
    """
    own = weights[order]
    finest = own.sum() / size
    step, least = max(own @ own / own.sum(), finest), min(len(own) / 2, _LEAST_ROWS, size / 2)
    while np.minimum(own / step, 1).sum() < least:
        step /= 1.25
    return drawn_by(order, own, np.maximum(own / step, np.minimum(own / finest, _LEAST_CHANCE)))


def drawn_by(rows: Indexes, weights: Values, chances: Values) -> tuple[Indexes, Values]:
    """Each of the `rows` by its chance, in even steps; and the weight that it then stands for."""
    chances = chances.clip(max=1)
    drawn = np.diff(np.ceil(np.cumsum(chances) - 1e-6), prepend=0) > 0
    return rows[drawn], (weights / chances)[drawn]
