"""Warnings that point at the user's line, and filters that threads cannot leave behind."""

import inspect
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_lock, _saved, _holders = threading.Lock(), ExitStack(), 0


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the first caller outside costfront."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "costfront":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def restoring_filters(ignore: str | None = None) -> Iterator[None]:
    """Put the warning filters back afterwards, and meanwhile ignore messages that start so.

    With `catch_warnings` alone, overlapping threads restore each other's changes. Here the first
    thread to enter saves the filters and the last to leave restores them.
    """
    global _holders
    with _lock:
        if not _holders:
            _saved.enter_context(warnings.catch_warnings())
        _holders += 1
        if ignore is not None:
            warnings.filterwarnings("ignore", ignore)
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _saved.close()
