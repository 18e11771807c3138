"""Jobs and batches as the API shows them."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from models_store.job import Job, Status
from peakmix.errors import Notice
from peakmix.options import Options
from peakmix.results.scoring import Drift
from peakmix.results.table import TableSummary, UnusableFile


class Progress(BaseModel):
    stage: str
    fraction: float


class Work(BaseModel):
    id: str
    status: Status
    progress: Progress
    filename: str | None
    warnings: list[Notice] = []
    error: Notice | None
    attempts: int = Field(description="How many times a worker has taken it up.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def of(cls, job: Job, **changes: Any) -> Self:
        fields = vars(job) | {
            "progress": vars(job),
            "attempts": job.attempt,
            "job_id": job.source_id,
            "recut_of": job.source_id,
        }
        return cls.model_validate(fields | (job.result or {}) | changes)


class JobView(Work):
    options: Options = Field(
        description="Once it has succeeded, with what each automatic choice became."
    )
    table: TableSummary | None = Field(
        None, description="How the file was read. Left out of lists."
    )
    unusable: list[UnusableFile] = Field(
        [], description="The first 1,000 files that could not be used."
    )
    recut_of: str | None


class BatchView(Work):
    job_id: str = Field(description="The job whose model scores it.")
    rows: int | None = None
    refused: int | None = Field(
        None, description="Rows that have an `error` in place of a cluster."
    )
    drift: Drift | None = None


class JobPage(BaseModel):
    jobs: list[JobView]
    next: str | None = Field(description="Pass it as `before` for the next page.")
