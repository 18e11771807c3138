"""What a fit keeps for its re-cuts, beside the typed blocks."""

from peakmix.errors import Notice
from peakmix.methods.survey import Survey
from peakmix.runtime.stored import Array, Stored


class Workset(Stored, frozen=True):
    """The order of the rows, the sample, and what was learnt of it."""

    order: Array
    """Every row's position, in hash order."""
    distinct: int
    sample: Array
    """The positions of the rows that were fitted."""
    weights: Array | None = None
    """What each of those stands for, if the table has weights."""
    survey: Survey | None = None
    """Format 1 has none, and only its model's embedding."""
    warnings: list[Notice]
    """Those from reading the file."""
