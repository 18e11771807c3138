"""Score whole files."""

from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Form, Path, Query
from fastapi.responses import StreamingResponse

from app.routes.common import (
    JOB_ID,
    LABELS_ANSWER,
    Before,
    Format,
    IdempotencyKey,
    Include,
    Limit,
    OptionsField,
    Upload,
    Wait,
    filename_of,
    labels_of,
    options_text,
    wait_for,
)
from app.routes.results import clusters_of
from app.services import Shared, Workspace
from app.views import BatchPage, BatchView
from models_store.job import Kind
from peakmix.errors import PeakmixError
from peakmix.options import batch_options
from peakmix.scoring.batch import BatchReport

router = APIRouter(prefix="/batches", tags=["Batches"])
BatchId = Annotated[str, Path(description="The `id` of a batch.")]
_BATCH: tuple[Kind, ...] = ("batch",)


@router.post("", status_code=202)
def create_batch(
    file: Upload,
    services: Shared,
    workspace: Workspace,
    after: BackgroundTasks,
    job_id: Annotated[str | None, Form(description="A job that has succeeded.")] = None,
    model: Annotated[str | None, Form(description="A model's name, in place of `job_id`.")] = None,
    options: OptionsField = None,
    idempotency_key: IdempotencyKey = None,
) -> BatchView:
    """Upload a file to score by `job_id` or `model`. Its options are `table` and `optional`."""
    if (job_id is None) == (model is None):
        raise PeakmixError("invalid_request", "Give either `job_id` or `model`.")
    given = batch_options(options_text(options))
    job_id = job_id or services.store.first_meant(workspace, model, idempotency_key)
    source = services.store.resolve(workspace, job_id, model)
    batch = services.store.jobs.submit(
        workspace,
        "batch",
        file.file,
        filename_of(file),
        given,
        idempotency_key or None,
        source.id,
    )
    after.add_task(services.broker.wake)
    return BatchView.of(batch)


@router.get("")
def list_batches(
    services: Shared,
    workspace: Workspace,
    limit: Limit = 50,
    before: Before = None,
    job_id: Annotated[
        str | None, Query(pattern=JOB_ID, description="Only those that this job scored.")
    ] = None,
    model: Annotated[
        str | None, Query(description="Only those of the jobs that this name has stood for.")
    ] = None,
) -> BatchPage:
    """The workspace's batches, newest first."""
    sources = None if job_id is None else {job_id}
    if model is not None:
        named = {each.job_id for each in services.store.names.history(workspace, model)}
        sources = named & (sources or named)
    found = services.store.jobs.page(workspace, limit + 1, before, _BATCH, sources)
    views = list(map(BatchView.of, found[:limit]))
    return BatchPage(batches=views, next=views[-1].id if len(found) > limit else None)


@router.get("/{batch_id}")
async def get_batch(
    batch_id: BatchId, services: Shared, workspace: Workspace, wait: Wait = 0
) -> BatchView:
    """The batch, with its `drift` once it has succeeded."""
    return BatchView.of(await wait_for(services, workspace, batch_id, _BATCH, wait))


@router.get("/{batch_id}/labels", response_class=StreamingResponse, responses=LABELS_ANSWER)
def get_batch_labels(
    batch_id: BatchId,
    services: Shared,
    workspace: Workspace,
    format: Format = "csv",
    include: Include = "identifiers",
) -> StreamingResponse:
    """As a job's labels, with an `error` for each row that could not be scored."""
    batch = services.store.jobs.get(workspace, batch_id, _BATCH).require_success()
    try:
        job = services.store.jobs.get(workspace, str(batch.source_id))
    except PeakmixError:  # 0.1.0 kept the batches of a job that was deleted
        if include == "all":
            raise
        return labels_of(services, batch, batch.result_as(BatchReport).names_by_id, format)
    table = services.store.model(job).table if include == "all" else None
    return labels_of(services, batch, clusters_of(job, services).names, format, table)


@router.post("/{batch_id}/cancel")
def cancel_batch(batch_id: BatchId, services: Shared, workspace: Workspace) -> BatchView:
    """Stop a batch that has not ended."""
    return BatchView.of(services.store.jobs.cancel(workspace, batch_id, _BATCH))


@router.delete("/{batch_id}", status_code=204)
def delete_batch(batch_id: BatchId, services: Shared, workspace: Workspace) -> None:
    """Remove a batch with its upload and its labels."""
    services.store.jobs.delete(workspace, batch_id, _BATCH)
