"""Checks of CosLapLR's features, settings and vectors of variables."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from costfront.common.checks import check_count, check_number, listing
from costfront.common.conditions import TooLargeError
from costfront.common.global_state import restoring_filters
from costfront.common.tables import as_pandas, check_numbers
from costfront.common.types import FloatArray, IntArray, Matrix
from costfront.coslap.matrices import MAX_DENSE_FEATURES, stored_entries

MAX_FEATURES = 10**7  # A solver holds a dozen vectors of this length.
MAX_MAGNITUDE = 1e100  # Sums of squares stay finite.
_MAX_SQUARE = MAX_MAGNITUDE**2

_PREPROCESS = "costfront.datasets.make_preprocessor() imputes, encodes and scales."


def check_features(X: Any, name: str = "X", min_rows: int = 1) -> FloatArray:
    """As `check_matrix`, for a method that needs dense rows and holds d×d matrices."""
    if sparse.issparse(X):
        raise TypeError(f"{name} is sparse, and this needs dense rows. Pass {name}.toarray().")
    return check_matrix(X, name, min_rows, MAX_DENSE_FEATURES)


def check_matrix(X: Any, name: str = "X", min_rows: int = 1, most: int = MAX_FEATURES) -> Matrix:
    """Return a finite float64 array or CSR array, which may share memory with the input."""
    X = as_pandas(X)
    _check_width(X, name, most)  # before it is copied
    # scikit-learn's validation would be a large share of a small fit.
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        array = X
    else:
        array = _convert(X, name, min_rows)
        _check_width(array, name, most)  # A list has a shape only now.
    _check_entries(array, name, getattr(X, "columns", range(array.shape[1])))
    return array


def _check_entries(array: Matrix, name: str, columns: Any) -> None:
    entries = stored_entries(array)
    with np.errstate(over="ignore", invalid="ignore"):
        # The sum of squares needs no temporary array, and nearly always settles it.
        if entries @ entries <= _MAX_SQUARE or np.abs(entries).max() <= MAX_MAGNITUDE:
            return
    found = sparse.coo_array(array)
    first = np.argmin(np.abs(found.data) <= MAX_MAGNITUDE)
    value = found.data[first]
    row = found.row[first]
    where = listing([columns[found.col[first]]])
    raise ValueError(
        f"{name} holds {'NaN' if np.isnan(value) else value} at row {row}, column {where}. "
        f"Features must be finite and below {MAX_MAGNITUDE:g} in size. {_PREPROCESS}"
    )


def _check_width(X: Any, name: str, most: int) -> None:
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] > most:
        raise TooLargeError(
            f"{name} has {shape[1]:,} features, and here the limit is {most:,}. "
            "Select, hash or project features first."
        )


def _convert(X: Any, name: str, min_rows: int) -> Matrix:
    check_numbers(X, name)
    if hasattr(X, "columns") and hasattr(X, "iloc"):
        text = [column for column, dtype in X.dtypes.items() if dtype.kind not in "biuf"]
        if text:
            raise ValueError(
                f"{name} has columns that are not numeric: {listing(text)}. {_PREPROCESS}"
            )
    with restoring_filters():  # scikit-learn changes them for a moment
        array = check_array(
            X,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name=name,
        )
    return sparse.csr_array(array) if sparse.issparse(array) else array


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


def column_names(X: Any) -> tuple[Any, ...] | None:
    """A DataFrame's columns."""
    return tuple(X.columns) if hasattr(X, "columns") else None


def check_setting(name: str, value: Any, remedy: str = "") -> Any:
    """Check a numeric value of phi, n_neighbors, gamma, lambda_h or lambda_g."""
    match name:
        case "phi":
            hint = 'It weighs the positives; "balanced" takes the share of negatives.'
            return check_number(name, value, 0, 1, strict=True, hint=hint)
        case "n_neighbors":
            if isinstance(value, float) and value.is_integer():  # as in a table's row
                value = int(value)
            return check_count(name, value)
        case "lambda_h":
            hint = "Without a ridge term, separable data has no optimum. Try 0.001, or l1 > 0."
            return check_number(name, value, 0, MAX_MAGNITUDE, strict=True, hint=hint)
        case _:
            return check_number(name, value, 0, MAX_MAGNITUDE, hint=remedy)
