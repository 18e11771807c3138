"""The task: claim a job, watch the training process do it, and record how it ended."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

from obstore.exceptions import BaseError as StorageError

from models_store.database import UNREACHABLE
from models_store.job import Job
from models_store.store import Store
from peakmix.errors import Notice, PeakmixError
from worker import work
from worker.broker import Broker
from worker.child import DIED, Child, OutageError, UnexpectedError
from worker.logs import event, log
from worker.work import Done

Result = TypeVar("Result")
Ending = Done | BaseException | None
"""What the work gave or raised; None if it was stopped."""
_POLL_SECONDS, _PROGRESS_SECONDS = 0.1, 0.25  # quick to the eye, and light on the database
_SPOILS_THE_CHILD = ("out_of_memory", "timed_out")


class Supervisor:
    """Keeps one warm child, and replaces it when it cannot be trusted."""

    def __init__(self, store: Store, broker: Broker, stopping: threading.Event) -> None:
        self._store, self._broker, self._stopping = store, broker, stopping
        self._busy = threading.Lock()
        self._start_child()

    def wait_until_warm(self) -> bool:
        """Returns whether the training process has a GPU."""
        if isinstance(self._warm.exception(), DIED):  # once may be bad luck
            self._replace_child()
        if error := self._warm.exception():
            raise RuntimeError(f"The training process could not start: {error!r}")
        return self._warm.result()

    def close(self) -> None:
        """Kill the child, once any job has been given back."""
        with self._busy:
            self._child.kill()

    def run(self, gpu: bool) -> bool:
        """Do the next waiting job. Returns whether there was one."""
        with self._busy:
            if self._stopping.is_set() or not (
                job := self._insist(lambda: self._store.leases.claim(gpu))
            ):
                return False
            if isinstance(self._do(job), OutageError):
                self._wait_for_storage()
        return True

    def poll(self, gpu: bool, bell: threading.Event) -> None:
        """Look for jobs until told to stop, so that none hangs on a broker that is down."""
        while not self._stopping.is_set():
            bell.wait(self._store.settings.tick_seconds)
            bell.clear()
            try:
                while not self._busy.locked() and self.run(gpu):
                    pass
            except Exception as error:
                log.warning("could not poll", extra={"fields": {"exception": type(error).__name__}})

    def _do(self, job: Job) -> Ending:
        event("job started", job=job.id, kind=job.kind, attempt=job.attempt)
        if not self._child.alive or (self._warm.done() and self._warm.exception()):
            self._replace_child()
        ending = self._watch(job, self._child.call(work.run, self._store.settings, job))
        if not isinstance(ending, Done):
            fit_for_more = isinstance(ending, PeakmixError) and ending.code not in _SPOILS_THE_CHILD
            if not (fit_for_more or isinstance(ending, OutageError)):
                self._replace_child()
            with suppress(StorageError):  # the attempt that succeeds sweeps these too
                self._store.blobs.delete(job.attempt_prefix)  # first, since the disk may be full
        self._insist(lambda: self._record(job, ending))
        self._broker.wake()
        with suppress(StorageError):
            self._insist(lambda: self._store.upkeep.sweep(job))
        how = type(ending).__name__ if ending else "stopped"
        event("job left", job=job.id, attempt=job.attempt, ending=how)
        return ending

    def _wait_for_storage(self) -> None:
        """Until then, any job would only be given back."""
        while not self._stopping.wait(self._store.settings.tick_seconds):
            with suppress(StorageError):
                return self._store.blobs.check()

    def _watch(self, job: Job, future: Future[Done]) -> Ending:
        """Until the work ends, the job is no longer ours, or we must stop."""
        settings = self._store.settings
        started = renewed = time.monotonic()
        told = "starting", job.fraction if job.artifacts else 0.0
        while not self._stopping.is_set():
            if wait([future], _POLL_SECONDS).done:
                return future.exception() or future.result()
            now, progress = time.monotonic(), self._child.progress or told
            if now - started > settings.max_job_seconds:
                text = f"The job ran past the limit of {settings.max_job_seconds:g} seconds."
                return PeakmixError("timed_out", text)
            pause = _PROGRESS_SECONDS if progress != told else min(1, settings.tick_seconds)
            if now - renewed > pause:
                renewed, told = now, progress
                with suppress(*UNREACHABLE):  # the lease outlasts a restart of the database
                    if not self._store.leases.renew(job, *progress):
                        break
        return None

    def _record(self, job: Job, ending: Ending) -> None:
        leases = self._store.leases
        match ending:
            case None | OutageError():
                leases.release(job)
            case Done(result, []):
                leases.succeed(job, result)
            case Done(result, parts):
                leases.fan_out(job, result, parts)
            case PeakmixError():
                leases.fail(job, ending.notice)
            case UnexpectedError():
                message = f"The job met an unexpected {ending}. The worker's log has the trace."
                leases.retry(job, Notice(code="internal_error", message=message))
            case _:
                leases.retry(job)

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
            self._start_child()

    def _start_child(self) -> None:
        self._child = Child()
        self._warm = self._child.call(work.warm_up)
