"""Save and restore process-wide state: warning filters, random generators and BLAS's threads."""

import pickle
import random
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


class _SharedRestore:
    """Saves some global state when the first thread enters, and restores it when the last leaves.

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


_FILTERS = _SharedRestore(warnings.catch_warnings)


@contextmanager
def restoring_filters(*ignored: type[Warning]) -> Iterator[None]:
    """Put the warning filters back afterwards, and meanwhile ignore warnings of these classes."""
    with _FILTERS.held():
        for category in ignored:
            warnings.simplefilter("ignore", category)
        yield


@contextmanager
def seeding_globals(seed: int | None) -> Iterator[None]:
    """Seed `random` and `np.random` for a method that draws from them, and put both back after.

    Threads share the two, so runs in threads repeat only if they use generators of their own.
    """
    if not isinstance(seed, Integral):  # None, or a generator
        yield
        return
    # `held` restores the generators only when the last run ends. `restoring_generators` restores
    # them after this run too, so that a nested run does not disturb the run around it.
    with _GENERATORS.held(), restoring_generators():
        random.seed(int(seed))
        np.random.seed(int(seed) % 2**32)  # noqa: NPY002
        yield


@contextmanager
def restoring_generators() -> Iterator[None]:
    """Put the state of `random` and `np.random` back afterwards."""
    pythons = random.getstate()
    numpys = np.random.get_state(legacy=False)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002


def numpys_generator_state() -> bytes:
    """A value that changes whenever `np.random` is drawn from."""
    return pickle.dumps(np.random.get_state(legacy=False))  # noqa: NPY002


_GENERATORS = _SharedRestore(restoring_generators)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def blas_threads() -> int:
    """How many threads the user allows BLAS. The maximum, as some solvers bundle a serial BLAS."""
    return max((library["num_threads"] for library in _blas().info()), default=1)


one_blas_thread = _SharedRestore(lambda: _blas().limit(limits=1)).held
