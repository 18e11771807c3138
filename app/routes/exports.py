"""Take a job's clusters away: as a file, a query, rules or a report."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse, StreamingResponse

from app import pooled
from app.routes.common import disposition, download
from app.routes.results import Finished, kept, map_of
from app.services import Services, Shared
from models_store.job import Job
from peakmix.errors import PeakmixError
from peakmix.exports.policy import POLICY
from peakmix.fitting import files
from peakmix.model.takeaway import Takeaway
from peakmix.options import ReportFormat, SqlDialect
from peakmix.results.rules import Rules

router = APIRouter(prefix="/jobs/{job_id}", tags=["Exports"])
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.get(
    "/model",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
async def get_model(job: Finished, services: Shared) -> StreamingResponse:
    """The model as one file, for `peakmix.load`, with its scorecard, its rules and its map."""
    known = Takeaway()
    with suppress(PeakmixError):  # a busy service must still hand the model itself over
        known = await _takeaway(job, services)
    content = await asyncio.to_thread(_model_file, job, services, known)
    return download(iter([content]), "application/octet-stream", job, "model.safetensors")


@router.get("/sql", response_class=PlainTextResponse)
async def get_sql(
    job: Finished,
    services: Shared,
    dialect: Annotated[SqlDialect, Query(description="The database that will run it.")],
    table: Annotated[str, Query(description="The table to label, as `name` or `schema.name`.")],
) -> PlainTextResponse:
    """One query that gives every column of `table`, and `cluster`. It is not run here."""
    given = services.store.settings, job, await _takeaway(job, services), dialect, table
    query = await services.slow_pool.call(pooled.write_query, *given)
    return PlainTextResponse(query, headers=disposition(job, f"{dialect}.sql", "inline"))


@router.get("/rules")
async def get_rules(job: Finished, services: Shared) -> Rules:
    """A few short conditions for each cluster, in the table's own units."""
    given = services.store.settings, job, await _takeaway(job, services)
    return await services.slow_pool.call(pooled.phrase_rules, *given)


@router.get(
    "/report",
    response_class=Response,
    responses={200: {"content": {"text/html": {}, _XLSX: {}}}},
)
async def get_report(
    job: Finished,
    services: Shared,
    format: Annotated[ReportFormat, Query(description="Of the file.")] = "html",
) -> Response:
    """One HTML file that loads nothing, or a workbook with its tables."""
    page = format == "html"
    known, places = await _takeaway(job, services), await map_of(job, services) if page else None
    given = services.store.settings, job, known, places, format
    content = await services.slow_pool.call(pooled.write_report, *given)
    if not page:
        return download(iter([content]), _XLSX, job, "report.xlsx")
    headers = disposition(job, "report.html", "inline") | {"Content-Security-Policy": POLICY}
    return Response(content, media_type="text/html", headers=headers)


async def _takeaway(job: Job, services: Services) -> Takeaway:
    return Takeaway.from_bytes(await kept(job, services, files.TAKEAWAY, pooled.work_out))


def _model_file(job: Job, services: Services, known: Takeaway) -> bytes:
    return pooled.study_of(services.store, job, known).model_file()
