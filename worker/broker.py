"""Celery as a doorbell: a message says that a job waits, and may be lost or repeated."""

import os
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from celery import Celery
from kombu.transport.sqlalchemy import Transport

from models_store.settings import Settings
from models_store.store import Store
from peakmix.options import Device
from worker.logs import log

TASK = "peakmix.run"


def embedded_broker(settings: Settings) -> Path:
    """The SQLite file that stands in for Redis under `peakmix serve`."""
    return settings.folder / "broker.db"


def make_celery(settings: Settings) -> Celery:
    """On Redis if there is a URL for it, and otherwise on the embedded broker."""
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # they are another program's, and would override any setting of ours
    celery = Celery("peakmix", set_as_current=False)
    if settings.broker_url:
        options = {
            "socket_timeout": 3,
            "socket_connect_timeout": 3,
            "health_check_interval": 5,
            "max_retries": 0,
            "ack_emulation": False,  # an acknowledgement that failed would stop the consumer
        }
        celery.conf.update(
            broker_url=_verifying(settings.broker_url),
            broker_transport_options=options,
            task_acks_late=True,
        )
    else:
        Transport.polling_interval = 0.2  # each look costs 3 ms
        celery.conf.update(broker_url=f"sqla+sqlite:///{quote(str(embedded_broker(settings)))}")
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


def _verifying(url: str) -> str:
    """Unless its URL says otherwise, kombu would take any certificate from `rediss://`."""
    if (parts := urlsplit(url)).scheme != "rediss":
        return url
    given = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
    by_name = {"ssl_check_hostname": str("none" not in given["ssl_cert_reqs"].lower()).lower()}
    return parts._replace(query=urlencode(by_name | given)).geturl()


class Broker:
    """Tells workers that jobs wait."""

    def __init__(self, store: Store) -> None:
        self.celery, self._store = make_celery(store.settings), store
        self._sending = threading.Lock()
        self.bell = threading.Event()
        """Set at each `wake`. `peakmix serve` passes it to its worker, ahead of any message."""

    def wake(self) -> None:
        """Announce jobs that nobody was told of, and remind workers of the oldest few others.

        It never raises: whatever is not sent now is sent at the reconciler's next round.
        """
        self.bell.set()
        try:
            with self._sending:
                self._send(self._store.upkeep.unannounced())
        except Exception as error:
            log.warning("could not publish", extra={"fields": {"exception": type(error).__name__}})

    def _send(self, due: dict[str, Device]) -> None:
        if not due:
            return
        gpu = any(self._store.leases.live_workers())
        for device in due.values():
            queue = "gpu" if device == "cuda" or (device == "auto" and gpu) else "cpu"
            self.celery.send_task(TASK, queue=queue)
        self._store.upkeep.announced(due)

    def prepare(self) -> None:
        """Make the embedded broker's tables before two processes race to."""
        if not self._store.settings.broker_url:
            with self.celery.connection_for_write() as connection:
                for queue in ("cpu", "gpu"):
                    connection.default_channel.queue_declare(queue)
            self.tidy()

    def check(self) -> None:
        """Raises if the broker cannot be reached."""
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
