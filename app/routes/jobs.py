"""Start, watch, cancel and delete jobs."""

import asyncio
import shutil
from tempfile import TemporaryDirectory
from typing import Annotated, Self

from fastapi import APIRouter, BackgroundTasks, Query, Response
from pydantic import BaseModel, Field, model_validator

from app.pooled import inspect_file
from app.routes.common import (
    Before,
    IdempotencyKey,
    JobId,
    Limit,
    OptionsField,
    Upload,
    Wait,
    filename_of,
    options_text,
    wait_for,
)
from app.routes.results import Finished, clusters_of
from app.services import Shared, Workspace
from app.views import JobPage, JobView
from models_store.job import MODEL_KINDS, Job
from models_store.payloads import FitResult
from models_store.upkeep import NO_GPU
from peakmix.errors import PeakmixError
from peakmix.options import (
    ClusterCount,
    Options,
    Share,
    ViewId,
    inherit,
    parse_options,
    unknown_view,
)
from peakmix.results.table import Inspection

router = APIRouter(tags=["Jobs"])


class Recut(BaseModel, extra="forbid", json_schema_extra={"examples": [{"k": 5}, {"view": 1}]}):
    """What to publish. Give any of these."""

    k: ClusterCount | None = Field(None, description="Or `[min, max]`. Default: the view's own.")
    min_share: Share | None = Field(None, description="As for a fit. Default: the job's own.")
    view: ViewId | None = Field(None, description="An id from `views`. Default: the job's own.")

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError("Give `k`, `min_share` or `view`.")
        return self


def _fit_options(
    field: OptionsField, services: Shared, workspace: str, key: str | None = None
) -> tuple[Options, Job | None]:
    """With what they inherit, and the job that they start from."""
    given = parse_options(options_text(field))
    if given.start_from is None:
        return given, None
    meant = services.store.first_meant(workspace, given.start_from, key)
    earlier = services.store.either(workspace, meant or given.start_from)
    given = given.model_copy(update={"start_from": earlier.id})
    return inherit(given, earlier.result_as(FitResult).options), earlier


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
    given, earlier = _fit_options(options, services, workspace, idempotency_key)
    if given.device == "cuda" and not any(services.store.leases.live_workers()):
        raise PeakmixError(NO_GPU.code, NO_GPU.message)
    job = services.store.jobs.submit(
        workspace,
        "fit",
        file.file,
        filename_of(file),
        given,
        idempotency_key or None,
        earlier.id if earlier else None,
    )
    after.add_task(services.broker.wake)
    response.headers["Location"] = f"/jobs/{job.id}"
    return JobView.of(job)


@router.post("/inspect")
async def inspect(
    file: Upload, services: Shared, workspace: Workspace, options: OptionsField = None
) -> Inspection:
    """See how a file would be read, with no fit. Nothing is stored."""
    given, earlier = await asyncio.to_thread(_fit_options, options, services, workspace)
    with TemporaryDirectory(prefix="peakmix-") as folder:
        with open(path := f"{folder}/upload", "wb") as copy:
            await asyncio.to_thread(shutil.copyfileobj, file.file, copy, 1 << 20)
        settings = services.store.settings
        return await services.slow_pool.call(inspect_file, settings, path, given, earlier)


@router.get("/jobs")
def list_jobs(
    services: Shared,
    workspace: Workspace,
    limit: Limit = 50,
    before: Before = None,
    search: Annotated[
        str, Query(max_length=255, description="Words that the file's name or the id must hold.")
    ] = "",
) -> JobPage:
    """The workspace's jobs, newest first."""
    found = services.store.jobs.page(workspace, limit + 1, before, search=search)
    views = list(map(JobView.of, found[:limit]))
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
    """Remove a job with all its data and its batches. Its re-cuts and refits live on."""
    services.store.jobs.delete(workspace, job_id, MODEL_KINDS)
    services.models.changed()


@router.post("/jobs/{job_id}/recut", status_code=202)
def recut_job(
    job_id: JobId, body: Recut, services: Shared, workspace: Workspace, after: BackgroundTasks
) -> JobView:
    """Start a new job that publishes another `k`, `min_share` or view, with no retraining."""
    source = services.store.jobs.get(workspace, job_id).require_success()
    views = clusters_of(source, services).views
    view = views[0] if body.view is None else {each.id: each for each in views}.get(body.view)
    if view is None:
        raise unknown_view(body.view, sorted(each.id for each in views))
    before = source.given
    k = body.k or (before.k if isinstance(before.k, tuple) else None)
    changes = body.model_dump(exclude_none=True) | {"view": view.id, "k": k}
    options = before.model_copy(update=changes).checked()
    job = services.store.jobs.republish(workspace, "recut", job_id, options)
    after.add_task(services.broker.wake)
    return JobView.of(job)


@router.post("/jobs/{job_id}/simplify", status_code=202)
def simplify_job(source: Finished, services: Shared, after: BackgroundTasks) -> JobView:
    """Start a job whose model is this one's scorecard, so that its SQL gives just its labels."""
    services.store.model(source).check_plain()
    job = services.store.jobs.republish(source.workspace, "simplify", source.id, source.given)
    after.add_task(services.broker.wake)
    return JobView.of(job)
