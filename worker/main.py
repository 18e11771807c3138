"""The worker process."""

import threading
import time

from celery import signals

from models_store.database import UNREACHABLE, migrate
from models_store.settings import Settings
from models_store.store import Store
from worker.broker import TASK, Broker
from worker.identity import new_name
from worker.logs import event
from worker.reconciler import start_reconciler
from worker.supervisor import Supervisor


def run_worker(settings: Settings, bell: threading.Event) -> None:
    """Take jobs until told to stop, and look for one whenever the `bell` is set.

    It announces itself only once its child is warm.
    """
    store, stopping, name = Store(settings), threading.Event(), new_name()
    broker = Broker(store)
    supervisor = Supervisor(store, broker, stopping)
    try:
        _migrate_when_up(store)
        gpu = supervisor.wait_until_warm()

        def run() -> None:
            supervisor.run(gpu)

        start_reconciler(store, broker, stopping, lambda: store.leases.announce(name, gpu))
        threading.Thread(target=supervisor.poll, args=(gpu, bell), daemon=True).start()

        def ready(**_: object) -> None:
            event("worker ready", worker=name, gpu=gpu)

        broker.celery.task(name=TASK)(run)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps ours in place
        signals.worker_ready.connect(ready, weak=False)
        signals.worker_shutting_down.connect(lambda **_: stopping.set(), weak=False)
        # The pool's one thread only watches; prefork would hang once PyTorch has run.
        broker.celery.Worker(
            pool_cls="threads",
            concurrency=1,
            queues=["gpu", "cpu"] if gpu else ["cpu"],
            hostname=name,
            quiet=True,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
            redirect_stdouts=False,
        ).start()
    finally:
        stopping.set()
        supervisor.close()


def _migrate_when_up(store: Store) -> None:
    while True:
        try:
            return migrate(store.engine)
        except UNREACHABLE as error:
            event("waiting for the database", exception=type(error).__name__)
            time.sleep(store.settings.tick_seconds)
