"""A few processes for calls that would otherwise hold the interpreter, each with a deadline."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import LifoQueue
from time import monotonic
from typing import Any, TypeVar

from peakmix.errors import PeakmixError
from worker.child import Child

Result = TypeVar("Result")
_MOST_WAITING = 32


class Pool:
    def __init__(self, size: int, seconds: float) -> None:
        self._threads, self._seconds, self._calls = ThreadPoolExecutor(size), seconds, 0
        self._children: set[Child] = set()
        self._idle: LifoQueue[Child | None] = LifoQueue()
        for _ in range(size):
            self._idle.put(None)  # started when first needed

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._calls >= _MOST_WAITING:
            raise PeakmixError("busy", "Too many large calls are waiting. Try again shortly.", 429)
        self._calls += 1
        try:
            deadline = monotonic() + self._seconds
            return await asyncio.wrap_future(
                self._threads.submit(self._call, deadline, function, arguments)
            )
        finally:
            self._calls -= 1

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in list(self._children):
            child.kill()

    def _call(
        self, deadline: float, function: Callable[..., Result], arguments: tuple[Any, ...]
    ) -> Result:
        child, message = self._idle.get(), None
        try:
            if monotonic() < deadline:
                child = child if child and child.alive else self._replace(child)
                child.start(function, *arguments)
                message = child.receive(max(0, deadline - monotonic()))
                if message is None:
                    child.kill()
        finally:
            self._idle.put(child)
        if message is None:
            text = (
                f"The call passed its deadline of {self._seconds:g} seconds. Send less at "
                "once, or use a batch."
            )
            raise PeakmixError("deadline_exceeded", text, 504)
        if message.kind == "returned":
            return message.value  # type: ignore[no-any-return]
        if message.kind == "refused":
            raise message.value
        raise PeakmixError(
            "call_failed", "The process that handled this call failed. Try again.", 503
        )

    def _replace(self, dead: Child | None) -> Child:
        if dead:
            dead.kill()
            self._children.discard(dead)
        self._children.add(child := Child())
        return child
