"""The threads that decode and align, behind a queue of bounded length."""

import asyncio
import contextvars
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from app.operations.metrics import IN_HAND
from app.problems import try_later

T = TypeVar("T")
# Longer than a client takes between two uploads, shorter than a person notices.
QUIET_SECONDS = 0.25
# Under constant load, background work still gets a few recordings done each second.
LONGEST_WAIT_SECONDS = 0.2
SHED_EVERY_SECONDS = 0.05


class EnginePool:
    def __init__(self, threads: int, queue_size: int) -> None:
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix="engine")
        self._queue_size = queue_size
        self._threads, self._last_busy, self._last_shed = threads, 0.0, 0.0
        self.in_hand = 0

    @contextmanager
    def _place(self) -> Iterator[None]:
        if self.in_hand >= self._queue_size:
            raise try_later(503, "overloaded", "The server has more recordings waiting than it can queue.", 1)
        self.in_hand += 1
        IN_HAND.inc()
        try:
            yield
        finally:
            self.in_hand -= 1
            IN_HAND.dec()
            self._last_busy = time.monotonic()

    async def run(self, work: Callable[[], T]) -> T:
        """Do `work` off the event loop, or refuse with a 503 when the queue is full."""
        with self._place():
            context = contextvars.copy_context()
            return await asyncio.get_running_loop().run_in_executor(self._executor, context.run, work)

    def shedding(self) -> dict[str, str]:
        """Headers for a reply. Now and then, a process that has a queue closes a connection, for an idler one to take.

        Clients that connect at the same moment all land on one worker, and would otherwise stay there.
        """
        if self.in_hand <= self._threads or time.monotonic() - self._last_shed < SHED_EVERY_SECONDS:
            return {}
        self._last_shed = time.monotonic()
        return {"Connection": "close"}

    @property
    def quiet(self) -> bool:
        return self.in_hand == 0 and time.monotonic() - self._last_busy > QUIET_SECONDS

    def give_way(self) -> None:
        """Background work calls this between two recordings. It waits for a lull, but not for ever."""
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not self.quiet and time.monotonic() < deadline:
            time.sleep(0.02)

    def close(self) -> None:
        self._executor.shutdown()
