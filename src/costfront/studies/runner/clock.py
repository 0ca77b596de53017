"""A run's own time, and the signal that ends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

# Ends the whole process after so many seconds. None calls that off.
Alarm = Callable[[float | None], None]

# The alarm comes this late, so that a method can finish its step and be scored.
_ALARM_FACTOR = 1.5
_ALARM_SPARE_SECONDS = 1
_ALARM_LAG_SECONDS = 0.1  # that may be left out before the alarm is put off for them


def no_alarm(seconds: float | None) -> None:
    """The alarm of a run in the user's own process, which must never be ended."""


class Clock:
    """Counts the seconds in which a method itself is working."""

    def __init__(self, limit: float | None, alarm: Alarm) -> None:
        self.limit = float("inf") if limit is None else limit
        self.left_out = 0.0
        self._alarm = alarm
        self._left_out_at_alarm = 0.0
        self._started = perf_counter()

    def read(self) -> float:
        return perf_counter() - self._started - self.left_out

    def rewind(self, reading: float) -> None:
        """Leave out the time since an earlier reading."""
        self.left_out += self.read() - reading
        if self.left_out - self._left_out_at_alarm > _ALARM_LAG_SECONDS:
            self._set_alarm(reading)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Start from 0, under the alarm."""
        self.left_out = 0.0
        self._set_alarm(0)
        self._started = perf_counter()
        try:
            yield
        finally:
            self._alarm(None)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Leave out work that can take long, from the alarm too."""
        reading = self.read()
        self._alarm(None)
        try:
            yield
        finally:
            self.rewind(reading)
            self._set_alarm(reading)

    def _set_alarm(self, reading: float) -> None:
        self._left_out_at_alarm = self.left_out
        remaining = max(_ALARM_FACTOR * self.limit - reading, 0)
        self._alarm(remaining + _ALARM_SPARE_SECONDS)
