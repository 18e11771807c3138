"""The files that a fit leaves, and among them the working set that serves re-cuts and maps."""

from peakmix.errors import Notice
from peakmix.stored import Array, Stored
from peakmix.survey import Survey

MODEL = "model.safetensors"
LABELS = "labels.parquet"
CLUSTERS = "clusters.json"
GRAPH = "graph.json"
DISTRIBUTIONS = "distributions.json"
MAP_POINTS = "map.safetensors"
PREVIEWS = "previews"
WORK = "work"
WORKSET = f"{WORK}/workset.safetensors"
BLOCKS = f"{WORK}/blocks"


class Workset(Stored, frozen=True):
    order: Array
    """Every row's position, in hash order."""
    distinct: int
    sample: Array
    """The positions of the rows that were fitted."""
    survey: Survey | None = None
    """Format 1 has none, and only its model's embedding."""
    warnings: list[Notice]
    """Those from reading the file."""
