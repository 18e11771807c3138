"""A large call of `/assign` as two, so that two processes can share it.

The body is cut without being parsed. A cut that falls within a record or a string leaves a first
half that is not JSON, and so can only be refused, never misread.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable

from peakmix.errors import PeakmixError

_LEAST, _MOST = 1 << 19, 1 << 24
"""Bytes. A smaller call gains nothing, and a larger one may be past a limit."""
_BETWEEN = re.compile(rb"\}\s{0,64},\s{0,64}\{")
_SEARCHED = 1 << 16  # bytes; the event loop waits meanwhile


async def in_halves(
    ask: Callable[[bytes], Awaitable[tuple[bytes, int]]], body: bytes, most: int
) -> bytes | None:
    """The answer, or None if the call must be made whole, as it must to be refused rightly.

    `ask` gives a body's answer and its count of records, of which there may be `most`.
    """
    answers = await asyncio.gather(*map(ask, halves(body) or ()), return_exceptions=True)
    for each in answers:
        is_refusal = isinstance(each, PeakmixError) and each.status < 500
        if isinstance(each, BaseException) and not is_refusal:
            raise each
    match answers:
        case [(bytes(first), some), (bytes(second), more)] if some + more <= most:
            return joined(first, second)
    return None


def halves(body: bytes) -> tuple[bytes, bytes] | None:
    """Each has the call's other fields. None if the call is better left whole."""
    if not _LEAST <= len(body) <= _MOST:
        return None
    middle, view = len(body) // 2, memoryview(body)
    start, end = body.find(b"[") + 1, body.rfind(b"]")
    if not (cut := _BETWEEN.search(body, middle, middle + _SEARCHED)) or not 0 < start < end:
        return None
    if body.find(b"]") < end and body.count(b'"records"') > 1:  # of two, the last alone counts
        return None
    first = view[: cut.start() + 1], view[end:]
    return b"".join(first), b"".join([view[:start], view[cut.end() - 1 :]])


def joined(first: bytes, second: bytes) -> bytes | None:
    """The halves' answers as one. None if a model's name has moved between them."""
    start = first.index(b"[") + 1
    if first[:start] != second[:start]:
        return None
    return b"".join([memoryview(first)[:-2], b",", memoryview(second)[start:]])
