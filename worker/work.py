"""What the training process does for each kind of job. Files go under the attempt's own prefix."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.parquet

from models_store.job import Job
from models_store.payloads import BatchRead, FitResult, JobResult, Part, PartResult
from models_store.settings import Settings
from models_store.store import Store, store_for
from peakmix.fitting import files
from peakmix.options import parse_options
from peakmix.runtime.context import Context
from peakmix.scoring.batch import Batch, report_on
from peakmix.scoring.labels import write_parquet
from peakmix.tables.spool import Spool
from worker.child import report
from worker.logs import event

if TYPE_CHECKING:  # the API imports this module too, and must not load PyTorch
    from peakmix.fitting.publish import Fitted

_MOST_PARTS = 64  # enough for a fleet of workers; each is a row to claim and to join


@dataclass(frozen=True)
class Done:
    """Work that went well."""

    result: JobResult
    parts: list[Part] = field(default_factory=list)
    """Into which a batch fans out."""


def warm_up() -> bool:
    """Load all that a fit needs by running a tiny one. Returns whether there is a GPU."""
    import sklearn.cluster  # noqa: F401  # with SciPy's tests and optimisers, for what the tiny table lacks

    from peakmix.fitting.fit import fit
    from peakmix.runtime.devices import why_no_gpu

    table = {name: [str(row % 2) + name for row in range(40)] for name in "ab"}
    with TemporaryDirectory() as folder:
        fit(table, parse_options({"params": {"steps": 10}}), Path(folder), Context())
    if why := why_no_gpu():
        event("no gpu", why=why)
    return not why


def run(settings: Settings, job: Job) -> Done:
    """Do the job, and store its files."""
    store = store_for(settings)
    step = {
        "fit": _fit,
        "recut": _recut,
        "simplify": _simplify,
        "part": _score_part,
        "batch": _join_parts if job.artifacts else _read_batch,
    }
    with TemporaryDirectory() as folder:
        (out := Path(folder) / "out").mkdir()
        done = step[job.kind](store, job, Path(folder), out)
        store.blobs.put_folder(job.attempt_prefix, out)
    return done


def _fit(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    from peakmix.fitting.fit import fit

    upload = store.blobs.fetch(str(job.upload), scratch / "upload")
    earlier = store.model(store.jobs.source_of(job)) if job.source_id else None
    fitted = fit(upload, job.given, out, store.context(report).within(0, 0.98), earlier)
    store.keep_encoders(fitted.model)
    return _stored(fitted)


def _recut(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    from peakmix.fitting.fit import recut

    source, given = store.jobs.source_of(job), job.given
    model, upload = store.model(source), None
    store.blobs.fetch_folder(source.file(files.WORK), out / files.WORK)
    if model.featurizers and store.has_upload(job):
        upload = store.blobs.fetch(str(job.upload), scratch / "upload")
    context = store.context(report).within(0, 0.98)
    return _stored(recut(model, given, out, context, upload))


def _simplify(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    from peakmix.fitting.simplify import simplify

    source = store.jobs.source_of(job)
    store.blobs.fetch_folder(source.file(files.WORK), out / files.WORK)
    return _stored(simplify(store.model(source), out, store.context(report).within(0, 0.98)))


def _stored(fitted: "Fitted") -> Done:
    report("storing", 0.98)
    return Done(
        FitResult(
            options=fitted.options,
            table=fitted.table,
            warnings=fitted.warnings,
            unusable=fitted.unusable,
        )
    )


def _read_batch(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    model = store.model(store.jobs.source_of(job))
    upload = store.blobs.fetch(str(job.upload), scratch / "upload")
    context = store.context(report).within(0, 0.5)
    batch = Batch.read(model, upload, job.given, out / files.BLOCKS, context)
    if len(batch.blocks) == 1:
        write_parquet(batch.labels(), out / files.LABELS)
        batch.blocks.paths[0].unlink()
        return Done(batch.report())
    keys = [f"{job.attempt_prefix}/{files.BLOCKS}/{path.name}" for path in batch.blocks.paths]
    shares = np.array_split(keys, min(len(keys), _MOST_PARTS))
    return Done(
        BatchRead(
            rows=sum(block.num_rows for block in batch.blocks),
            warnings=batch.warnings,
            as_of=batch.as_of,
        ),
        [Part(position=at, blocks=share.tolist()) for at, share in enumerate(shares)],
    )


def _score_part(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    for key in job.part.blocks:
        store.blobs.fetch(key, scratch / files.BLOCKS / Path(key).name)
    batch = Batch(store.model(store.jobs.source_of(job)), Spool(scratch / files.BLOCKS))
    write_parquet(batch.labels(), out / files.LABELS)
    return Done(PartResult(tallies=batch.tallies))


def _join_parts(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    report("joining", 0.95)
    parts = store.jobs.parts_of(job)
    paths = (store.blobs.fetch(part.file(files.LABELS), scratch / part.id) for part in parts)
    blocks = (pyarrow.parquet.ParquetFile(path).iter_batches() for path in paths)
    write_parquet(chain.from_iterable(blocks), out / files.LABELS)
    tallies = [each for part in parts for each in part.result_as(PartResult).tallies]
    model = store.model(store.jobs.source_of(job))
    read = job.result_as(BatchRead)
    return Done(report_on(model, read.warnings, tallies, read.as_of))
