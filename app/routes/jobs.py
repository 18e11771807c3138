"""Start, watch, cancel and delete jobs."""

import asyncio
import shutil
from tempfile import NamedTemporaryFile
from typing import Annotated, Self

from fastapi import APIRouter, BackgroundTasks, Query, Response
from pydantic import BaseModel, Field, model_validator

from app.pooled import inspect_file
from app.routes.common import (
    IdempotencyKey,
    JobId,
    OptionsField,
    Upload,
    Wait,
    filename_of,
    options_text,
    wait_for,
)
from app.routes.results import get_clusters
from app.services import Shared, Workspace
from app.views import JobPage, JobView
from models_store.job import MODEL_KINDS
from models_store.upkeep import NO_GPU
from peakmix.errors import PeakmixError
from peakmix.options import ClusterCount, ViewId, parse_options, unknown_view
from peakmix.results.table import Inspection

router = APIRouter(tags=["Jobs"])


class Recut(BaseModel, extra="forbid", json_schema_extra={"examples": [{"k": 5}, {"view": 1}]}):
    """What to publish. Give `k`, `view` or both."""

    k: ClusterCount | None = Field(None, description="Default: the view's own.")
    view: ViewId | None = Field(None, description="An id from `views`. Default: the job's own.")

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if self.k is None and self.view is None:
            raise ValueError("Give `k`, `view` or both.")
        return self


@router.post("/jobs", status_code=202)
def create_job(
    file: Upload,
    services: Shared,
    workspace: Workspace,
    after: BackgroundTasks,
    response: Response,
    options: OptionsField = None,
    idempotency_key: IdempotencyKey = None,
) -> JobView:
    """Upload a file, and start to cluster it."""
    given = parse_options(options_text(options))
    if given.device == "cuda" and not any(services.store.leases.live_workers()):
        raise PeakmixError(NO_GPU.code, NO_GPU.message)
    job = services.store.jobs.submit(
        workspace, "fit", file.file, filename_of(file), given, idempotency_key or None
    )
    after.add_task(services.broker.wake)
    response.headers["Location"] = f"/jobs/{job.id}"
    return JobView.of(job)


@router.post("/inspect")
async def inspect(file: Upload, services: Shared, options: OptionsField = None) -> Inspection:
    """See how a file would be read, with no fit. Nothing is stored."""
    given = parse_options(options_text(options))
    with NamedTemporaryFile(prefix="peakmix-") as copy:
        await asyncio.to_thread(shutil.copyfileobj, file.file, copy, 1 << 20)
        copy.flush()
        return await services.slow_pool.call(
            inspect_file, services.store.settings, copy.name, given
        )


@router.get("/jobs")
def list_jobs(
    services: Shared,
    workspace: Workspace,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most jobs on the page.")] = 50,
    before: Annotated[
        str | None, Query(pattern="^[0-9a-f]{32}$", description="The `next` of the page before.")
    ] = None,
) -> JobPage:
    """The workspace's jobs, newest first."""
    found = services.store.jobs.page(workspace, limit + 1, before)
    views = [JobView.of(job, table=None, unusable=[]) for job in found[:limit]]
    return JobPage(jobs=views, next=views[-1].id if len(found) > limit else None)


@router.get("/jobs/{job_id}")
async def get_job(job_id: JobId, services: Shared, workspace: Workspace, wait: Wait = 0) -> JobView:
    """The job, with how its file was read once it has succeeded."""
    return JobView.of(await wait_for(services, workspace, job_id, MODEL_KINDS, wait))


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: JobId, services: Shared, workspace: Workspace) -> JobView:
    """Stop a job that has not ended."""
    return JobView.of(services.store.jobs.cancel(workspace, job_id, MODEL_KINDS))


@router.delete("/jobs/{job_id}", status_code=204)
def delete_job(job_id: JobId, services: Shared, workspace: Workspace) -> None:
    """Remove a job with all its data. Its re-cuts live on."""
    services.store.jobs.delete(workspace, job_id, MODEL_KINDS)
    services.models.changed()


@router.post("/jobs/{job_id}/recut", status_code=202)
def recut_job(
    job_id: JobId, body: Recut, services: Shared, workspace: Workspace, after: BackgroundTasks
) -> JobView:
    """Start a new job that publishes another view or another `k`, with no retraining."""
    source = services.store.jobs.get(workspace, job_id).require_success()
    views = get_clusters(source, services).views
    view = views[0] if body.view is None else {each.id: each for each in views}.get(body.view)
    if view is None:
        raise unknown_view(body.view, sorted(each.id for each in views))
    job = services.store.jobs.submit_recut(workspace, job_id, body.k or view.k, view.id)
    after.add_task(services.broker.wake)
    return JobView.of(job)
