"""A worker's name, which starts with a digest of its host's so that a health check can find it."""

import hashlib
import secrets
import socket

from models_store.database import connect
from models_store.leases import Leases
from models_store.settings import Settings


def _host() -> str:
    return hashlib.sha256(socket.gethostname().encode()).hexdigest()[:12]


def new_name() -> str:
    """For a worker that starts on this host."""
    return f"{_host()}-{secrets.token_hex(6)}"


def is_alive_here(settings: Settings) -> bool:
    """Whether a worker of this host has been heard from within a lease."""
    return bool(Leases(connect(settings), settings).live_workers(_host()))
