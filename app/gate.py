"""What every request passes first, before a byte of its body is read. Pure ASGI, for speed."""

import time

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import Access
from app.problems import problem
from app.queries import refuse_unknown
from app.routes.assign import answer_assign
from app.services import Services
from peakmix.errors import PeakmixError, too_large
from worker.logs import event

_UPLOADS = ("/jobs", "/inspect", "/batches")
_SMALL_BODY = 1 << 20  # far more than any JSON body but that of `/assign` needs
_PIECE = 1 << 19  # bytes; a larger one would hold up single records while it is parsed
_POLICY = b"content-security-policy"
_PAGE_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    b"img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
    b"frame-ancestors 'none'"
)
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"private, no-cache")]


class Gate:
    """Checks who asks and how much is sent, and adds the headers, metrics and log line."""

    def __init__(self, app: ASGIApp, services: Services) -> None:
        self._app, self._services, self._access = app, services, Access(services.store.keys)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Whatever goes wrong before an answer has begun becomes a problem document."""
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status, path, method = time.perf_counter(), 0, scope["path"], scope["method"]
        assigning = path == "/assign" and method == "POST"

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                policy = (
                    []
                    if assigning or path == "/docs" or _POLICY in dict(message["headers"])
                    else [(_POLICY, _PAGE_POLICY)]
                )
                message["headers"] = [*message["headers"], *_HEADERS, *policy]
            await send(message)

        try:
            headers = dict(scope["headers"])
            scope["workspace"] = await self._access.workspace(scope, headers)
            receive = _bounded(receive, headers, self._limit(path))
            if assigning:  # the hot route skips the framework
                if scope["query_string"]:
                    refuse_unknown(QueryParams(scope["query_string"]), [])
                await answer_assign(self._services, scope["workspace"], receive, stamped)
            elif path == "/assign":
                raise HTTPException(405, "Use POST.", {"Allow": "POST"})
            else:
                if path not in _UPLOADS:  # any other body is JSON, whatever `curl -d` calls it
                    others = [each for each in scope["headers"] if each[0] != b"content-type"]
                    scope["headers"] = [*others, (b"content-type", b"application/json")]
                await self._app(scope, _gathered(receive) if path in _UPLOADS else receive, stamped)
        except Exception as error:
            if status:
                raise
            await problem(error)(scope, receive, stamped)
        finally:
            route = path if assigning else getattr(scope.get("route"), "path", "other")
            seconds = time.perf_counter() - started
            self._services.metrics.observe(scope.get("workspace"), method, route, status, seconds)
            if status >= 400 or not (assigning or method == "GET"):
                event(
                    "request", method=method, route=route, status=status, seconds=round(seconds, 4)
                )

    def _limit(self, path: str) -> int:
        settings = self._services.store.settings
        if path == "/assign":
            return settings.max_assign_bytes
        return settings.max_upload_bytes if path in _UPLOADS else _SMALL_BODY


def _bounded(receive: Receive, headers: dict[bytes, bytes], limit: int) -> Receive:
    """Refuse at once by the declared length, or else as soon as the stream passes the limit."""
    seen = 0

    def refusal() -> PeakmixError:
        return too_large(f"The request is larger than the limit of {limit:,} bytes.")

    async def counted() -> Message:
        nonlocal seen
        message = await receive()
        if (seen := seen + len(message.get("body", b""))) > limit:
            raise refusal()
        return message

    if int(headers.get(b"content-length", 0)) > limit:
        raise refusal()
    return counted if b"transfer-encoding" in headers else receive


def _gathered(receive: Receive) -> Receive:
    """In large pieces, since the framework hands each piece of an upload to a thread to write."""

    async def gather() -> Message:
        parts, size = [], 0
        while (message := await receive())["type"] == "http.request":
            parts.append(message["body"])
            if (size := size + len(parts[-1])) >= _PIECE or not message.get("more_body"):
                return {**message, "body": b"".join(parts)}
        return message

    return gather
