"""All the rows of a problem, with their labels and weights."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import read_only
from costfront.common.tables import as_pandas, check_aligned, check_numbers
from costfront.common.types import BoolArray, Features, FloatArray, Label, Matrix
from costfront.coslap.inputs.features import MAX_MAGNITUDE, check_matrix, column_names
from costfront.coslap.inputs.unlabeled import check_same_scale, check_unlabeled
from costfront.coslap.matrices import own_copy
from costfront.decisions.labels import encode_labels


class Training(NamedTuple):
    """Checked rows. `CosLapLRProblem` gets them from `check_training`, or from an estimator."""

    X: Matrix  # the labeled ones
    positive: BoolArray
    pos_label: Any
    weights: FloatArray | None
    unlabeled: Matrix
    names: tuple[Hashable, ...] | None  # of the columns


def check_training(
    X: Features,
    y: ArrayLike,
    X_unlabeled: Features | None,
    sample_weight: ArrayLike | None,
    pos_label: Label,
    has_graph: bool,
) -> Training:
    """The rows as a problem keeps them: copies, which no later change to the input can reach."""
    rows, unlabeled, names = check_rows(X, X_unlabeled, has_graph)
    check_aligned(X=X, y=y, sample_weight=sample_weight)
    positive, labels = encode_labels(y, rows.shape[0], pos_label)
    weights = check_weights(sample_weight, positive)
    return Training(own_copy(rows), positive, labels.positive, weights, unlabeled.copy(), names)


def check_rows(
    X: Features, X_unlabeled: Features | None, has_graph: bool
) -> tuple[Matrix, Matrix, tuple[Hashable, ...] | None]:
    """Both matrices with their columns in one order, and the names of those columns."""
    X = as_pandas(X)
    rows = check_matrix(X)
    names = column_names(X)
    unlabeled = check_unlabeled(X_unlabeled, rows.shape[1], names, check_matrix)
    if has_graph:
        check_same_scale(rows, unlabeled)
    return rows, unlabeled, names


def check_weights(sample_weight: ArrayLike | None, positive: BoolArray) -> FloatArray | None:
    """A weight for each row, with some weight in each class."""
    if sample_weight is None:
        return None
    check_numbers(sample_weight, "sample_weight")
    sample_weight = as_pandas(sample_weight)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(len(positive), weights)
    if weights.shape != positive.shape:
        raise ValueError(
            f"sample_weight has shape {weights.shape} for {len(positive)} labeled rows. "
            "Give one weight per labeled row."
        )
    valid = (weights >= 0) & (weights <= MAX_MAGNITUDE)
    if not valid.all():
        first = valid.argmin()
        raise ValueError(
            f"sample_weight holds {weights[first]} at position {first}. "
            "Weights must be finite and not negative."
        )
    if not (weights[positive].any() and weights[~positive].any()):
        raise ValueError(
            "sample_weight is zero for every row of a class, which leaves one class at most. "
            "Give a non-zero weight to some rows of each class."
        )
    return read_only(weights)
