"""Celery as a doorbell: a message says that a job waits, and may be lost or repeated."""

import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import sqlalchemy as sa
from celery import Celery
from kombu.transport.sqlalchemy import Transport

from models_store.database import Now
from models_store.job import VISIBLE
from models_store.settings import Settings
from models_store.store import Store
from models_store.tables import jobs
from worker.logs import log

TASK = "peakmix.run"
_SENT_AT_ONCE = 64
_RESENT_AT_ONCE = 8


def embedded_broker(settings: Settings) -> Path:
    return settings.folder / "broker.db"


def make_celery(settings: Settings) -> Celery:
    celery = Celery("peakmix", set_as_current=False)
    if settings.broker_url:
        options = {
            "socket_timeout": 3,
            "socket_connect_timeout": 3,
            "health_check_interval": 5,
            "max_retries": 0,
        }
        celery.conf.update(
            broker_url=settings.broker_url, broker_transport_options=options, task_acks_late=True
        )
    else:
        Transport.polling_interval = 0.04
        celery.conf.update(broker_url=f"sqla+sqlite:///{embedded_broker(settings)}")
    celery.conf.update(
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        task_default_queue="cpu",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return celery


class Broker:
    def __init__(self, store: Store) -> None:
        self.celery, self._store = make_celery(store.settings), store
        self._sending = threading.Lock()

    def wake(self) -> None:
        """Announce jobs that nobody was told of, and remind workers of the oldest few others.

        It never raises: whatever is not sent now is sent at the reconciler's next round.
        """
        try:
            with self._sending:
                self._send(self._due())
        except Exception as error:
            log.warning("could not publish", extra={"fields": {"exception": type(error).__name__}})

    def _due(self) -> list[tuple[str, str]]:
        queued = (
            sa.select(jobs.c.id, jobs.c.device)
            .where(jobs.c.status == "queued", VISIBLE)
            .order_by(jobs.c.id)
        )
        stale = jobs.c.sent_at < Now() - self._store.settings.lease_seconds / 3
        oldest = queued.with_only_columns(jobs.c.id).limit(_RESENT_AT_ONCE)
        due = queued.where(
            jobs.c.sent_at.is_(None) | (stale & jobs.c.id.in_(oldest.correlate(None)))
        )
        with self._store.engine.connect() as connection:
            return list(connection.execute(due.limit(_SENT_AT_ONCE)).tuples())

    def _send(self, due: list[tuple[str, str]]) -> None:
        if not due:
            return
        gpu = any(self._store.leases.live_workers())
        for _, device in due:
            queue = "gpu" if device == "cuda" or (device == "auto" and gpu) else "cpu"
            self.celery.send_task(TASK, queue=queue)
        sent = jobs.c.id.in_([job_id for job_id, _ in due])
        with self._store.engine.begin() as connection:
            connection.execute(
                jobs.update().where(sent, jobs.c.status == "queued").values(sent_at=Now())
            )

    def prepare(self) -> None:
        """Make the embedded broker's tables before two processes race to."""
        if not self._store.settings.broker_url:
            with self.celery.connection_for_write() as connection:
                for queue in ("cpu", "gpu"):
                    connection.default_channel.queue_declare(queue)
            self.tidy()

    def check(self) -> None:
        with self.celery.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)

    def tidy(self) -> None:
        """The embedded transport keeps every message that it has delivered."""
        if not self._store.settings.broker_url:
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(embedded_broker(self._store.settings))) as file,
                file,
            ):
                file.execute("PRAGMA journal_mode=WAL")
                file.execute("DELETE FROM kombu_message WHERE NOT visible")
