"""Jobs and batches as the API shows them."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field

from models_store.job import Job, Status
from peakmix.errors import Notice
from peakmix.options import Options
from peakmix.results.scoring import Drift, ThenAndNow
from peakmix.results.table import TableSummary, UnusableFile


class Progress(BaseModel):
    """How far the work has come."""

    stage: str = Field(description="What is being done, in a word or two.")
    fraction: float = Field(description="From 0 to 1.")


class Work(BaseModel):
    """What jobs and batches have in common."""

    id: str = Field(description="Ids sort by age.")
    status: Status = Field(description="The last three are final.")
    progress: Progress = Field(description="While it runs.")
    filename: str | None = Field(description="Of the upload.")
    warnings: list[Notice] = Field([], description="What to know before the result is used.")
    error: Notice | None = Field(description="Why it failed.")
    attempts: int = Field(description="How many times a worker has taken it up.")
    created_at: datetime = Field(description="When it was submitted.")
    started_at: datetime | None = Field(description="When a worker first took it up.")
    finished_at: datetime | None = Field(description="When it ended.")

    @classmethod
    def of(cls, job: Job, **changes: Any) -> Self:
        """From a row, with its result laid over it."""
        fields = vars(job) | {
            "progress": vars(job),
            "attempts": job.attempt,
            "job_id": job.source_id,
            "recut_of": job.source_id if job.kind == "recut" else None,
            "simplified_from": job.source_id if job.kind == "simplify" else None,
        }
        return cls.model_validate(fields | (job.result or {}) | changes)


class JobView(Work):
    """A fit, a re-cut, or a job that was simplified."""

    options: Options = Field(
        description="Once it has succeeded, with what each automatic choice became."
    )
    asked: dict[str, Any] = Field(description="The options that were not left to their defaults.")
    table: TableSummary | None = Field(
        None, description="How the file was read. Left out of lists."
    )
    unusable: list[UnusableFile] = Field(
        [], description="The first 1,000 files that could not be used."
    )
    recut_of: str | None = Field(description="For a re-cut, the job that it was made from.")
    simplified_from: str | None = Field(description="The job whose scorecard is this one's model.")

    @classmethod
    def of(cls, job: Job, **changes: Any) -> Self:
        """With the options as they were given."""
        asked = Options.model_validate(job.options).model_dump(exclude_defaults=True)
        return super().of(job, asked=asked, **changes)


class BatchView(Work):
    """A file that is scored by a stored model."""

    job_id: str = Field(description="The job whose model scores it.")
    rows: int | None = Field(None, description="Of the file, once it has been read.")
    refused: int | None = Field(
        None, description="Rows that have an `error` in place of a cluster."
    )
    drift: Drift | None = Field(None, description="Once it has succeeded.")
    outcomes: list[ThenAndNow] | None = Field(
        None, description="For each cluster, if the file has the outcome column."
    )
    as_of: str | None = Field(None, description="With `group_by`: the day to which recency counts.")


class JobPage(BaseModel):
    """Some of a workspace's jobs."""

    jobs: list[JobView] = Field(description="Newest first.")
    next: str | None = Field(description="Pass it as `before` for the next page.")


class BatchPage(BaseModel):
    """Some of a workspace's batches."""

    batches: list[BatchView] = Field(description="Newest first.")
    next: str | None = Field(description="Pass it as `before` for the next page.")
