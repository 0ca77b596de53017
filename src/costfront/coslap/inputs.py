"""Checks of CosLapLR's features and settings."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from costfront._checks import check_count, check_number, listing
from costfront._tables import check_numbers
from costfront._typing import FloatArray

MAX_FEATURES = 10_000  # A d×d matrix is then 800 MB, and a fit holds four.
MAX_MAGNITUDE = 1e100  # Sums of squares stay finite.

_PREPROCESS = "costfront.datasets.make_preprocessor() imputes, encodes and scales."


def check_width(X: Any, name: str = "X") -> None:
    """Refuse a table that is too wide, before it is copied."""
    shape: Any = getattr(X, "shape", ())
    if len(shape) == 2 and shape[1] > MAX_FEATURES:
        raise ValueError(
            f"{name} has {shape[1]:,} features, and the limit is {MAX_FEATURES:,}: the model holds "
            f"d×d matrices, {8e-9 * shape[1] ** 2:,.1f} GB each. Select or project features first."
        )


def check_features(X: ArrayLike, name: str = "X", min_rows: int = 1) -> FloatArray:
    """Return a finite float64 matrix, which may share memory with the input."""
    check_width(X, name)
    check_numbers(X, name)
    dtypes = X.dtypes.items() if hasattr(X, "columns") and hasattr(X, "iloc") else ()  # type: ignore[union-attr]
    if text := [column for column, dtype in dtypes if dtype.kind not in "biuf"]:
        raise ValueError(f"{name} has columns that are not numeric: {listing(text)}. {_PREPROCESS}")
    array = check_array(
        X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=min_rows, input_name=name
    )
    check_width(array, name)
    if array.size and not -MAX_MAGNITUDE <= array.min() <= array.max() <= MAX_MAGNITUDE:
        row, column = np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0]
        value = array[row, column]
        where = listing([getattr(X, "columns", range(array.shape[1]))[column]])
        raise ValueError(
            f"{name} holds {'NaN' if np.isnan(value) else value} at row {row}, column {where}. "
            f"Features must be finite and below {MAX_MAGNITUDE:g} in size. {_PREPROCESS}"
        )
    return array


def column_names(X: Any) -> tuple[Any, ...] | None:
    """A DataFrame's columns."""
    return tuple(X.columns) if hasattr(X, "columns") else None


def check_unlabeled(U: Any, n_features: int, names: tuple[Any, ...] | None) -> FloatArray:
    """Return the unlabeled rows with their columns in X's order."""
    # A 1-tuple is how the rows get through GridSearchCV without being sliced by fold.
    if isinstance(U, tuple) and len(U) == 1 and (U[0] is None or np.ndim(U[0]) == 2):
        (U,) = U
    if U is None or (isinstance(U, list) and not U):
        return np.empty((0, n_features))
    given = column_names(U)
    order: Any = slice(None)
    if names is not None and given is not None and given != names:
        order = _alignment(given, names)
    array = check_features(U, "X_unlabeled", min_rows=0)[:, order]
    if array.shape[1] != n_features:
        raise ValueError(
            f"X_unlabeled has {array.shape[1]} columns but X has {n_features}. "
            "Put both through the same preprocessing."
        )
    return array


def _alignment(given: tuple[Any, ...], names: tuple[Any, ...]) -> list[int]:
    missing, extra = Counter(names) - Counter(given), Counter(given) - Counter(names)
    if missing or extra:
        raise ValueError(
            f"X_unlabeled has {len(given)} columns and X has {len(names)}, but not the same ones."
            + (f" Missing: {listing(missing)}." if missing else "")
            + (f" Not in X: {listing(extra)}." if extra else "")
        )
    position = {name: index for index, name in enumerate(given)}
    if len(position) < len(given):
        raise ValueError("X_unlabeled orders its columns unlike X, and names repeat. Rename them.")
    return [position[name] for name in names]


def check_setting(name: str, value: Any, remedy: str = "") -> Any:
    """Check a numeric value of phi, n_neighbors, gamma, lambda_h or lambda_g."""
    match name:
        case "phi":
            hint = 'It weighs the positives; "balanced" takes the share of negatives.'
            return check_number(name, value, 0, 1, strict=True, hint=hint)
        case "n_neighbors":
            whole = isinstance(value, float) and value.is_integer()  # as in a table's row
            return check_count(name, int(value) if whole else value)
        case "lambda_h":
            hint = "Without a ridge term, separable data has no optimum. Try 2**-9."
            return check_number(name, value, 0, 1e100, strict=True, hint=hint)
        case _:
            return check_number(name, value, 0, 1e100, hint=remedy)
