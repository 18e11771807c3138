"""A few processes for calls that would otherwise hold the interpreter, each with a deadline."""

import asyncio
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from peakmix.errors import PeakmixError
from worker.child import DIED, Child, UnexpectedError

Result = TypeVar("Result")
_MOST_WAITING = 32  # each holds its request's body in memory


class Pool:
    """The child that worked last is asked first, since it has the models loaded."""

    def __init__(self, size: int, seconds: float) -> None:
        self._room, self._seconds, self._calls = asyncio.Semaphore(size), seconds, 0
        self._size = size
        self._idle: list[Child] = []
        self._children: set[Child] = set()

    @property
    def room(self) -> int:
        """How many more calls could start at once."""
        return self._size - self._calls

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """The time spent waiting for a child counts towards the deadline."""
        if self._calls >= _MOST_WAITING:
            raise PeakmixError("busy", "Too many large calls are waiting. Try again shortly.", 429)
        self._calls += 1
        try:
            async with asyncio.timeout(self._seconds), self._room:
                return await self._call(function, arguments)
        except TimeoutError:
            message = (
                f"The call passed its deadline of {self._seconds:g} seconds. Send less at "
                "once, or use a batch."
            )
            raise PeakmixError("deadline_exceeded", message, 504) from None
        except (UnexpectedError, *DIED):
            message = "The process that handled this call failed. Try again."
            raise PeakmixError("call_failed", message, 503) from None
        finally:
            self._calls -= 1

    def close(self) -> None:
        """Kill every child."""
        for child in list(self._children):
            child.kill()

    async def _call(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        while self._idle and not self._idle[-1].alive:
            self._retire(self._idle.pop())
        self._children.add(child := self._idle.pop() if self._idle else Child())
        try:
            return await asyncio.wrap_future(child.call(function, *arguments))
        except (asyncio.CancelledError, *DIED):
            self._retire(child)
            raise
        finally:
            if child in self._children:
                self._idle.append(child)

    def _retire(self, child: Child) -> None:
        self._children.discard(child)
        threading.Thread(target=child.kill).start()
