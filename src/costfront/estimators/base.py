"""What all the classifiers share, and what the binary ones do."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from costfront._stored import Stored
from costfront._tables import check_aligned, check_unmasked
from costfront._typing import BoolArray, FloatArray
from costfront.decisions.labels import Labels, encode_labels


class Classifier(Stored, ClassifierMixin, BaseEstimator):
    """A classifier whose pickles open in later releases, with new parameters at their defaults."""

    def _state(self) -> dict[str, Any]:
        return dict(vars(self))  # scikit-learn keeps a user's routing requests in a private name

    def _restore(self, state: dict[str, Any]) -> None:
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        super()._restore(state)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of `predict`.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
        y : array-like of shape (n,)
            The true labels.
        sample_weight : array-like of shape (n,), optional
            Each row's weight in the mean.

        Returns
        -------
        float
        """
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight=sample_weight)

    def _read_target(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        check_unmasked(y, "y")
        # Converting takes a twentieth of a small fit, and such an array needs none.
        ready = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"
        column = y if ready else column_or_1d(y, warn=True)
        if column.dtype.kind == "f" and not np.isnan(column).any():
            assert_all_finite(column, input_name="y")
            if len(np.unique(column)) > 2:
                check_classification_targets(column)  # names a regression target as such
        return column


class BinaryClassifier(Classifier):
    """`decision_function` is positive for `classes_[1]`, whichever class `pos_label` is."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decision_function(self, X: ArrayLike) -> FloatArray:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify each row as one of the two classes.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            Labels from `classes_`: the second where `decision_function` is positive.
        """
        upper = self.decision_function(X) > 0
        return self.classes_[upper.astype(np.intp)]

    def _read_labels(self, X: Any, y: Any, pos_label: Any) -> tuple[BoolArray, Labels]:
        """Set `classes_`, and give the positive rows and the two labels."""
        column = self._read_target(y)
        given = y if isinstance(y, list) else column  # The column has made a list's NaN into text.
        positive, labels = encode_labels(given, count_rows(X), pos_label)
        one_of_each = column[[positive.argmin(), positive.argmax()]]
        self.classes_ = np.sort(one_of_each)
        return positive, labels

    def _in_second_class(self, positive: BoolArray, labels: Labels) -> BoolArray:
        """Mark the rows of `classes_[1]`, from what `_read_labels` gave."""
        if labels.positive == self.classes_[1]:
            return positive
        return ~positive


def count_rows(X: Any) -> int:
    """The rows of an array, a table, a sparse matrix or a list."""
    if hasattr(X, "shape"):
        return int(X.shape[0])
    if hasattr(X, "__len__"):
        return len(X)
    return len(np.asarray(X))
