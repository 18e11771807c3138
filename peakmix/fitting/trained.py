"""What the steps of publishing start from."""

from collections.abc import Mapping
from dataclasses import dataclass

from peakmix.fitting.workset import Workset
from peakmix.media.featurizer import Featurizer
from peakmix.methods.base import Sample
from peakmix.methods.survey import Survey
from peakmix.model.model import Model, Scorer
from peakmix.runtime.arrays import Values
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool


@dataclass(frozen=True)
class Trained:
    """What a fit or a re-cut knows before it cuts."""

    table: Schema
    featurizers: Mapping[str, Featurizer]
    blocks: Spool
    weights: Values | None
    """Of every row."""
    workset: Workset
    sample: Sample
    survey: Survey
    earlier: Model | None = None
    """The model whose clusters hand on their ids and names."""
    standing: Scorer | None = None
    """A re-cut that starts from the clusters it has keeps their centres, on whatever machine."""
    recut_of: Model | None = None
    """Whose clusters hand on their names and colours, though not their ids."""
