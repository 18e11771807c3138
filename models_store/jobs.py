"""What users do to jobs: submit, look, cancel, delete."""

import hashlib
import json
import os
import threading
from collections.abc import Collection
from typing import IO, Any

import sqlalchemy as sa

from models_store.blobs import Blobs, storage_fault
from models_store.database import Now, forget_deleted
from models_store.job import (
    IS_ACTIVE,
    LIGHT,
    MODEL_KINDS,
    VISIBLE,
    Job,
    Kind,
    ended,
    lock,
    new_row,
    not_found,
    owned,
    prefix_of,
)
from models_store.settings import Settings
from models_store.tables import cluster_names, jobs, model_names
from peakmix.errors import PeakmixError, quoted
from peakmix.formats.cells import fold
from peakmix.options import BATCH_KEYS, Options

_ABANDONED_SECONDS = 24 * 3600  # longer than any upload takes to be stored


class Jobs:
    """Whatever takes a workspace sees that workspace's jobs alone."""

    def __init__(self, engine: sa.Engine, blobs: Blobs, settings: Settings) -> None:
        self._engine, self._blobs, self._settings = engine, blobs, settings
        self._deleted = True  # perhaps, by a process that was killed just after
        self._forgetting = threading.Lock()

    def submit(
        self,
        workspace: str,
        kind: Kind,
        file: IO[bytes],
        filename: str,
        options: Options,
        idempotency_key: str | None = None,
        source_id: str | None = None,
    ) -> Job:
        """The row stays hidden until its upload is stored, so a crash leaves nothing unowned."""
        given = options.model_dump(include=BATCH_KEYS if kind == "batch" else None)
        fingerprint = idempotency_key and _fingerprint(file, [kind, given, source_id])
        if earlier := self._earlier(workspace, idempotency_key, fingerprint):
            return earlier
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        row = new_row(
            workspace, kind, size=size, options=given, filename=filename, source_id=source_id,
            device="cpu" if kind == "batch" else options.device,
            purge_at=Now() + _ABANDONED_SECONDS,
        )  # fmt: skip
        row["upload"] = f"{prefix_of(row['id'])}/upload/file"
        with self._engine.begin() as connection:
            connection.execute(jobs.insert().values(row))
        try:
            self._check_quota(workspace)
            self._blobs.put(row["upload"], file)
            with self._engine.begin() as connection:
                if source_id:
                    lock(connection, workspace, source_id).require_success()
                shown = {
                    "purge_at": None,
                    "idempotency_key": idempotency_key,
                    "fingerprint": fingerprint,
                }
                show = jobs.update().where(jobs.c.id == row["id"]).values(shown).returning(jobs)
                job = Job.of(connection.execute(show).one())
                self._check_room(workspace, connection, adding=0)
                return job
        except Exception as error:
            self.purge(row["id"])
            if isinstance(error, sa.exc.IntegrityError) and (
                twin := self._earlier(workspace, idempotency_key, fingerprint)
            ):
                return twin
            raise

    def republish(self, workspace: str, kind: Kind, source_id: str, options: Options) -> Job:
        """A job that publishes a finished one again: a re-cut, or its scorecard."""
        self._check_quota(workspace)
        with self._engine.begin() as connection:
            source = lock(connection, workspace, source_id).require_success()
            source.require_data()
            self._check_room(workspace, connection)
            row = new_row(
                workspace, kind, source_id=source.id,
                options=options.model_dump(),
                filename=source.filename, upload=source.upload,
            )  # fmt: skip
            return Job.of(connection.execute(jobs.insert().values(row).returning(jobs)).one())

    def _check_room(self, workspace: str, connection: sa.Connection, adding: int = 1) -> None:
        queued = sa.select(sa.func.count()).where(
            jobs.c.workspace == workspace, jobs.c.status == "queued", jobs.c.kind != "part", VISIBLE
        )
        if (connection.scalar(queued) or 0) + adding > self._settings.max_queued_jobs:
            message = (
                f"The limit of {self._settings.max_queued_jobs:,} queued jobs is reached. "
                "Wait, or cancel some."
            )
            raise PeakmixError("too_many_jobs", message, 429)

    def _check_quota(self, workspace: str) -> None:
        """Uploads on their way in count too, so that many at once cannot pass it together."""
        if not (quota := self._settings.max_workspace_bytes):
            return
        own = jobs.c.workspace == workspace, jobs.c.kind != "part"
        with self._engine.connect() as connection:
            changed = connection.scalars(
                sa.select(jobs.c.id).where(*own, jobs.c.size.is_(None), ~IS_ACTIVE)
            ).all()
        sizes = {each: self._blobs.size(prefix_of(each)) for each in changed}
        with self._engine.begin() as connection:
            for each, size in sizes.items():
                connection.execute(jobs.update().filter_by(id=each, size=None).values(size=size))
            used = connection.scalar(sa.select(sa.func.sum(jobs.c.size)).where(*own))
        if (used or 0) > quota:
            message = f"The workspace would pass its quota of {quota:,} bytes. Delete some jobs."
            raise PeakmixError("quota_exceeded", message, 413)

    def with_key(self, workspace: str, key: str | None) -> Job | None:
        """The job or batch that was submitted with this idempotency key."""
        own = jobs.c.workspace == workspace, jobs.c.idempotency_key == key
        return next(iter(self.where(*own)), None) if key else None

    def get(self, workspace: str, job_id: str, kinds: tuple[Kind, ...] = MODEL_KINDS) -> Job:
        """Raises a 404 if there is none."""
        if found := self.where(owned(workspace, job_id, kinds)):
            return found[0]
        raise not_found("batch" if "batch" in kinds else "job", job_id)

    def where(self, *conditions: sa.ColumnElement[bool]) -> list[Job]:
        """In any workspace, hidden or not, oldest first. For use within the store."""
        with self._engine.connect() as connection:
            return list(
                map(
                    Job.of, connection.execute(jobs.select().where(*conditions).order_by(jobs.c.id))
                )
            )

    def source_of(self, job: Job) -> Job:
        """Even if it was deleted: its files stay for as long as unfinished work needs them."""
        return self.where(jobs.c.id == job.source_id)[0]

    def parts_of(self, batch: Job) -> list[Job]:
        """In the order of the batch's rows."""
        return sorted(self.where(jobs.c.parent_id == batch.id), key=lambda job: job.part.position)

    def page(
        self,
        workspace: str,
        limit: int,
        before: str | None,
        kinds: tuple[Kind, ...] = MODEL_KINDS,
        sources: Collection[str] | None = None,
        search: str = "",
    ) -> list[Job]:
        """Newest first; with `sources`, only those that use the model of one of these jobs."""
        query = sa.select(*LIGHT).where(
            jobs.c.workspace == workspace, jobs.c.kind.in_(kinds), VISIBLE
        )
        query = query if sources is None else query.where(jobs.c.source_id.in_(sources))
        query = (query.where(jobs.c.id < before) if before else query).order_by(jobs.c.id.desc())
        with self._engine.connect() as connection:
            if words := fold(search).split():
                # Matched here, since a database may fold the case of ASCII letters alone.
                named = connection.execute(query.with_only_columns(jobs.c.id, jobs.c.filename))
                found = [each.id for each in named if _answers_to(*each, words=words)]
                query = query.where(jobs.c.id.in_(found[:limit]))
            return list(map(Job.of, connection.execute(query.limit(limit))))

    def count_by_status(self, workspace: str | None) -> dict[str, int]:
        """Of jobs and batches; with None, in all workspaces."""
        query = sa.select(jobs.c.status, sa.func.count()).where(VISIBLE, jobs.c.kind != "part")
        query = query.filter_by(workspace=workspace) if workspace else query
        with self._engine.connect() as connection:
            return dict(connection.execute(query.group_by(jobs.c.status)).tuples().all())

    def cancel(self, workspace: str, job_id: str, kinds: tuple[Kind, ...]) -> Job:
        """With its parts. Cancelling twice is no fault."""
        with self._engine.begin() as connection:
            job = lock(connection, workspace, job_id, kinds)
            if job.status in ("succeeded", "failed"):
                raise PeakmixError("already_finished", f"It has already {job.status}.", 409)
            _cancel(connection, job_id)
        return self.get(workspace, job_id, kinds)

    def delete(self, workspace: str, job_id: str, kinds: tuple[Kind, ...]) -> None:
        """Hide the row and those of its batches, then remove the files.

        It is refused while a name or a running batch uses the job.
        """
        try:
            hidden = self._hide(workspace, job_id, kinds)
        except sa.exc.OperationalError as error:
            if not storage_fault(error):
                raise
            self.get(workspace, job_id, kinds)
            with self._engine.connect() as connection:
                _require_unused(connection, job_id)
            self._blobs.delete(prefix_of(job_id))  # which makes room for the database to write
            hidden = self._hide(workspace, job_id, kinds)
        for each, settled in hidden.items():
            self.purge(each, forget=settled)
        self.forget_deleted()

    def _hide(self, workspace: str, job_id: str, kinds: tuple[Kind, ...]) -> dict[str, bool]:
        """The ids of the rows, each with whether no worker can still be writing its files."""
        with self._engine.begin() as connection:
            job = lock(connection, workspace, job_id, kinds)
            _require_unused(connection, job_id)
            _cancel(connection, job_id)
            batches = sa.select(jobs.c.id, jobs.c.status).where(_batches_of(job_id), VISIBLE)
            found = [*connection.execute(batches), (job_id, job.status)]
            hidden = {each: status in ("succeeded", "failed") for each, status in found}
            for each, settled in hidden.items():
                # A worker may go on writing until it notices, so its files are swept again later.
                due = Now() + (-1 if settled else 2 * self._settings.lease_seconds)
                blank = dict.fromkeys(["idempotency_key", "result", "summary", "error", "filename"])
                connection.execute(jobs.update().where(_with_parts(each)).values(blank))
                connection.execute(jobs.update().filter_by(id=each).values(purge_at=due, size=0))
        self._deleted = True
        return hidden

    def purge(self, job_id: str, forget: bool = True) -> None:
        """Remove a hidden job's files, unless a re-cut or a refit has yet to read them."""
        if self.where(jobs.c.source_id == job_id, IS_ACTIVE, VISIBLE) or self.where(
            jobs.c.id == job_id, VISIBLE
        ):
            return
        self._blobs.delete(prefix_of(job_id))
        with self._engine.begin() as connection:
            connection.execute(cluster_names.delete().where(cluster_names.c.job_id == job_id))
            if forget:
                connection.execute(jobs.delete().where(_with_parts(job_id)))
        self._deleted = True

    def forget_deleted(self) -> None:
        """Clear the database's log of what this process has deleted, now or at the next call."""
        with self._forgetting:
            if self._deleted:
                self._deleted = False
                if not forget_deleted(self._engine):
                    self._deleted = True

    def _earlier(self, workspace: str, key: str | None, fingerprint: str | None) -> Job | None:
        if (found := self.with_key(workspace, key)) and found.fingerprint != fingerprint:
            message = "This Idempotency-Key was used for another file or other options."
            raise PeakmixError("idempotency_key_reused", message)
        return found


