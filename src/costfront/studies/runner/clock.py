"""A run's own time, and the signal that ends it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

# Ends the whole process after so many seconds. None calls that off.
Alarm = Callable[[float | None], None]


class BudgetSpent(BaseException):
    """Ends a run. It is no `Exception`, so that a method's own `except Exception` lets it pass."""


class Clock:
    """Counts the seconds in which a method itself is working."""

    def __init__(self, limit: float | None, alarm: Alarm | None) -> None:
        self.limit = float("inf") if limit is None else limit
        self._alarm = alarm or (lambda seconds: None)
        self._started, self.left_out = perf_counter(), 0.0

    def read(self) -> float:
        return perf_counter() - self._started - self.left_out

    def rewind(self, reading: float) -> None:
        """Leave out the time since an earlier reading."""
        self.left_out += self.read() - reading

    @contextmanager
    def running(self) -> Iterator[None]:
        """Start from 0, under the alarm."""
        self._arm(0)
        self._started, self.left_out = perf_counter(), 0.0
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
            self._arm(reading)
            self.rewind(reading)

    def _arm(self, reading: float) -> None:
        # The margin lets a method finish its step, and so be scored.
        self._alarm(max(1.5 * self.limit - reading, 0) + 1)
