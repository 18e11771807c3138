"""The one error family, and warnings as data."""

import warnings
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, Field


class Notice(BaseModel, frozen=True):
    """A warning or an error, as it appears in results."""

    code: str = Field(description="A stable name for the cause.")
    message: str = Field(description="What is wrong, where, and what to do.")


class PeakmixError(ValueError):
    """A fault that the caller can mend. `status` is the HTTP status that reports it."""

    def __init__(self, code: str, message: str, status: int = 422) -> None:
        super().__init__(code, message, status)
        self.code, self.message, self.status = code, message, status

    def __str__(self) -> str:
        return self.message

    @property
    def notice(self) -> Notice:
        """As a job or a record carries it."""
        return Notice(code=self.code, message=self.message)


class PeakmixWarning(UserWarning):
    """A warning for a caller whose result, such as an array, has no room for one."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.code, self.message = notice.code, notice.message

    def __str__(self) -> str:
        return self.message


def issue(notices: Iterable[Notice]) -> None:
    """As Python warnings, from the line that called this function's caller."""
    for notice in notices:
        warnings.warn(PeakmixWarning(notice), stacklevel=3)


def too_large(message: str) -> PeakmixError:
    """The refusal of input that is past a limit."""
    return PeakmixError("limit_exceeded", message, 413)


def invalid(code: str, errors: Sequence[Any], prefix: str = "") -> PeakmixError:
    """Restate Pydantic's errors in words, without echoing the input."""
    faults = (
        f"{prefix}{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
        for fault in errors[:5]
    )
    return PeakmixError(code, "; ".join(faults).replace("Value error, ", ""))


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object], total: int | None = None, most: int = 10) -> str:
    """The first few of `total` items, and how many more there are."""
    shown = ", ".join(map(str, items[:most]))
    rest = (total or len(items)) - min(most, len(items))
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def nearest_name(name: str, known: Iterable[str], cutoff: float = 0.0) -> str:
    """A sentence that offers the closest of the known names, if it is alike by `cutoff` or more."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold()[:200], by_folded, n=1, cutoff=cutoff)
    return f" Did you mean {quoted(by_folded[close[0]])}?" if close else ""
