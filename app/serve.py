"""Run the API, alone or with an embedded worker."""

import gc
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from types import FrameType

import uvicorn

from app.access import is_loopback
from app.api import create_app
from app.services import Services
from models_store.database import migrate
from models_store.settings import Settings
from models_store.store import Store
from peakmix.errors import PeakmixError
from worker.logs import event
from worker.scratch import Scratch

KEY_FILE = "api-key"


def run_api(settings: Settings, host: str, port: int, with_worker: bool) -> None:
    """Until a signal stops it. The first start makes a key, unless it serves one desk alone."""
    listener = _listen(host, port)
    store = Store(settings)
    migrate(store.engine)
    keyless = with_worker and is_loopback(host)
    if not keyless and store.keys.create_first(settings.folder / KEY_FILE):
        event("made the first API key", file=str(settings.folder / KEY_FILE))
    services = Services(store)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            services.stopping.set()  # calls that wait for a job answer now
            self.should_exit = True

    config = uvicorn.Config(
        create_app(services),
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=10,
        timeout_keep_alive=75,
        ws="none",
    )
    with _own_scratch(), _embedded_worker(services) if with_worker else nullcontext():
        gc.freeze()  # a full collection of what start-up made would stall calls for tens of ms
        address = f"[{host}]" if ":" in host else host
        event("listening", url=f"http://{address}:{listener.getsockname()[1]}")
        Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise PeakmixError("cannot_listen", f"Cannot listen on {host}:{port}: {error}") from None


@contextmanager
def _own_scratch() -> Iterator[None]:
    tempfile.tempdir = (scratch := Scratch()).path
    try:
        yield
    finally:
        scratch.remove()


@contextmanager
def _embedded_worker(services: Services) -> Iterator[None]:
    """Keep one worker running. Its input tells it of new jobs, and closes however this ends."""
    services.broker.prepare()
    bell = services.broker.bell
    environment = os.environ | {"PEAKMIX_DATA_DIR": str(services.store.settings.folder)}
    # -P keeps a folder named `peakmix` in the user's own directory from being imported.
    command = [sys.executable, "-P", "-m", "peakmix", "worker", "--until-stdin-closes"]

    def keep() -> None:
        while not services.stopping.is_set():
            with subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,
            ) as worker:
                while worker.poll() is None and not services.stopping.is_set():
                    if worker.stdin and bell.wait(0.2):
                        bell.clear()
                        with suppress(BrokenPipeError):
                            worker.stdin.write(b".")
            services.stopping.wait(1)

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        services.stopping.set()
        keeper.join(15)
