"""Work that the API hands to its pool of processes, apart from scoring."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models_store.job import Job
from models_store.settings import Settings
from models_store.store import store_for
from peakmix.fitting.files import MAP_POINTS, WORK
from peakmix.fitting.succession import compare_stored, precedent_of
from peakmix.options import Options
from peakmix.profiles.map import MapPoints
from peakmix.results.clusters import Comparison
from peakmix.results.table import Inspection
from peakmix.tables.reading import inspect


def inspect_file(
    settings: Settings, path: str, options: Options, earlier: Job | None
) -> Inspection:
    """How a fit would read an upload."""
    store = store_for(settings)
    precedent = precedent_of(store.model(earlier), options) if earlier else None
    return inspect(Path(path), options, store.context(), precedent)


def lay_out_map(settings: Settings, job: Job) -> bytes:
    """A job's map, as JSON."""
    points = MapPoints.from_bytes(store_for(settings).blobs.get(job.file(MAP_POINTS)))
    return points.lay_out().model_dump_json().encode()


def compare_jobs(settings: Settings, old: Job, new: Job, owner: Job) -> Comparison | None:
    """On the rows of the `owner`, which is one of the two."""
    store = store_for(settings)
    models = {job.id: store.model(job) for job in (old, new)}
    with TemporaryDirectory() as folder:
        store.blobs.fetch_folder(owner.file(WORK), Path(folder) / WORK)
        return compare_stored(models[old.id], models[new.id], models[owner.id], Path(folder))
