"""Prometheus metrics. With several server processes, each writes to a shared folder and any of them adds up."""

import os
from collections.abc import Iterator
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.assessments.tables import StoredAssessment
from app.jobs.tables import UNDER_WAY, Job

_SECONDS = Histogram(
    "saywell_request_duration_seconds",
    "Time to answer a request",
    ["method", "route", "status"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
IN_HAND = Gauge("saywell_recordings_in_hand", "Recordings being scored or waiting", multiprocess_mode="livesum")


@cache
def request_seconds(method: str, route: str, status: int) -> Histogram:
    return _SECONDS.labels(method, route, status)


class _Backlog(Collector):
    def __init__(self, session: Session) -> None:
        self.session = session

    def collect(self) -> Iterator[GaugeMetricFamily]:
        waiting = StoredAssessment.analysis_due.is_not(None)
        for name, meaning, condition in (
            ("saywell_jobs_under_way", "Jobs queued or running", Job.state.in_(UNDER_WAY)),
            ("saywell_analyses_waiting", "Recordings not yet in the reports", waiting),
        ):
            yield GaugeMetricFamily(name, meaning, self.session.scalar(select(func.count()).where(condition)))


def exposition(session: Session) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Backlog(session))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    return generate_latest(registry)
