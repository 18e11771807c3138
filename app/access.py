"""Who is asking: a key's workspace, or with no keys, someone on this machine."""

import asyncio
import ipaddress
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache

from starlette.types import Scope

from app.peer import is_stranger
from models_store.keys import DEFAULT_WORKSPACE, Keys, digest
from peakmix.errors import PeakmixError
from worker.logs import log

FRESH_SECONDS = 0.5
"""How long any process may go on believing what it last read of keys, jobs and names."""
SLOW_SECONDS = 1
"""A database that takes longer is taken to be down, and what was last read of it is used."""
_PUBLIC = {"/", "/health", "/ready", "/docs", "/openapi.json"}
_PUBLIC_FOLDERS = ("/static/", "/static-offline-docs/")
_PROXY_HEADERS = {
    b"forwarded",
    b"x-forwarded-for",
    b"x-forwarded-host",
    b"x-forwarded-proto",
    b"x-real-ip",
    b"via",
}


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    """Whether a host's name or address means this machine."""
    with suppress(ValueError):
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    return host.lower() == "localhost"


class Access:
    """The keys, as they stood a moment ago."""

    def __init__(self, keys: Keys) -> None:
        self._keys, self._reader = keys, ThreadPoolExecutor(1)
        self._reading: asyncio.Future[None] | None = None
        self._down = False
        self._read()

    def _read(self) -> None:
        started, keys = time.monotonic(), self._keys.all()
        self._workspaces = {key.digest: key.workspace for key in keys if key.revoked_at is None}
        self._locked, self._read_at = bool(keys), started

    async def workspace(self, scope: Scope, headers: dict[bytes, bytes]) -> str | None:
        """None for a public route."""
        public = scope["path"] in _PUBLIC or scope["path"].startswith(_PUBLIC_FOLDERS)
        if not (public and self._locked):
            await self._refresh(FRESH_SECONDS)
        if not self._locked:
            _require_local(scope, headers)
            return DEFAULT_WORKSPACE
        if public:
            return None
        scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer":
            if (known := digest(secret.strip())) not in self._workspaces:
                await self._refresh(0)  # it may be a moment old
            if known in self._workspaces:
                return self._workspaces[known]
        message = (
            "Send a valid API key as `Authorization: Bearer KEY`. `peakmix keys create` makes one."
        )
        raise PeakmixError("unauthorized", message, 401)

    async def _refresh(self, age: float) -> None:
        """While the database is down no key can be revoked, so the last reading stands."""
        wanted = time.monotonic() - age
        while wanted > self._read_at:
            if not self._reading or self._reading.done():
                self._reading = asyncio.wrap_future(self._reader.submit(self._try_to_read))
            elif self._down:
                return
            patience = SLOW_SECONDS / 10 if self._down else SLOW_SECONDS
            if not (await asyncio.wait([self._reading], timeout=patience))[0] or self._down:
                self._down = True
                return

    def _try_to_read(self) -> None:
        try:
            self._read()
            self._down = False
        except Exception as error:
            self._down = True
            log.warning(
                "could not read keys", extra={"fields": {"exception": type(error).__name__}}
            )
            time.sleep(FRESH_SECONDS)  # so that each call does not try again


def _require_local(scope: Scope, headers: dict[bytes, bytes]) -> None:
    """A web page elsewhere must not reach the service through the user's own browser."""
    host = headers.get(b"host", b"").decode("latin-1")
    name = host if host.endswith("]") else host.rsplit(":", 1)[0]
    if not is_loopback(name) or not is_loopback((scope.get("client") or ["localhost"])[0]):
        code, cause = "foreign_host", "is addressed to, or comes from, another host"
    elif headers.get(b"origin", own := b"http://" + headers[b"host"]) != own:
        code, cause = "foreign_origin", "comes from a page of another origin"
    elif not _PROXY_HEADERS.isdisjoint(headers) or scope["http_version"] == "1.0":
        code, cause = "proxied_request", "came through a proxy"  # nginx speaks 1.0, and adds none
    elif scope.get("client") and is_stranger(scope["client"], scope["server"]):
        code, cause = "proxied_request", "came through a proxy, or from another account"
    else:
        return
    message = (
        f"The request {cause}. With no API key the service serves its own account on this "
        "machine alone; run `peakmix keys create`."
    )
    raise PeakmixError(code, message, 403)
