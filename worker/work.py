"""What the training process does for each kind of job. Files go under the attempt's own prefix."""

from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow.parquet

from models_store.job import Job
from models_store.settings import Settings
from models_store.store import Store, store_for
from models_store.tables import jobs
from peakmix.fitting.files import BLOCKS, LABELS, WORK
from peakmix.options import parse_options
from peakmix.runtime.context import Context
from peakmix.scoring.batch import Batch, report_on
from peakmix.scoring.drift import BatchTally
from peakmix.scoring.labels import write_parquet
from peakmix.tables.spool import Spool
from worker.child import report

_MOST_PARTS = 64


@dataclass(frozen=True)
class Done:
    result: dict[str, Any]
    parts: list[list[str]] = field(default_factory=list)
    """For a batch that fans out: the keys of each part's blocks."""


def warm_up() -> bool:
    """Load all that a fit needs by running a tiny one. Returns whether there is a GPU."""
    import torch

    from peakmix.fitting.fit import fit

    table = {name: [str(row % 2) + name for row in range(40)] for name in "ab"}
    with TemporaryDirectory() as folder:
        fit(table, parse_options({"params": {"steps": 10}}), Path(folder), Context())
    return torch.cuda.is_available()


def run(settings: Settings, job: Job) -> Done:
    store = store_for(settings)
    step = {
        "fit": _fit,
        "recut": _fit,
        "part": _score_part,
        "batch": _join_parts if job.artifacts else _read_batch,
    }
    with TemporaryDirectory() as folder:
        (out := Path(folder) / "out").mkdir()
        done = step[job.kind](store, job, Path(folder), out)
        store.blobs.put_folder(job.attempt_prefix, out)
    return done


def _fit(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    from peakmix.fitting.fit import fit, recut

    context = store.context(report).within(0, 0.98)
    if job.kind == "fit":
        fitted = fit(
            store.blobs.fetch(str(job.upload), scratch / "upload"),
            parse_options(job.options),
            out,
            context,
        )
        store.keep_encoders(fitted.model)
    else:
        source = store.jobs.source_of(job)
        model, upload = store.model(source), None
        store.blobs.fetch_folder(source.file(WORK), out / WORK)
        if model.featurizers and job.upload in store.blobs.keys(str(job.upload).rpartition("/")[0]):
            upload = store.blobs.fetch(str(job.upload), scratch / "upload")
        fitted = recut(model, job.options["k"], job.options.get("view", 0), out, context, upload)
    report("storing", 0.98)
    summary = {
        "options": fitted.options.model_dump(),
        "table": fitted.model.table.summary().model_dump(),
    }
    return Done(
        summary
        | {
            "warnings": [w.model_dump() for w in fitted.warnings],
            "unusable": [u.model_dump() for u in fitted.unusable],
        }
    )


def _read_batch(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    model = store.model(store.jobs.source_of(job))
    upload = store.blobs.fetch(str(job.upload), scratch / "upload")
    context = store.context(report).within(0, 0.5)
    batch = Batch.read(model, upload, parse_options(job.options).table, out / BLOCKS, context)
    if len(blocks := batch.blocks) == 1:
        write_parquet(batch.labels(), out / LABELS)
        blocks.paths[0].unlink()
        return Done(batch.report().model_dump())
    result = {"warnings": [each.model_dump() for each in batch.warnings]}
    keys = [f"{job.attempt_prefix}/{BLOCKS}/{path.name}" for path in blocks.paths]
    return Done(
        result, [part.tolist() for part in np.array_split(keys, min(len(keys), _MOST_PARTS))]
    )


def _score_part(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    for key in job.options["blocks"]:
        store.blobs.fetch(key, scratch / BLOCKS / Path(key).name)
    batch = Batch(store.model(store.jobs.source_of(job)), Spool(scratch / BLOCKS))
    write_parquet(batch.labels(), out / LABELS)
    return Done({"tallies": [each.model_dump() for each in batch.tallies]})


def _join_parts(store: Store, job: Job, scratch: Path, out: Path) -> Done:
    report("joining", 0.95)
    parts = sorted(
        store.jobs.where(jobs.c.parent_id == job.id), key=lambda part: part.options["position"]
    )
    files = (
        pyarrow.parquet.ParquetFile(store.blobs.fetch(part.file(LABELS), scratch / part.id))
        for part in parts
    )
    write_parquet((block for file in files for block in file.iter_batches()), out / LABELS)
    tallies = [BatchTally(**each) for part in parts for each in (part.result or {})["tallies"]]
    return Done(
        report_on(
            store.model(store.jobs.source_of(job)), (job.result or {})["warnings"], tallies
        ).model_dump()
    )
