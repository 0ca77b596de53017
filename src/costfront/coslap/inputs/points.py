"""What a solver passes to an oracle: a vector of variables, a mini-batch of rows, or steps."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_number
from costfront.common.types import FloatArray, IntArray
from costfront.coslap.inputs.features import MAX_MAGNITUDE

_MAX_SQUARE = MAX_MAGNITUDE**2


def check_variables(coef: Any, intercept: float, d: int, has_intercept: bool) -> FloatArray:
    """A new vector of variables, from such a vector or from β and b apart."""
    x = np.array(coef, dtype=np.float64)
    if has_intercept and x.shape == (d,):
        x = np.append(x, intercept)
    elif x.shape != (d + has_intercept,):
        raise ValueError(f"Expected {describe_variables(d, has_intercept)}, got shape {x.shape}.")
    elif intercept != 0 and has_intercept:
        raise ValueError("The intercept is given twice: apart, and as the vector's last entry.")
    elif intercept != 0:
        raise ValueError("This problem has no intercept. Build it with fit_intercept=True.")
    # The sum of squares is quicker, and nearly always settles it. vdot overflows in silence.
    if not (np.vdot(x, x) < _MAX_SQUARE or np.abs(x).max() < MAX_MAGNITUDE):
        raise ValueError("The variables hold NaN, or numbers beyond 1e100.")
    return x


def describe_variables(d: int, has_intercept: bool) -> str:
    """What a vector of variables holds, for an error message."""
    if has_intercept:
        return f"{d} coefficients, then the intercept"
    return f"{d} coefficients"


def check_batch(rows: Any, n: int) -> IntArray | int:
    """The positions of a mini-batch; or, where it has one row, that position counted from 0."""
    # An array and its extremes would take longer to find than one row's gradient.
    only = rows[0] if type(rows) is list and len(rows) == 1 else rows
    if type(only) in (int, np.int64) and 0 <= only < n:
        return int(only)

    batch = np.arange(*rows.indices(n)) if isinstance(rows, slice) else np.atleast_1d(rows)
    if batch.dtype == bool and batch.shape == (n,):
        batch = np.flatnonzero(batch)
    are_positions = batch.ndim == 1 and batch.dtype.kind in "iu" and batch.size > 0
    if are_positions and batch.size == 1 and -n <= batch.item() < n:
        return batch.item() % n
    if not are_positions or batch.min() < -n or batch.max() >= n:
        raise ValueError(
            f"rows must pick one or more of the {n:,} labeled rows: positions, a mask or a slice. "
            f"Got {rows!r:.100}."
        )
    return batch


def check_steps(step: ArrayLike, size: int) -> float | FloatArray:
    """One step for all the variables, or one for each."""
    if np.isscalar(step):
        return check_number("step", step, 0)
    steps = np.asarray(step, dtype=np.float64)
    if steps.shape not in ((), (size,)) or not (np.isfinite(steps) & (steps >= 0)).all():
        raise ValueError(
            f"step must be a finite number of at least 0, or {size} such numbers, one for each "
            f"variable. Got {step!r:.100}."
        )
    return steps
