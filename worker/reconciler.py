"""Brings the world back in line with the SQL rows. Any number of these may run at once."""

import threading
from collections.abc import Callable

import sqlalchemy as sa

from models_store.database import Now
from models_store.job import ACTIVE, VISIBLE, ended, prefix_of
from models_store.store import Store
from models_store.tables import jobs
from peakmix.errors import Notice
from peakmix.fitting.files import PREVIEWS, WORK
from worker.broker import Broker
from worker.logs import log

NO_GPU = Notice(
    code="no_gpu",
    message="No worker with a GPU is alive. Start one, or set device to 'auto' or 'cpu'.",
)


def start_reconciler(
    store: Store, broker: Broker, stop: threading.Event, *extra: Callable[[], None]
) -> None:
    steps: list[Callable[[], None]] = [
        *extra,
        store.leases.reclaim_expired,
        lambda: _fail_without_gpu(store),
        broker.wake,
        broker.tidy,
        lambda: _purge(store),
        lambda: _expire(store),
    ]

    def run() -> None:
        while not stop.is_set():
            for step in steps:
                try:
                    step()
                except Exception as error:
                    log.warning(
                        "could not reconcile", extra={"fields": {"exception": type(error).__name__}}
                    )
            stop.wait(store.settings.tick_seconds)

    threading.Thread(target=run, name="reconciler", daemon=True).start()


def _fail_without_gpu(store: Store) -> None:
    """A GPU worker that is only restarting has one lease's time to come back."""
    waiting = jobs.c.status == "queued", jobs.c.device == "cuda"
    if store.jobs.where(*waiting) and not any(store.leases.live_workers()):
        with store.engine.begin() as connection:
            connection.execute(
                jobs.update().where(*waiting).values(ended("failed", error=NO_GPU.model_dump()))
            )


def _purge(store: Store) -> None:
    for job in store.jobs.where(jobs.c.purge_at < Now()):
        store.jobs.purge(job.id)


def _expire(store: Store) -> None:
    """Remove the upload, and all that copies its rows, once the retention time has passed."""
    if not (seconds := store.settings.retention_seconds):
        return
    users = jobs.alias()
    in_use = sa.exists().where(
        users.c.source_id == jobs.c.id, users.c.kind == "recut", users.c.status.in_(ACTIVE)
    )
    due = (
        jobs.c.finished_at < Now() - seconds,
        jobs.c.expired_at.is_(None),
        jobs.c.kind != "part",
        VISIBLE,
        ~in_use,
    )
    for job in store.jobs.where(*due):
        kept = job.status == "succeeded"
        for prefix in (
            (f"{prefix_of(job.id)}/upload", job.file(WORK), job.file(PREVIEWS))
            if kept
            else [prefix_of(job.id)]
        ):
            store.blobs.delete(prefix)
        with store.engine.begin() as connection:
            connection.execute(jobs.update().where(jobs.c.id == job.id).values(expired_at=Now()))
