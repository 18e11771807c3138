"""What the steps of publishing start from."""

from collections.abc import Mapping
from dataclasses import dataclass

from peakmix.fitting.workset import Workset
from peakmix.media.featurizer import Featurizer
from peakmix.methods.base import Sample
from peakmix.methods.survey import Survey
from peakmix.model.model import Scorer
from peakmix.tables.schema import Schema
from peakmix.tables.spool import Spool


@dataclass(frozen=True)
class Trained:
    """What a fit or a re-cut has at hand before it cuts."""

    table: Schema
    featurizers: Mapping[str, Featurizer]
    blocks: Spool
    workset: Workset
    sample: Sample
    survey: Survey
    standing: Scorer | None = None
    """A re-cut that asks for the clusters it has keeps their centres, whatever machine it is on."""
