"""The time that a method has used, and the alarm that kills a run which does not stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

# alarm(seconds) kills the whole process after that time, and alarm(None) cancels that.
Alarm = Callable[[float | None], None]

# The alarm goes off at this multiple of the time limit, plus some seconds. A method that is past
# its limit thus has time to finish its step, and to be scored.
_ALARM_FACTOR = 1.5
_ALARM_SPARE_SECONDS = 1

# Time that is not charged to the method should postpone the alarm too. Setting an alarm is slow, so
# that is done only once this many seconds have added up.
_ALARM_LAG_SECONDS = 0.1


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

    def is_past_limit(self) -> bool:
        return self.read() >= self.limit

    def rewind(self, reading: float) -> None:
        """Set the clock back to an earlier reading, so that the time since then is not charged."""
        self.left_out += self.read() - reading
        if self.left_out - self._left_out_at_alarm > _ALARM_LAG_SECONDS:
            self._set_alarm(reading)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Start the clock from 0, and keep the alarm set until the block ends."""
        self.left_out = 0.0
        self._set_alarm(0)
        self._started = perf_counter()
        try:
            yield
        finally:
            self._alarm(None)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """Stop the clock and suspend the alarm, for work of the study's own that may be long."""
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
