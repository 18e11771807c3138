"""What nobody asks for, and must be done all the same. Every step is safe to run twice."""

from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from models_store.blobs import Blobs
from models_store.database import Now
from models_store.job import ACTIVE, VISIBLE, Job, ended, prefix_of
from models_store.jobs import Jobs
from models_store.leases import Leases
from models_store.settings import Settings
from models_store.tables import jobs
from peakmix.errors import Notice
from peakmix.fitting import files
from peakmix.options import Device

NO_GPU = Notice(
    code="no_gpu",
    message="No worker with a GPU is alive. Start one, or set device to 'auto' or 'cpu'.",
)
_QUEUED = jobs.c.status == "queued"
_ANNOUNCED_AT_ONCE = 64  # bounds the time of one round
_REMINDED_AT_ONCE = 8  # any message makes a worker claim the oldest job, so a few are enough


class Upkeep:
    """Brings the queue and the stored files back in line with the rows."""

    def __init__(
        self, engine: sa.Engine, blobs: Blobs, found: Jobs, leases: Leases, settings: Settings
    ) -> None:
        self._engine, self._blobs, self._settings = engine, blobs, settings
        self._jobs, self._leases = found, leases

    def unannounced(self) -> dict[str, Device]:
        """Queued jobs that no worker was told of, and the oldest few whose message may be lost."""
        queued = sa.select(jobs.c.id, jobs.c.device).where(_QUEUED, VISIBLE).order_by(jobs.c.id)
        stale = jobs.c.sent_at < Now() - self._settings.lease_seconds / 3
        oldest = queued.with_only_columns(jobs.c.id).limit(_REMINDED_AT_ONCE).correlate(None)
        due = queued.where(jobs.c.sent_at.is_(None) | (stale & jobs.c.id.in_(oldest)))
        with self._engine.connect() as connection:
            return dict(connection.execute(due.limit(_ANNOUNCED_AT_ONCE)).tuples().all())

    def announced(self, job_ids: Iterable[str]) -> None:
        """Note that a message went out for each."""
        self._update(jobs.c.id.in_(list(job_ids)) & _QUEUED, {"sent_at": Now()})

    def fail_without_gpu(self) -> None:
        """A GPU worker that is only restarting has one lease's time to come back."""
        waiting = _QUEUED & (jobs.c.device == "cuda")
        if self._jobs.where(waiting) and not any(self._leases.live_workers()):
            self._update(waiting, ended("failed", error=NO_GPU.model_dump()))

    def purge(self) -> None:
        """Remove hidden jobs whose time has come."""
        for job in self._jobs.where(jobs.c.purge_at < Now()):
            self._jobs.purge(job.id)
        self._jobs.forget_deleted()

    def expire(self) -> None:
        """Remove the upload, and all that copies its rows, once the retention time has passed."""
        if not (seconds := self._settings.retention_seconds):
            return
        users = jobs.alias()
        in_use = sa.exists().where(
            users.c.source_id == jobs.c.id,
            users.c.kind.in_(("recut", "simplify")),
            users.c.status.in_(ACTIVE),
        )
        due = jobs.c.finished_at < Now() - seconds, jobs.c.expired_at.is_(None)
        for job in self._jobs.where(*due, jobs.c.kind != "part", VISIBLE, ~in_use):
            copies = f"{prefix_of(job.id)}/upload", job.file(files.WORK), job.file(files.PREVIEWS)
            for prefix in copies if job.status == "succeeded" else [prefix_of(job.id)]:
                self._blobs.delete(prefix)
            self._update(jobs.c.id == job.id, {"expired_at": Now(), "size": None})

    def sweep(self, job: Job) -> None:
        """Remove files that do not count: this attempt's if it lost, and all others' if it won."""
        now = next(iter(self._jobs.where(jobs.c.id == job.id)), None)
        if now is None or now.artifacts != job.attempt_prefix:
            self._blobs.delete(job.attempt_prefix)
        elif now.status == "succeeded" and job.kind != "part" and job.attempt > 1:
            folders = {"/".join(key.split("/")[:3]) for key in self._blobs.keys(prefix_of(job.id))}
            for folder in folders - {job.attempt_prefix, f"{prefix_of(job.id)}/upload"}:
                self._blobs.delete(folder)

    def _update(self, condition: sa.ColumnElement[bool], values: dict[str, Any]) -> None:
        with self._engine.begin() as connection:
            connection.execute(jobs.update().where(condition).values(values))
