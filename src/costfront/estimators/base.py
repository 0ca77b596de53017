"""What all the classifiers share, and what the binary ones do."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags

from costfront.common.stored import Stored
from costfront.common.tables import check_aligned
from costfront.common.types import BoolArray, Features, FloatArray, Label, LabelArray
from costfront.decisions.labels import Labels, encode_labels
from costfront.decisions.positive_class import RARE_SHARE
from costfront.estimators.sklearn_base import BaseEstimator, ClassifierMixin
from costfront.estimators.targets import count_rows, of_labeled, read_target


class Classifier(Stored, ClassifierMixin, BaseEstimator):
    """A classifier whose pickles open in later releases, with new parameters at their defaults."""

    def pickled_state(self) -> dict[str, Any]:
        return dict(vars(self))  # scikit-learn keeps a user's routing requests in a private name

    def restore_state(self, state: dict[str, Any]) -> None:
        for name, parameter in inspect.signature(type(self)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
        super().restore_state(state)

    def predict(self, X: Features) -> LabelArray:
        raise NotImplementedError

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of `predict`.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
        y : array-like of shape (n,)
            The true labels. Rows whose label is NaN or None are left out.
        sample_weight : array-like of shape (n,), optional
            Each row's weight in the mean.

        Returns
        -------
        float
        """
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        target, labeled = read_target(y, count_rows(X), self)
        weights = of_labeled(sample_weight, labeled, "sample_weight")
        return float(accuracy_score(target, self.predict(X)[labeled], sample_weight=weights))


class BinaryClassifier(Classifier):
    """`decision_function` is positive for `classes_[1]`, whichever class `pos_label` is."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def decision_function(self, X: Features) -> FloatArray:
        raise NotImplementedError

    def predict(self, X: Features) -> LabelArray:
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

    def read_labels(self, target: LabelArray, pos_label: Label) -> tuple[BoolArray, Labels]:
        """Set `classes_`, and give the positive rows and the two labels."""
        positive, labels = encode_labels(target, len(target), pos_label)
        one_of_each = target[[positive.argmin(), positive.argmax()]]
        self.classes_ = np.sort(one_of_each)
        return positive, labels

    def one_sided_settings(self) -> list[str]:
        """The names of the settings that treat the positive class differently from the other."""
        return []

    def check_not_recoded(self, target: LabelArray, pos_label: Label) -> None:
        """Refuse labels that may be an ensemble's codes for a rare positive class that sorts first.

        scikit-learn's ensembles recode the labels to 0 and 1 in sorted order. A model inside one
        would then take the common class, which has become 1, for the positive one.
        """
        if pos_label is not None or target.dtype.kind not in "iu":
            return
        settings = self.one_sided_settings()
        if settings and self.classes_.tolist() == [0, 1] and np.mean(target == 0) < RARE_SHARE:
            raise ValueError(
                f"{' and '.join(settings)} must know which class is positive. y holds 0 and 1, "
                "with 1 the commoner, as it does where one of scikit-learn's ensembles has recoded "
                'a rare class that sorts first. Pass pos_label="minority" for the rarer class, or '
                "pos_label=1."
            )
