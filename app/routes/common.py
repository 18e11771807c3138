"""What the routes of jobs and of batches have in common."""

import asyncio
import pathlib
import re
import time
from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Annotated, Literal
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet
from fastapi import File, Form, Header, Path, Query, UploadFile
from fastapi.responses import StreamingResponse

from app.services import Services
from models_store.job import ACTIVE, Job, Kind, upload_gone
from models_store.store import Store
from peakmix.fitting.files import LABELS
from peakmix.formats.source import empty_file
from peakmix.formats.terms import Terms
from peakmix.options import Included
from peakmix.scoring.joining import with_inputs
from peakmix.scoring.labels import as_csv, as_parquet, with_cluster_names
from peakmix.tables.schema import Schema

_LONGEST_WAIT = 600  # seconds; the client's own timeout
_LONGEST_STEM = 50  # characters; at four bytes each, a name stays within a file system's 255
_EXAMPLE = '{"outcome": "defaulted", "ignore": ["branch"], "columns": {"income": {"weight": 2}}}'
JobId = Annotated[str, Path(description="The `id` of a job.")]
Upload = Annotated[
    UploadFile, File(description="CSV, xlsx, Parquet or JSON Lines; gzipped, or zipped with media.")
]
OptionsField = Annotated[
    str | UploadFile | None,
    Form(description="JSON, in the form of the `Options` schema.", examples=[_EXAMPLE]),
]
Wait = Annotated[
    float,
    Query(
        ge=0,
        allow_inf_nan=False,
        description=f"Answer when it ends, or after so many seconds (at most {_LONGEST_WAIT}).",
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        max_length=255,
        pattern=r"^[ -~]*$",
        description="A repeat with the same key gives the same job.",
    ),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most entries on the page.")]
JOB_ID = "^[0-9a-f]{32}$"
Before = Annotated[str | None, Query(pattern=JOB_ID, description="The `next` of the page before.")]
Format = Annotated[Literal["csv", "parquet"], Query(description="Of the file.")]
Include = Annotated[Included, Query(description="Which of the upload's columns come with them.")]
LABELS_ANSWER: dict[int | str, dict[str, object]] = {
    200: {"content": {"text/csv": {}, "application/vnd.apache.parquet": {}}}
}


def options_text(field: str | UploadFile | None) -> str | bytes | None:
    """`-F options=@options.json` sends a file."""
    return field if field is None or isinstance(field, str) else field.file.read(1 << 20)


def filename_of(file: UploadFile) -> str:
    """Safe to store and to show. An empty upload is refused."""
    if not file.size:
        raise empty_file()
    return "".join(filter(str.isprintable, file.filename or ""))[:255]


async def wait_for(
    services: Services, workspace: str, job_id: str, kinds: tuple[Kind, ...], wait: float
) -> Job:
    """The job, once it has ended or `wait` seconds have passed."""
    started = time.monotonic()
    while True:
        job = await asyncio.to_thread(services.store.jobs.get, workspace, job_id, kinds)
        waited = time.monotonic() - started
        left = min(wait, _LONGEST_WAIT) - waited
        if job.status not in ACTIVE or left <= 0 or services.stopping.is_set():
            return job
        await asyncio.sleep(min(left, 0.25, 0.015 + waited / 100))


def disposition(job: Job, what: str, how: str = "attachment") -> dict[str, str]:
    """The header that names a file after its job, as in `orders-1a2b3c-labels.csv` (RFC 6266)."""
    stem = re.sub(r"\W+", "-", (job.filename or "").partition(".")[0])[:_LONGEST_STEM].strip("-")
    name = f"{stem or 'job'}-{job.id[-6:]}-{what}"
    plain = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)
    return {"Content-Disposition": f"{how}; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"}


def download(chunks: Iterator[bytes], media_type: str, job: Job, what: str) -> StreamingResponse:
    """An answer that a browser saves."""
    return StreamingResponse(chunks, media_type=media_type, headers=disposition(job, what))


def labels_of(
    services: Services, job: Job, names: dict[int, str], form: str, table: Schema | None = None
) -> StreamingResponse:
    """A job's or a batch's labels with the clusters' `names`, streamed as CSV or as Parquet.

    With the model's `table`, the upload is read again, and all its columns come with them.
    """
    file = pyarrow.parquet.ParquetFile(
        pa.PythonFile(services.store.blobs.open(job.file(LABELS)), "r")
    )
    blocks: Iterator[pa.RecordBatch] = (with_cluster_names(b, names) for b in file.iter_batches())
    if table:
        blocks = _with_upload(services.store, job, blocks, table, typed=form == "parquet")
        blocks = chain([next(blocks)], blocks)  # so that any refusal comes before the answer begins
    if form == "parquet":
        return download(as_parquet(blocks), "application/vnd.apache.parquet", job, "labels.parquet")
    return download(as_csv(blocks), "text/csv", job, "labels.csv")


def _with_upload(
    store: Store, job: Job, labels: Iterator[pa.RecordBatch], table: Schema, typed: bool
) -> Iterator[pa.RecordBatch]:
    if not store.has_upload(job):
        raise upload_gone()
    terms = Terms(job.given.table if job.kind == "batch" else table.conventions, store.settings)
    with TemporaryDirectory(prefix="peakmix-") as folder:
        upload = store.blobs.fetch(str(job.upload), pathlib.Path(folder) / "upload")
        yield from with_inputs(labels, table, upload, terms, typed)
