"""Calls a minute for each caller, counted by each server process."""

import math
import time
from collections import Counter

from app.problems import try_later


class RateLimit:
    """Used on the event loop alone, so it needs no lock."""

    def __init__(self, calls_per_minute: int) -> None:
        self._allowed = calls_per_minute
        self._calls: Counter[str] = Counter()
        self._minute_ends = 0.0

    def count(self, caller: str) -> None:
        moment = time.monotonic()
        if moment >= self._minute_ends:
            self._calls.clear()
            self._minute_ends = moment + 60
        self._calls[caller] += 1
        if self._calls[caller] > self._allowed:
            cause = f"This key has made its {self._allowed} calls for this minute."
            raise try_later(429, "rate_limited", cause, math.ceil(self._minute_ends - moment))
