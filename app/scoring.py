"""`POST /assign` without its HTTP: the request, the cache of models, and the answer."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Self

import msgspec
import numpy as np
from cachetools import LRUCache
from pydantic import BaseModel, Field, ValidationError, model_validator
from pydantic_core import from_json

from app.access import FRESH_SECONDS, SLOW_SECONDS
from models_store.database import UNREACHABLE
from models_store.job import Job
from models_store.settings import Settings
from models_store.store import Store, store_for
from peakmix.errors import PeakmixError, invalid, too_large
from peakmix.runtime.threads import serial_blas
from peakmix.scoring.assign import Answer, Assigner

Target = tuple[str, str | None, str | None]
"""A workspace, and a job's id or a model's name."""

_NESTED = 50  # for each record allowed. Parsed, an empty one takes twenty times its bytes
_EXAMPLE: dict[str, Any] = {
    "model": "applicants",
    "records": [{"age": 37, "income": "52,000", "housing": "rent"}],
    "explain": True,
}


class AssignRequest(BaseModel, extra="forbid", json_schema_extra={"examples": [_EXAMPLE]}):
    """Records to score, and the model to do it."""

    job_id: str | None = Field(None, description="A job that has succeeded.")
    model: str | None = Field(None, description="A model's name, in place of `job_id`.")
    records: list[Any] = Field(description="Objects of the form {column: value}.")
    explain: bool = Field(False, description="Whether to give the `reasons` for each.")

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.job_id is None) == (self.model is None):
            raise ValueError("Give either `job_id` or `model`.")
        return self


def parse_request(body: bytes, settings: Settings) -> AssignRequest:
    """From a call's body, within the limit on records."""
    if len(body) > 1 << 20 and (count := _openings(body)) > _NESTED * settings.max_assign_records:
        raise too_large(f"The call has {count:,} objects and lists. Use POST /batches.")
    try:
        request = AssignRequest.model_validate(from_json(body))  # twice as fast as in one step
    except ValidationError as error:
        raise invalid("invalid_request", error.errors()) from None
    except ValueError as error:
        raise PeakmixError("invalid_request", f"The body is not JSON: {error}.") from None
    if len(request.records) > settings.max_assign_records:
        raise too_large(
            f"The call has {len(request.records):,} records; the limit is "
            f"{settings.max_assign_records:,}. Use POST /batches."
        )
    return request


def _openings(body: bytes) -> int:
    """How many `{` and `[` there are. The two differ in one bit."""
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) | 0x20 == ord("{")))


def render(job_id: str, answers: list[Answer]) -> bytes:
    """An `AssignAnswer`, as JSON. msgspec takes under half the time of Pydantic."""
    return msgspec.json.encode({"job_id": job_id, "assignments": answers}, enc_hook=float)


class Models:
    """Loaded models up to a size, and what each id or name was last seen to mean."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        size = store.settings.model_cache_bytes
        self._loaded = LRUCache[tuple[str, int], Assigner](size, lambda each: min(size, each.size))
        self._meant = LRUCache[Target, tuple[float, tuple[str, int]]](4096)
        self._changed_at = self._frozen_until = 0.0
        self._asker = ThreadPoolExecutor(4)
        self._loader = ThreadPoolExecutor(32)

    def cached(self, target: Target) -> tuple[str, Assigner] | None:
        """Without touching the database, if it was asked a moment ago."""
        with self._lock:
            seen, version = self._meant.get(target, (0.0, ("", 0)))
            fresh = seen > max(self._changed_at, time.monotonic() - FRESH_SECONDS)
            assigner = self._loaded.get(version) if fresh else None
        return (version[0], assigner) if assigner else None

    async def fetch(self, target: Target) -> tuple[str, Assigner]:
        """`load`, on threads of its own: the shared ones may all wait for a frozen database."""
        return await asyncio.wrap_future(self._loader.submit(self.load, target))

    def load(self, target: Target) -> tuple[str, Assigner]:
        """Ask the database what the target means now, and load that model if need be."""
        seen = time.monotonic()
        try:
            job = self._resolve(target)
        except (
            *UNREACHABLE,
            TimeoutError,
        ):  # nothing can be deleted or renamed while the database is down
            with self._lock:
                if target in self._meant:
                    self._meant[target] = time.monotonic() + 2, self._meant[target][1]
            if found := self.cached(target):
                return found
            raise
        except PeakmixError:
            with self._lock:
                self._meant.pop(target, None)
            raise
        version = job.id, job.revision
        with self._lock:
            assigner = self._loaded.get(version)
        if assigner is None:
            assigner = Assigner(self._store.model(job), self._store.context())
        with self._lock:
            self._loaded[version], self._meant[target] = assigner, (seen, version)
        return job.id, assigner

    def _resolve(self, target: Target) -> Job:
        """With a model loaded, a database that is slow to answer is not waited for."""
        with self._lock:
            loaded = target in self._meant and self._meant[target][1] in self._loaded
            frozen = time.monotonic() < self._frozen_until
        if not loaded:
            return self._store.resolve(*target)
        asked = self._asker.submit(self._store.resolve, *target)
        try:
            return asked.result(SLOW_SECONDS / 10 if frozen else SLOW_SECONDS)
        except TimeoutError:
            asked.cancel()
            self._frozen_until = time.monotonic() + 5 * SLOW_SECONDS
            raise

    def changed(self) -> None:
        """This process has just changed a job or a name, so its next answer must show that."""
        with self._lock:
            self._changed_at = time.monotonic()
            self._meant.clear()


@cache
def _models(settings: Settings) -> Models:
    return Models(store_for(settings))


def answer_in_pool(settings: Settings, workspace: str, body: bytes) -> tuple[bytes, int]:
    """A call's answer and its count of records, from a child, which has its own cache of models."""
    request = parse_request(body, settings)
    job_id, assigner = _models(settings).load((workspace, request.job_id, request.model))
    with serial_blas():
        return render(job_id, assigner(request.records, request.explain)), len(request.records)
