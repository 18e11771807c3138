"""Work that the API hands to its pool of processes, apart from scoring."""

from pathlib import Path
from tempfile import TemporaryDirectory

from models_store.job import Job
from models_store.payloads import FitResult
from models_store.settings import Settings
from models_store.store import Store, store_for
from peakmix.exports.study import Study
from peakmix.fitting.files import MAP_POINTS, WORK
from peakmix.fitting.inspection import inspect
from peakmix.fitting.specimens import stored_specimens
from peakmix.fitting.succession import compare_stored, precedent_of
from peakmix.model.takeaway import MapPoints, Takeaway
from peakmix.options import Options, ReportFormat, SqlDialect
from peakmix.profiles.map import lay_out
from peakmix.results.comparison import Comparison
from peakmix.results.plots import Map
from peakmix.results.rules import Rules
from peakmix.results.table import Inspection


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
    return lay_out(points).model_dump_json().encode()


def compare_jobs(settings: Settings, old: Job, new: Job, owner: Job) -> Comparison | None:
    """On the rows of the `owner`, which is one of the two."""
    store = store_for(settings)
    models = {job.id: store.model(job) for job in (old, new)}
    with TemporaryDirectory() as folder:
        store.blobs.fetch_folder(owner.file(WORK), Path(folder) / WORK)
        return compare_stored(models[old.id], models[new.id], models[owner.id], Path(folder))


def work_out(settings: Settings, job: Job) -> bytes:
    """A job's scorecard and rules; neither, once retention has removed its rows."""
    store = store_for(settings)
    with TemporaryDirectory(prefix="peakmix-") as folder:
        model, rows = store.model(job), None
        if not job.expired_at:
            store.blobs.fetch_folder(job.file(WORK), Path(folder) / WORK)
            rows = stored_specimens(model, Path(folder))
        return Study(model, rows=rows).takeaway().to_bytes()


def study_of(store: Store, job: Job, known: Takeaway) -> Study:
    """With the job's present names, its warnings and its map's points."""
    points = MapPoints.from_bytes(store.blobs.get(job.file(MAP_POINTS)))
    more = {"map": points, "warnings": job.result_as(FitResult).warnings}
    return Study(store.model(job), known.model_copy(update=more))


def write_query(
    settings: Settings, job: Job, known: Takeaway, dialect: SqlDialect, table: str
) -> str:
    """A job's SQL."""
    return study_of(store_for(settings), job, known).sql(dialect, table)


def phrase_rules(settings: Settings, job: Job, known: Takeaway) -> Rules:
    """A job's rules."""
    return study_of(store_for(settings), job, known).require_rules()


def write_report(
    settings: Settings, job: Job, known: Takeaway, places: bytes | None, form: ReportFormat
) -> bytes:
    """A job's report. `places` is its map, as JSON."""
    found = Map.model_validate_json(places) if places else None
    return study_of(store_for(settings), job, known).report(form, job.filename, found)
