"""What a finished job found."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, StringConstraints

from app.pooled import compare_jobs, lay_out_map
from app.routes.common import LABELS_ANSWER, Format, Include, JobId, labels_of
from app.services import Services, Shared, Workspace
from models_store.job import Job, not_found
from models_store.payloads import FitResult
from models_store.settings import Settings
from peakmix.columns.registry import TYPES
from peakmix.errors import PeakmixError, quoted
from peakmix.fitting import files
from peakmix.fitting.files import preview_name
from peakmix.model.model import with_names
from peakmix.results.clusters import Cluster, Clusters
from peakmix.results.comparison import Comparison
from peakmix.results.plots import DecisionGraph, Distributions, Map

router = APIRouter(prefix="/jobs/{job_id}", tags=["Results"])


def _finished(job_id: JobId, services: Shared, workspace: Workspace) -> Job:
    return services.store.jobs.get(workspace, job_id).require_success()


Finished = Annotated[Job, Depends(_finished)]


class Rename(BaseModel, extra="forbid"):
    """A cluster's new name."""

    name: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f]+$")
    ] = Field(description="Up to 200 characters, on one line.", examples=["Overextended"])


def clusters_of(job: Job, services: Services) -> Clusters:
    """With the names that they have now."""
    return with_names(_stored(job, services), services.store.names.of_clusters(job.id))


@router.get("/clusters")
def get_clusters(
    job: Finished,
    services: Shared,
    outcome_value: Annotated[
        str | None, Query(description="The one value of which `outcome_lines` are to speak.")
    ] = None,
) -> Clusters:
    """Each cluster's profile, their quality, and the table's other views."""
    found = clusters_of(job, services)
    if outcome_value not in (None, *((found.outcome and found.outcome.rates) or ())):
        message = f"The job has no rates for an outcome value {quoted(outcome_value)}."
        raise PeakmixError("invalid_request", message)
    return found.showing(outcome_value)


@router.patch("/clusters/{cluster}")
def rename_cluster(
    cluster: Annotated[int, Path(description="Its id.")],
    body: Rename,
    job: Finished,
    services: Shared,
) -> Cluster:
    """Assignments and the exported model use the new name from now on."""
    clusters = _stored(job, services)
    if cluster not in clusters.names:
        raise not_found("cluster", cluster)
    services.store.names.rename_cluster(job, cluster, body.name, clusters.names)
    services.models.changed()
    return with_names(clusters, {cluster: body.name}).clusters[list(clusters.names).index(cluster)]


@router.get("/labels", response_class=StreamingResponse, responses=LABELS_ANSWER)
def get_labels(
    job: Finished, services: Shared, format: Format = "csv", include: Include = "identifiers"
) -> StreamingResponse:
    """In order: `row`, identifiers, `cluster`, `distance`, `outlier`, `name`, `probability`."""
    table = services.store.model(job).table if include == "all" else None
    return labels_of(services, job, clusters_of(job, services).names, format, table)


@router.get("/comparison")
async def get_comparison(
    job: Finished,
    services: Shared,
    old: Annotated[str, Query(description="The id of a job, or the name of a model.")],
) -> Comparison:
    """Where the clusters of another job go in this one, on a sample of this one's rows."""
    other = await asyncio.to_thread(services.store.either, job.workspace, old)
    owner = other if job.expired_at else job
    found = await services.table_pool.call(compare_jobs, services.store.settings, other, job, owner)
    if found is None:
        raise PeakmixError("not_comparable", "The two models share no column.")
    return found


@router.get("/decision-graph", response_model=DecisionGraph)
def get_decision_graph(job: Finished, services: Shared) -> Response:
    """Each sampled row's density, and its distance to a denser one."""
    return _json(services.store.blobs.get(job.file(files.GRAPH)))


@router.get("/distributions", response_model=Distributions)
def get_distributions(job: Finished, services: Shared) -> Response:
    """Each column's values within each cluster, and in the whole table."""
    stored = services.store.blobs.get(job.file(files.DISTRIBUTIONS))
    return _json(Distributions.model_validate_json(stored).model_dump_json().encode())


@router.get("/map", response_model=Map)
async def get_map(job: Finished, services: Shared) -> Response:
    """About 1,500 rows in two dimensions. The first call lays it out, which takes a few seconds."""
    return _json(await map_of(job, services))


async def map_of(job: Job, services: Services) -> bytes:
    """As JSON."""
    return await kept(job, services, files.MAP, lay_out_map)


async def kept(
    job: Job, services: Services, name: str, make: Callable[[Settings, Job], bytes]
) -> bytes:
    """A file of the job that is made in the pool when it is first asked for."""
    blobs = services.store.blobs
    try:
        return await asyncio.to_thread(blobs.get, job.file(name))
    except FileNotFoundError:
        content = await services.slow_pool.call(make, services.store.settings, job)
    await asyncio.to_thread(_finished, job.id, services, job.workspace)  # it may be deleted by now
    await asyncio.to_thread(blobs.put, job.file(name), content)
    return content


@router.get(
    "/examples/{row}",
    response_class=Response,
    responses={
        200: {
            "content": {
                kind: {} for kind in filter(None, (each.preview_type for each in TYPES.values()))
            }
        }
    },
)
def get_example(
    row: Annotated[int, Path(description="One of a cluster's `examples`.")],
    job: Finished,
    services: Shared,
    column: Annotated[str | None, Query(description="Default: the first that has any.")] = None,
) -> Response:
    """An example's thumbnail, clip or text."""
    for place, each in enumerate(job.result_as(FitResult).table.columns):
        media_type = TYPES[each.type].preview_type
        if each.used and media_type and column in (None, each.name) and 0 < row < 1 << 40:
            with suppress(FileNotFoundError):
                content = services.store.blobs.get(
                    job.file(f"{files.PREVIEWS}/{preview_name(place, row)}")
                )
                return Response(content, media_type=media_type)
    raise not_found("example", row)


def _stored(job: Job, services: Shared) -> Clusters:
    return Clusters.model_validate_json(services.store.blobs.get(job.file(files.CLUSTERS)))


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json")
