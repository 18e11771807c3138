"""A row of the jobs table: a fit, a re-cut, a batch, or a part of a batch."""

import secrets
import time
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from models_store.database import Now
from models_store.payloads import Part
from models_store.tables import jobs
from peakmix.errors import Notice, PeakmixError, quoted
from peakmix.options import Device, Options, parse_options

Kind = Literal["fit", "recut", "simplify", "batch", "part"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
MODEL_KINDS: tuple[Kind, ...] = ("fit", "recut", "simplify")
ACTIVE: tuple[Status, ...] = ("queued", "running")
_Result = TypeVar("_Result", bound=BaseModel)
VISIBLE = jobs.c.purge_at.is_(None)
IS_ACTIVE = jobs.c.status.in_(ACTIVE)
LIGHT = [jobs.c.summary.label("result") if c is jobs.c.result else c for c in jobs.c]
"""A row's columns, with the summary in place of a result that may take megabytes."""


@dataclass(frozen=True)
class Job:
    """As it was read. Times are seconds since 1970."""

    id: str
    workspace: str
    kind: Kind
    status: Status
    device: Device
    options: dict[str, Any]
    filename: str | None
    upload: str | None
    source_id: str | None
    """The job whose model a re-cut, a refit or a batch uses."""
    parent_id: str | None
    idempotency_key: str | None
    fingerprint: str | None
    attempt: int
    """Rises with every claim. A write that names an older attempt matches no row."""
    failures: int
    stage: str
    fraction: float
    artifacts: str | None
    """The prefix under which the attempt that counted left its files."""
    result: dict[str, Any] | None
    error: Notice | None
    revision: int
    """Rises when a cluster is renamed."""
    created_at: float
    sent_at: float | None
    started_at: float | None
    lease_until: float | None
    finished_at: float | None
    expired_at: float | None
    """When retention removed the upload and the working set."""
    purge_at: float | None
    """Set while the row is hidden: before its upload is stored, and after it is deleted."""
    summary: dict[str, Any] | None
    """The result, without its `table` and `unusable` files."""
    size: int | None
    """The bytes of its files. None until they are counted."""
    post_at: float | None
    """When its next event is due at the workspace's webhook."""
    posted: int
    post_tries: int
    """How many of its events have been delivered, and how often the next one has failed."""

    @classmethod
    def of(cls, row: sa.Row[Any]) -> "Job":
        """From a whole row of the table."""
        job = cls(**row._mapping)
        return replace(job, error=Notice(**row.error)) if row.error else job

    @property
    def given(self) -> Options:
        """The options of a fit, a re-cut or a batch."""
        return parse_options(self.options)

    @property
    def part(self) -> Part:
        """What a part of a batch is to score."""
        return Part.model_validate(self.options)

    def result_as(self, form: type[_Result]) -> _Result:
        """The result, in the form that this kind of job gives it."""
        return form.model_validate(self.result)

    @property
    def attempt_prefix(self) -> str:
        """A part's files lie among its batch's."""
        if self.parent_id:
            return f"{prefix_of(self.parent_id)}/{self.id}-{self.attempt}"
        return f"{prefix_of(self.id)}/attempt-{self.attempt}"

    def file(self, name: str) -> str:
        """The key of one of the files that count."""
        return f"{self.artifacts}/{name}"

    def require_success(self) -> "Job":
        """The job itself, or a refusal that says where it stands."""
        if self.status == "succeeded":
            return self
        if self.status in ACTIVE:
            raise PeakmixError(
                "not_finished", f"It is still {self.status}. Wait for it with ?wait=60.", 409
            )
        cause = f"It failed: {self.error.message}" if self.error else "It was cancelled."
        raise PeakmixError(f"job_{self.status}", cause, 409)

    def require_data(self) -> None:
        """Refuse what needs the rows, once retention has removed them."""
        if self.expired_at:
            raise upload_gone()


def upload_gone() -> PeakmixError:
    """The refusal of what needs an upload that is no longer stored."""
    message = "The job's data has passed its retention time, or was deleted. Upload the file again."
    return PeakmixError("upload_expired", message, 409)


def prefix_of(job_id: str) -> str:
    """Under which all of a job's files lie."""
    return f"jobs/{job_id}"


def new_row(workspace: str, kind: Kind, **fields: Any) -> dict[str, Any]:
    """Ids sort by age, and cannot be guessed."""
    blank = {
        "attempt": 0,
        "failures": 0,
        "revision": 0,
        "fraction": 0,
        "stage": "queued",
        "device": "cpu",
    }
    identity = {"id": f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}", "created_at": Now()}
    return {"workspace": workspace, "kind": kind, "status": "queued", **blank, **identity, **fields}


def not_found(what: str, name: object) -> PeakmixError:
    """A 404, with the code `{what}_not_found`."""
    return PeakmixError(f"{what}_not_found", f"There is no {what} {quoted(name)}.", 404)


def owned(workspace: str, job_id: str, kinds: tuple[Kind, ...]) -> sa.ColumnElement[bool]:
    """Another workspace's job is as absent as one that never was."""
    if not (job_id.isascii() and job_id.isalnum()):
        return sa.false()
    return sa.and_(
        jobs.c.id == job_id, jobs.c.workspace == workspace, jobs.c.kind.in_(kinds), VISIBLE
    )


def lock(
    connection: sa.Connection, workspace: str, job_id: str, kinds: tuple[Kind, ...] = MODEL_KINDS
) -> Job:
    """Hold a job until the transaction ends. An idle write does that on both databases."""
    touch = jobs.update().where(owned(workspace, job_id, kinds)).values(revision=jobs.c.revision)
    if (row := connection.execute(touch.returning(jobs)).first()) is None:
        raise not_found("batch" if "batch" in kinds else "job", job_id)
    return Job.of(row)


def ended(status: Status, **fields: Any) -> dict[str, Any]:
    """The values that end a job."""
    times = {"finished_at": Now(), "post_at": Now(), "lease_until": None}
    return {"status": status, "stage": status, "size": None, **times, **fields}


def kept(result: BaseModel) -> dict[str, Any]:
    """The values that store a result."""
    return {
        "result": result.model_dump(exclude_computed_fields=True),
        "summary": result.model_dump(exclude={"table", "unusable"}, exclude_computed_fields=True),
    }
