"""What sample weights mean for thresholds, which count rows: a row is either in or out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from costfront._checks import listing
from costfront._conditions import warn
from costfront._tables import check_numbers
from costfront._typing import FloatArray, IntArray


def counted_rows(weights: dict[str, Any], target: NDArray[Any], scorer_is_fitted: bool) -> IntArray:
    """The rows that have some weight, given the weights among `fit`'s arguments by name."""
    columns = {
        name: _read_weights(given, name, len(target))
        for name, given in weights.items()
        if given is not None
    }
    if not columns:
        return np.arange(len(target))

    counted = np.flatnonzero(np.any(list(columns.values()), axis=0))
    weightless = np.setdiff1d(target, target[counted])
    if len(weightless):
        raise ValueError(
            f"{' and '.join(columns)} is zero for every row of the classes {listing(weightless)}. "
            "Give each class some weight, or drop those rows."
        )

    unequal = [name for name, column in columns.items() if np.ptp(column[counted]) > 0]
    if unequal:
        reach = "reach the scorer alone"
        if scorer_is_fitted:
            reach = "are not used, since the scorer is fitted already"
        warn(
            f"The unequal weights of {' and '.join(unequal)} {reach}. For the thresholds and the "
            "caps, each row counts once unless its weight is 0. To weigh a class there, use select."
        )
    return counted


def _read_weights(given: Any, name: str, n_rows: int) -> FloatArray:
    check_numbers(given, name)
    weights = np.asarray(given, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.size != n_rows or not np.isfinite(weights).all():
        raise ValueError(f"{name} needs a finite weight for each of the {n_rows:,} rows.")
    return weights.ravel()
