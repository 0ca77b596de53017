"""Checks that the unlabeled rows belong with the labeled ones: the same columns and scale."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from costfront.common.checks import listing
from costfront.common.tables import as_pandas
from costfront.common.types import FloatArray, Label, Matrix
from costfront.coslap.inputs.features import column_names
from costfront.coslap.matrices import shift_rows

Checked = TypeVar("Checked", bound=Matrix)

_SAMPLE = 500  # rows, about, of each kind
_FEWEST = 5  # Fewer unlabeled rows are not checked: all could be outliers, which do no harm.
# Rows are on another scale if they lie this many times as far out as nine in ten of the others.
_FAR = 5
# A few rows can lie close together by accident. The factor then grows, until a false alarm has
# this chance.
_LEAST_CHANCE = 1e-6


def check_unlabeled(
    U: Any, n_features: int, names: tuple[Label, ...] | None, check: Callable[..., Checked]
) -> Checked | FloatArray:
    """Return the unlabeled rows with their columns in X's order."""
    # A 1-tuple is how the rows get through GridSearchCV without being sliced by fold.
    if isinstance(U, tuple) and len(U) == 1 and (U[0] is None or np.ndim(U[0]) == 2):
        (U,) = U
    if U is None or (isinstance(U, list) and not U):
        return np.empty((0, n_features))
    U = as_pandas(U)
    given = column_names(U)
    order = None
    if names and given and given != names:
        order = _alignment(given, names)
    array: Any = check(U, "X_unlabeled", min_rows=0)
    if order is not None:
        array = array[:, order]
    if array.shape[1] != n_features:
        raise ValueError(
            f"X_unlabeled has {array.shape[1]} columns but X has {n_features}. "
            "Put both through the same preprocessing, or give load_svmlight_file its n_features."
        )
    return array


def _alignment(given: tuple[Label, ...], names: tuple[Label, ...]) -> list[int]:
    """Where each of X's columns stands among the given ones."""
    missing = Counter(names) - Counter(given)
    extra = Counter(given) - Counter(names)
    if missing or extra:
        message = (
            f"X_unlabeled has {len(given)} columns and X has {len(names)}, but not the same ones."
        )
        if missing:
            message += f" Missing: {listing(missing)}."
        if extra:
            message += f" Not in X: {listing(extra)}."
        raise ValueError(message)
    position = {name: index for index, name in enumerate(given)}
    if len(position) < len(given):
        raise ValueError("X_unlabeled orders its columns unlike X, and names repeat. Rename them.")
    return [position[name] for name in names]


def check_same_scale(labeled: Matrix, unlabeled: Matrix) -> None:
    """Refuse unlabeled rows that have plainly missed the labeled rows' preprocessing."""
    if unlabeled.shape[0] < _FEWEST:
        return
    labeled = _sample(labeled)
    unlabeled = _sample(unlabeled)
    if _lie_beyond(unlabeled, labeled) or _lie_beyond(labeled, unlabeled):
        raise ValueError(
            "X_unlabeled lies on another scale than X: their typical rows have the lengths "
            f"{np.median(row_norms(unlabeled)):.3g} and {np.median(row_norms(labeled)):.3g}. "
            "A Pipeline hands X_unlabeled on untransformed. Put those rows in X instead, with the "
            "label NaN or None, or outside an estimator with a sample_weight of 0."
        )


def _sample(rows: Matrix) -> Matrix:
    return rows[:: rows.shape[0] // _SAMPLE + 1]


def _lie_beyond(others: Matrix, rows: Matrix) -> bool:
    """Whether most of the others are far outside the ball that holds nearly all the rows."""
    centre = np.zeros(rows.shape[1])  # of sparse rows, which would fill in
    if not sparse.issparse(rows) and not sparse.issparse(others):
        centre = np.median(rows, axis=0)
    distances = _distances(rows, centre)
    n_distinct = len(np.unique(distances))
    if n_distinct < 3:
        return False

    # On a line, n rows lie within 1/k of their kind's spread with a chance of about k^(1 - n).
    factor = max(_FAR, _LEAST_CHANCE ** (1 / (1 - n_distinct)))
    radius = np.quantile(distances[distances > 0], 0.9)
    return bool(np.median(_distances(others, centre)) > factor * radius)


def _distances(rows: Matrix, centre: FloatArray) -> FloatArray:
    return row_norms(shift_rows(rows, centre))
