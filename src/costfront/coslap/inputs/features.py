"""A matrix of features, as finite floats."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from costfront.common.checks import listing
from costfront.common.conditions import TooLargeError
from costfront.common.global_state import restoring_filters
from costfront.common.tables import as_pandas, check_numbers
from costfront.common.types import Features, FloatArray, Label, Matrix
from costfront.coslap.matrices import MAX_DENSE_FEATURES, stored_entries

MAX_FEATURES = 10**7  # A solver holds a dozen vectors of this length.
MAX_MAGNITUDE = 1e100  # Sums of squares stay finite.
_MAX_SQUARE = MAX_MAGNITUDE**2

_PREPROCESS = "costfront.datasets.make_preprocessor() imputes, encodes and scales."


def check_features(X: Features, name: str = "X", min_rows: int = 1) -> FloatArray:
    """As `check_matrix`, for a method that needs dense rows and holds d×d matrices."""
    rows = check_matrix(X, name, min_rows, MAX_DENSE_FEATURES)
    if sparse.issparse(rows):
        raise TypeError(f"{name} is sparse, and this needs dense rows. Pass {name}.toarray().")
    return rows


def check_matrix(
    X: Features, name: str = "X", min_rows: int = 1, most: int = MAX_FEATURES
) -> Matrix:
    """Return a finite float64 array or CSR array, which may share memory with the input."""
    X = as_pandas(X)
    _check_width(X, name, most)  # before it is copied
    # scikit-learn's validation would be a large share of a small fit.
    if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
        array: Matrix = X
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


def _check_width(X: Features, name: str, most: int) -> None:
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] > most:
        raise TooLargeError(
            f"{name} has {shape[1]:,} features, and here the limit is {most:,}. "
            "Select, hash or project features first."
        )


def _convert(X: Features, name: str, min_rows: int) -> Matrix:
    check_numbers(X, name)
    if isinstance(X, pd.DataFrame):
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
    return array if isinstance(array, np.ndarray) else sparse.csr_array(array)


def column_names(X: Features) -> tuple[Label, ...] | None:
    """A DataFrame's columns."""
    return tuple(X.columns) if isinstance(X, pd.DataFrame) else None
