"""Side-by-side timing, peak memory, and the data that several benchmarks use."""

import argparse
import tracemalloc
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np

import costfront as cf

Work = Callable[[], Any]


def shrink(description: str | None) -> int:
    """What to divide the sizes by: 1, or 50 with --quick."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it runs")
    return 50 if parser.parse_args().quick else 1


def ships(n: int, unlabeled: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scaled synthetic ships, 3% of them detained: the rows, their labels and unlabeled rows."""
    data = cf.datasets.make_ships(
        n, n_detained=max(3, round(0.03 * n)), n_unlabeled=unlabeled, random_state=0
    )
    scale = cf.datasets.make_preprocessor().fit(data.X).transform
    return np.ascontiguousarray(scale(data.X)), data.y, scale(data.X_unlabeled).to_numpy()


def race(work: dict[str, Work], rounds: int, burst: int = 1) -> dict[str, float]:
    """Each one's median seconds, taking turns so that a drift of the machine hits all alike.

    A turn is the quickest of `burst` calls in a row, which leaves out cold caches.
    """
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(rounds):
        for name, run in work.items():
            times[name].append(min(_seconds(run) for _ in range(burst)))
    return {name: float(np.median(values)) for name, values in times.items()}


def _seconds(run: Work) -> float:
    started = perf_counter()
    run()
    return perf_counter() - started


def report(title: str, times: dict[str, float], ours: Work) -> None:
    """Print each time as a multiple of the first, and the peak of Python's and NumPy's memory."""
    tracemalloc.start()
    ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"\n{title} (our peak: {peak / 1e6:,.1f} MB)")
    first = next(iter(times.values()))
    for name, seconds in times.items():
        print(f"  {name:44} {1e3 * seconds:12,.2f} ms {seconds / first:9,.2f} x", flush=True)
