"""What a typed table must offer for the options, in a fit and in a look ahead at one."""

import numpy as np

from peakmix.columns.base.column import Column
from peakmix.errors import PeakmixError, quoted
from peakmix.options import Options
from peakmix.runtime.arrays import Values

LEAST_ROWS = 5
_LEAST_GUIDING = 30  # six rows in each fold


def check_size(options: Options, rows: int, distinct: int) -> None:
    """Refuse a table that is too small for the options."""
    if (k := options.bounds[0]) > distinct:
        message = f"`k` is {k}, but there are only {distinct:,} distinct rows. Lower it."
        raise PeakmixError("k_too_large", message)
    if rows < LEAST_ROWS:
        message = (
            f"Too few rows to cluster: the table has {rows}, and at least {LEAST_ROWS} are needed."
        )
        raise PeakmixError("too_few_rows", message)


def check_guiding(outcome: Column, values: Values) -> None:
    """Refuse an outcome whose `values` could not guide a fit."""
    known = values[~np.isnan(values)]
    if len(known) < _LEAST_GUIDING or not np.ptp(known):
        raise PeakmixError(
            "too_few_rows",
            f"To guide the fit, {quoted(outcome.name)} must vary, and be known in "
            f"{_LEAST_GUIDING} rows or more. Leave out `guide`.",
        )
