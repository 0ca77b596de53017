"""Putting back state that all threads share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any


class SharedRestore:
    """A context that the first thread to arrive enters, and the last to go leaves.

    If each saved and restored the state by itself, overlapping threads would restore each
    other's changes.
    """

    def __init__(self, restoring: Callable[[], AbstractContextManager[Any]]) -> None:
        self._restoring = restoring
        self._lock = threading.Lock()
        self._entered = ExitStack()
        self._n_holders = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._n_holders:
                self._entered.enter_context(self._restoring())
            self._n_holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_holders -= 1
                if not self._n_holders:
                    self._entered.close()
