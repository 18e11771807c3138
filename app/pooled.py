"""Work that the API hands to its pool of processes, apart from scoring."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models_store.job import Job
from models_store.settings import Settings
from models_store.store import store_for
from peakmix.fitting.files import MAP_POINTS, WORK
from peakmix.fitting.succession import map_clusters
from peakmix.options import Options
from peakmix.profiles.map import MapPoints
from peakmix.results.clusters import Move
from peakmix.results.table import Inspection
from peakmix.tables.reading import inspect


def inspect_file(settings: Settings, path: str, options: Options) -> Inspection:
    """How a fit would read an upload."""
    return inspect(Path(path), options, store_for(settings).context())


def lay_out_map(settings: Settings, job: Job) -> bytes:
    """A job's map, as JSON."""
    points = MapPoints.from_bytes(store_for(settings).blobs.get(job.file(MAP_POINTS)))
    return points.lay_out().model_dump_json().encode()


def map_old_to_new(settings: Settings, old: Job, new: Job) -> list[Move]:
    """Where the rows of one job's clusters go in another's."""
    store = store_for(settings)
    with TemporaryDirectory() as folder:
        store.blobs.fetch_folder(old.file(WORK), Path(folder) / WORK)
        return map_clusters(store.model(old), store.model(new), Path(folder))
