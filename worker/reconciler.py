"""Brings the world back in line with the SQL rows. Any number of these may run at once."""

import threading
from collections.abc import Callable

from models_store.store import Store
from worker import scratch
from worker.broker import Broker
from worker.logs import log
from worker.posting import Poster


def start_reconciler(
    store: Store, broker: Broker, stop: threading.Event, *extra: Callable[[], None]
) -> None:
    """Run each step of upkeep, and any `extra` ones, every tick until `stop` is set."""
    steps: list[Callable[[], None]] = [
        *extra,
        store.leases.reclaim_expired,
        store.upkeep.fail_without_gpu,
        broker.wake,
        broker.tidy,
        store.upkeep.purge,
        store.upkeep.expire,
        scratch.sweep,
        Poster(store.webhooks).post_due,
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
