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
    """Of one API process, and of the jobs and workers that all share."""

    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        requests = Histogram(
            "peakmix_request_seconds",
            "Time to answer.",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._series = cache(requests.labels)
        self._jobs = Gauge(
            "peakmix_jobs", "Jobs and batches, by status.", ["status"], registry=registry
        )
        self._workers = Gauge("peakmix_workers", "Live workers.", ["device"], registry=registry)

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        """Count one request."""
        self._series(method if method in _METHODS else "other", route, status).observe(seconds)

    def render(self, store: Store) -> bytes:
        """In Prometheus's text format."""
        counts, gpus = store.jobs.count_by_status(), store.leases.live_workers()
        for status in get_args(Status):
            self._jobs.labels(status).set(counts.get(status, 0))
        self._workers.labels("gpu").set(sum(gpus))
        self._workers.labels("cpu").set(len(gpus) - sum(gpus))
        return generate_latest(self._registry)
