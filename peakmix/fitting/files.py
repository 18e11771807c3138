"""The names of the files that a fit leaves."""

MODEL = "model.safetensors"
LABELS = "labels.parquet"
CLUSTERS = "clusters.json"
GRAPH = "graph.json"
DISTRIBUTIONS = "distributions.json"
MAP_POINTS = "map.safetensors"
MAP = "map.json"
TAKEAWAY = "takeaway.safetensors"
"""This and the map itself are added when they are first asked for."""
PREVIEWS = "previews"
WORK = "work"
WORKSET = f"{WORK}/workset.safetensors"
BLOCKS = f"{WORK}/blocks"


def preview_name(place: int, row: int) -> str:
    """Within `PREVIEWS`, for the column at this place in the table."""
    return f"{row}-{place}"
