"""What every file format is given."""

from dataclasses import dataclass, field

from peakmix.options import TableOptions
from peakmix.runtime.limits import Limits


@dataclass(frozen=True)
class Terms:
    """On which a table is read."""

    given: TableOptions
    limits: Limits
    usual: TableOptions = field(default_factory=TableOptions)
    """How a model's training file was written. Its encoding and sheet hold where they can."""
