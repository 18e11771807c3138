"""Prometheus metrics. Labels are route patterns, so they hold nothing of a user's."""

from functools import cache
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector, generate_latest

from models_store.job import Status
from models_store.store import Store

_METHODS = set(HTTPMethod)
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)  # from one record to a long wait


class Metrics:
    """A workspace sees its own requests and jobs. The operator's sees everyone's."""

    def __init__(self, store: Store) -> None:
        self._store, self._of = store, cache(_Figures)

    def observe(
        self, workspace: str | None, method: str, route: str, status: int, seconds: float
    ) -> None:
        """Count one request."""
        for whose in {workspace, None}:
            self._of(whose).series(
                method if method in _METHODS else "other", route, status
            ).observe(seconds)

    def render(self, workspace: str) -> bytes:
        """In Prometheus's text format."""
        store = self._store
        whose = None if workspace == store.settings.operator_workspace else workspace
        counts, gpus, own = (
            store.jobs.count_by_status(whose),
            store.leases.live_workers(),
            self._of(whose),
        )
        for status in get_args(Status):
            own.jobs.labels(status).set(counts.get(status, 0))
        own.workers.labels("gpu").set(sum(gpus))
        own.workers.labels("cpu").set(len(gpus) - sum(gpus))
        return generate_latest(own.registry)


class _Figures:
    """Of one workspace; or with None, of the whole API process."""

    def __init__(self, workspace: str | None) -> None:
        registry = self.registry = CollectorRegistry()
        if workspace is None:
            ProcessCollector(registry=registry)
        requests = Histogram(
            "peakmix_request_seconds",
            "Time to answer.",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.series = cache(requests.labels)
        self.jobs = Gauge(
            "peakmix_jobs", "Jobs and batches, by status.", ["status"], registry=registry
        )
        self.workers = Gauge("peakmix_workers", "Live workers.", ["device"], registry=registry)