def _fingerprint(file: IO[bytes], asked: list[Any]) -> str:
    digest = hashlib.sha256(json.dumps(asked, sort_keys=True).encode())
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    file.seek(0)
    return digest.hexdigest()


def _with_parts(job_id: str) -> sa.ColumnElement[bool]:
    return (jobs.c.id == job_id) | (jobs.c.parent_id == job_id)


def _batches_of(job_id: str) -> sa.ColumnElement[bool]:
    return (jobs.c.source_id == job_id) & (jobs.c.kind == "batch")


def _cancel(connection: sa.Connection, job_id: str) -> None:
    connection.execute(
        jobs.update().where(_with_parts(job_id), IS_ACTIVE).values(ended("cancelled"))
    )


def _require_unused(connection: sa.Connection, job_id: str) -> None:
    if name := connection.scalar(
        sa.select(model_names.c.name).where(model_names.c.job_id == job_id)
    ):
        raise PeakmixError(
            "job_in_use",
            f"The model name {quoted(name)} points at this job. Move or delete it first.",
            409,
        )
    batches = sa.select(jobs.c.id).where(_batches_of(job_id), IS_ACTIVE, VISIBLE)
    if batch := connection.scalar(batches):
        raise PeakmixError(
            "job_in_use", f"Batch {batch} is using this job. Wait for it, or cancel it.", 409
        )


def _answers_to(job_id: str, filename: str | None, words: list[str]) -> bool:
    """Only a word of six characters or more counts in an id, where `2024` may be by chance."""
    name = fold(filename or "")
    return all(word in name or (len(word) >= 6 and word in job_id) for word in words)
