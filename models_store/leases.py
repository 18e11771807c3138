"""What workers do to jobs. The row is the truth: every step is one conditional update."""

from typing import Any

import sqlalchemy as sa

from models_store.database import Now
from models_store.job import IS_ACTIVE, VISIBLE, Job, ended, kept, new_row
from models_store.payloads import JobResult, Part
from models_store.settings import Settings
from models_store.tables import jobs, workers
from peakmix.errors import Notice

MAX_FAILURES = 3  # two may be bad luck, and a third is the job's own doing
_REQUEUED = {"status": "queued", "stage": "queued", "lease_until": None, "sent_at": None}
_LOST = Notice(
    code="crashed",
    message=f"The job's process died {MAX_FAILURES} times. The usual cause is lack of memory: give "
    "the worker more, ignore some columns, or lower params.sample_rows.",
)


class Leases:
    """A worker holds a job for as long as it renews the lease."""

    def __init__(self, engine: sa.Engine, settings: Settings) -> None:
        self._engine, self._seconds = engine, settings.lease_seconds

    def claim(self, gpu: bool) -> Job | None:
        """The oldest waiting job that suits this worker, of the workspace whose turn it is."""
        devices = (
            ["cpu", "auto", "cuda"]
            if gpu
            else ["cpu"]
            if any(self.live_workers())
            else ["cpu", "auto"]
        )
        waiting = jobs.c.status == "queued", jobs.c.device.in_(devices), VISIBLE
        with self._engine.connect() as connection:
            turns = _turns(connection, *waiting)
        return next(
            filter(None, (self._claim(jobs.c.workspace == w, *waiting) for w in turns)), None
        )

    def _claim(self, *waiting: sa.ColumnElement[bool]) -> Job | None:
        oldest = sa.select(jobs.c.id).where(*waiting).order_by(jobs.c.id).limit(1)
        oldest = oldest.with_for_update(skip_locked=True).correlate(None)
        claim = (
            jobs.update()
            .where(jobs.c.id == oldest.scalar_subquery(), *waiting)
            .values(
                status="running",
                stage="starting",
                attempt=jobs.c.attempt + 1,
                lease_until=Now() + self._seconds,
                started_at=sa.func.coalesce(jobs.c.started_at, Now()),
            )
        )
        with self._engine.begin() as connection:
            row = connection.execute(claim.returning(jobs)).first()
        return None if row is None else Job.of(row)

    def renew(self, job: Job, stage: str, fraction: float) -> bool:
        """False means stop: the job was cancelled, or another attempt has it."""
        with self._engine.begin() as connection:
            return _update(
                connection, job, stage=stage, fraction=fraction, lease_until=Now() + self._seconds
            )

    def succeed(self, job: Job, result: JobResult) -> None:
        """This attempt's files are now those that count."""
        self._end(job, ended("succeeded", fraction=1, artifacts=job.attempt_prefix, **kept(result)))

    def fail(self, job: Job, error: Notice) -> None:
        """End a job whose fault another attempt would not mend."""
        self._end(job, ended("failed", error=error.model_dump()))

    def retry(self, job: Job, error: Notice = _LOST, *conditions: sa.ColumnElement[bool]) -> None:
        """Count a failure. The last one allowed ends the job with `error`."""
        change = (
            _REQUEUED
            if job.failures + 1 < MAX_FAILURES
            else ended("failed", error=error.model_dump())
        )
        self._end(job, change | {"failures": job.failures + 1}, *conditions)

    def release(self, job: Job) -> None:
        """Give a job back without blame, as a worker does when told to stop."""
        self._end(job, _REQUEUED)

    def fan_out(self, batch: Job, result: JobResult, parts: list[Part]) -> None:
        """The batch now waits, with no lease, and is queued again when its last part succeeds."""
        waiting = {
            "stage": "scoring",
            "lease_until": None,
            **kept(result),
            "artifacts": batch.attempt_prefix,
        }
        with self._engine.begin() as connection:
            if not _update(connection, batch, **waiting):
                return
            for part in parts:
                row = new_row(
                    batch.workspace, "part", parent_id=batch.id, source_id=batch.source_id,
                    options=part.model_dump(),
                )  # fmt: skip
                connection.execute(jobs.insert().values(row))

    def reclaim_expired(self) -> None:
        """Count a failure for each job whose worker has gone silent."""
        expired = jobs.c.lease_until < Now()
        with self._engine.connect() as connection:
            rows = connection.execute(
                jobs.select().where(jobs.c.status == "running", expired)
            ).all()
        for row in rows:
            self.retry(Job.of(row), _LOST, expired)

    def announce(self, worker_id: str, gpu: bool) -> None:
        """Say that a worker is alive, and forget those that are long gone."""
        with self._engine.begin() as connection:
            gone = workers.c.seen_at < Now() - 10 * self._seconds
            connection.execute(workers.delete().where((workers.c.id == worker_id) | gone))
            connection.execute(workers.insert().values(id=worker_id, gpu=gpu, seen_at=Now()))

    def live_workers(self, prefix: str = "") -> list[bool]:
        """For each, whether it has a GPU."""
        alive = workers.c.seen_at > Now() - self._seconds, workers.c.id.startswith(prefix)
        with self._engine.connect() as connection:
            return list(connection.scalars(sa.select(workers.c.gpu).where(*alive)))

    def _end(self, job: Job, change: dict[str, Any], *conditions: sa.ColumnElement[bool]) -> None:
        with self._engine.begin() as connection:
            parent = jobs.update().where(jobs.c.id == job.parent_id, IS_ACTIVE)
            if job.parent_id:  # its parts end one at a time, so exactly one is the last
                connection.execute(parent.values(revision=jobs.c.revision))
            held = _update(connection, job, *conditions, **change)
            if held and job.parent_id:
                _tell_batch(connection, parent, job.parent_id, change)


def _turns(connection: sa.Connection, *waiting: sa.ColumnElement[bool]) -> list[str]:
    """Workspaces that wait, by how few workers they hold, and then by when each was last served."""
    first = sa.func.min(jobs.c.id).label("first")
    queues = (
        sa.select(jobs.c.workspace, first).where(*waiting).group_by(jobs.c.workspace).subquery()
    )
    own = jobs.c.workspace == queues.c.workspace
    held = sa.select(sa.func.count()).where(
        own, jobs.c.status == "running", jobs.c.lease_until.is_not(None)
    )
    served = sa.select(sa.func.coalesce(sa.func.max(jobs.c.started_at), 0)).where(own)
    order = held.scalar_subquery(), served.scalar_subquery(), queues.c.first
    return list(connection.scalars(sa.select(queues.c.workspace).order_by(*order)))


def _update(
    connection: sa.Connection, job: Job, *conditions: sa.ColumnElement[bool], **values: Any
) -> bool:
    held = jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.lease_until.is_not(None)
    return bool(connection.execute(jobs.update().where(*held, *conditions).values(values)).rowcount)


def _tell_batch(
    connection: sa.Connection, batch: sa.Update, batch_id: str, change: dict[str, Any]
) -> None:
    is_part = jobs.c.parent_id == batch_id
    if change["status"] == "failed":
        connection.execute(batch.values(ended("failed", error=change["error"])))
        connection.execute(jobs.update().where(is_part, IS_ACTIVE).values(ended("cancelled")))
    elif change["status"] == "succeeded":
        done = [
            status == "succeeded"
            for status in connection.scalars(sa.select(jobs.c.status).where(is_part))
        ]
        progress = {"fraction": 0.5 + 0.45 * sum(done) / len(done)}
        connection.execute(batch.values(progress | _REQUEUED if all(done) else progress))
