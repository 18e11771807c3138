"""The task: claim a job, watch the training process do it, and record how it ended."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from models_store.database import UNREACHABLE
from models_store.job import Job, prefix_of
from models_store.store import Store
from models_store.tables import jobs
from peakmix.errors import Notice, PeakmixError
from worker import work
from worker.broker import Broker
from worker.child import Child, Message
from worker.logs import event

Result = TypeVar("Result")
_POLL_SECONDS, _PROGRESS_SECONDS = 0.1, 0.25


class Supervisor:
    def __init__(self, store: Store, broker: Broker, stopping: threading.Event) -> None:
        self._store, self._broker, self._stopping = store, broker, stopping
        self._child, self._warming = self._spawn(), True

    def wait_until_warm(self) -> bool:
        """Returns whether the training process has a GPU."""
        while (message := self._child.receive(1)) is None:
            pass
        self._warming = False
        if message.kind != "returned":
            raise RuntimeError(f"The training process could not start: {message}")
        return bool(message.value)

    def close(self) -> None:
        self._child.kill()

    def run(self, gpu: bool) -> None:
        if self._stopping.is_set() or not (
            job := self._insist(lambda: self._store.leases.claim(gpu))
        ):
            return
        event("job started", job=job.id, kind=job.kind, attempt=job.attempt)
        if not self._child.alive:
            self._replace_child()
        self._child.start(work.run, self._store.settings, job)
        ending = self._watch(job)
        if (
            ending is None
            or ending.kind in ("died", "broke")
            or getattr(ending.value, "code", "") in ("out_of_memory", "timed_out")
        ):
            self._replace_child()
        if ending is None or ending.kind != "returned":  # first, since the disk may be full
            self._store.blobs.delete(job.attempt_prefix)
        self._insist(lambda: self._record(job, ending))
        self._broker.wake()
        self._insist(lambda: self._sweep(job))
        event(
            "job left", job=job.id, attempt=job.attempt, ending=ending.kind if ending else "stopped"
        )

    def _watch(self, job: Job) -> Message | None:
        """Until the work ends; or None, once the job is no longer ours or we must stop."""
        settings, progress = (
            self._store.settings,
            ("starting", job.fraction if job.artifacts else 0.0),
        )
        started = renewed = time.monotonic()
        told = progress
        while not self._stopping.is_set():
            message = self._child.receive(_POLL_SECONDS)
            if message and message.kind == "progress":
                progress = message.value
            elif message and message.kind != "died" and self._warming:
                self._warming = False
            elif message:
                return message
            now = time.monotonic()
            if now - started > settings.max_job_seconds:
                text = f"The job ran past the limit of {settings.max_job_seconds:g} seconds."
                return Message("refused", PeakmixError("timed_out", text))
            if now - renewed > (
                _PROGRESS_SECONDS if progress != told else min(1, settings.tick_seconds)
            ):
                renewed, told = now, progress
                with suppress(*UNREACHABLE):  # the lease outlasts a restart of the database
                    if not self._store.leases.renew(job, *progress):
                        break
        return None

    def _record(self, job: Job, ending: Message | None) -> None:
        leases = self._store.leases
        if ending is None:
            leases.release(job)
        elif ending.kind == "returned" and ending.value.parts:
            leases.fan_out(job, ending.value.result, ending.value.parts)
        elif ending.kind == "returned":
            leases.succeed(job, ending.value.result)
        elif ending.kind == "refused":
            leases.fail(job, ending.value.notice)
        elif ending.kind == "broke":
            message = f"The job met an unexpected {ending.value}. The worker's log has the trace."
            leases.retry(job, Notice(code="internal_error", message=message))
        else:
            leases.retry(job)

    def _sweep(self, job: Job) -> None:
        """Remove files that do not count: this attempt's if it lost, and all others' if it won."""
        now = next(iter(self._store.jobs.where(jobs.c.id == job.id)), None)
        if now is None or now.artifacts != job.attempt_prefix:
            self._store.blobs.delete(job.attempt_prefix)
        elif now.status == "succeeded" and job.kind != "part" and job.attempt > 1:
            folders = {
                "/".join(key.split("/")[:3]) for key in self._store.blobs.keys(prefix_of(job.id))
            }
            for folder in folders - {job.attempt_prefix, f"{prefix_of(job.id)}/upload"}:
                self._store.blobs.delete(folder)

    def _insist(self, step: Callable[[], Result]) -> Result:
        """Try for as long as a lease lasts. After that the reconciler takes the job back."""
        deadline = time.monotonic() + self._store.settings.lease_seconds
        while time.monotonic() < deadline and not self._stopping.is_set():
            with suppress(*UNREACHABLE):
                return step()
            time.sleep(0.25)
        return step()

    def _replace_child(self) -> None:
        self._child.kill()
        if not self._stopping.is_set():
            self._child, self._warming = self._spawn(), True

    @staticmethod
    def _spawn() -> Child:
        child = Child()
        child.start(work.warm_up)
        return child
