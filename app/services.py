"""What the routes share, and how they come by it."""

import threading
from typing import Annotated

from fastapi import Depends, Request

from app.gather import Gatherer
from app.metrics import Metrics
from app.pool import Pool
from app.scoring import Models
from models_store.store import Store
from worker.broker import Broker


class Services:
    """One of each, for an API process."""

    def __init__(self, store: Store) -> None:
        settings = store.settings
        self.store, self.broker, self.models = store, Broker(store), Models(store)
        self.metrics, self.gatherer = Metrics(store), Gatherer()
        # Apart, so that slow clips cannot hold up large calls on plain tables.
        self.table_pool = Pool(settings.pool_size, settings.max_call_seconds)
        self.slow_pool = Pool(settings.pool_size, settings.max_call_seconds)
        self.stopping = threading.Event()


async def _services(request: Request) -> Services:
    return request.app.state.services  # type: ignore[no-any-return]


async def _workspace(request: Request) -> str:
    return str(request.scope["workspace"])


Shared = Annotated[Services, Depends(_services)]
Workspace = Annotated[str, Depends(_workspace)]
