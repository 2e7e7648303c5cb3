"""The threads that work beside the requests."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from app.assessments.analysis import analyse_in_lulls
from app.jobs.supervisor import Supervisor
from app.privacy.retention import expire
from app.problems import DATABASE_DOWN
from app.services import Services

log = logging.getLogger(__name__)
PAUSE_AFTER_FAILURE_SECONDS = 2


def _repeat(services: Services, chore: Callable[[], bool | None], seconds: float) -> None:
    """`chore` returns true to be called again at once."""
    pause = min(seconds, 1)
    while not services.stopping.wait(pause):
        try:
            pause = 0 if chore() else seconds
        except Exception as error:
            level = logging.WARNING if isinstance(error, DATABASE_DOWN) else logging.ERROR
            log.log(level, "background work failed", exc_info=level == logging.ERROR)
            pause = PAUSE_AFTER_FAILURE_SECONDS


@contextmanager
def background_work(services: Services) -> Iterator[None]:
    supervisor = Supervisor(services)
    chores: dict[str, tuple[Callable[[], bool | None], float]] = {
        "analysis": (partial(analyse_in_lulls, services), 0.25),
        "retention": (partial(expire, services), 60),
    }
    if services.settings.run_jobs:
        chores["jobs"] = supervisor.tend, 0.5
    threads = [
        threading.Thread(target=_repeat, args=(services, *chore), name=name, daemon=True)
        for name, chore in chores.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        services.stopping.set()
        for thread in threads:
            thread.join()
        supervisor.stop()
