"""What sample weights mean for thresholds, which count rows: so many repeats of each."""

from typing import Any

import numpy as np

from costfront._conditions import TooLargeError
from costfront._tables import check_numbers
from costfront._typing import FloatArray, IntArray
from costfront.moba.core.lines import MAX_CLASS_SIZE


def count_repeats(of_rows: dict[str, Any], of_scorer: dict[str, Any], n_rows: int) -> IntArray:
    """How often each row counts, given the weights among `fit`'s arguments by name.

    Those of the scorer alone only leave out the rows that have no weight at all.
    """
    weights = {name: _read_weights(given, name, n_rows) for name, given in of_rows.items()}
    if not weights:
        others = [_read_weights(given, name, n_rows) for name, given in of_scorer.items()]
        return np.any(others or [np.ones(n_rows)], axis=0).astype(np.int64)

    name, first = next(iter(weights.items()))
    if any((other != first).any() for other in weights.values()):
        raise ValueError(
            f"{' and '.join(weights)} differ, and the thresholds can follow only one. Send the "
            f"others to the scorer alone, by putting estimator__ before their names."
        )
    return _as_repeats(first, name)


def _as_repeats(weights: FloatArray, name: str) -> IntArray:
    counted = weights != 0
    is_count = (weights >= 0) & (weights == np.round(weights))
    if not is_count.all():
        if weights.min() >= 0 and np.ptp(weights[counted]) == 0:
            return counted.astype(np.int64)
        raise ValueError(
            f"{name} holds {weights[is_count.argmin()]:g}, but thresholds and caps count rows, so "
            "a weight is a whole number of repeats. To weigh the scorer alone, pass "
            f"estimator__{name}. To weigh a class in the choice of rule, use select."
        )
    if weights.sum() > MAX_CLASS_SIZE:
        raise TooLargeError(
            f"{name} repeats the rows {weights.sum():,.0f} times in all, and the limit is "
            f"{MAX_CLASS_SIZE:,}. Use smaller whole numbers, or weigh the scorer alone with "
            f"estimator__{name}."
        )
    return weights.astype(np.int64)


def _read_weights(given: Any, name: str, n_rows: int) -> FloatArray:
    check_numbers(given, name)
    weights = np.asarray(given, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.size != n_rows or not np.isfinite(weights).all():
        raise ValueError(f"{name} needs a finite weight for each of the {n_rows:,} rows.")
    return weights.ravel()
