"""The rule with a threshold for each predicted class, and what it does with each true class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from costfront.common.checks import listing, read_only
from costfront.common.stored import Stored
from costfront.common.tables import as_pandas, check_aligned, check_dense, check_numbers
from costfront.common.types import FloatArray, IntArray, LabelArray
from costfront.decisions.class_columns import class_columns
from costfront.decisions.confusion import rate
from costfront.decisions.labels import check_known, check_scores, sorted_labels
from costfront.decisions.rule import BaseRule


@dataclass(frozen=True, eq=False)
class MulticlassConfusion(Stored):
    """What a rule did with each class. Error rates and metrics count classified examples only.

    Inside a front, each field has an extra first axis, with an entry per rule.

    Parameters
    ----------
    matrix : ndarray of shape (n_classes, n_classes)
        The classified examples, by true class (rows) and predicted class (columns).
    rejected : ndarray of shape (n_classes,)
        The rejected examples of each true class.

    Attributes
    ----------
    error_rates, reject_rates : ndarray of shape (n_classes,)
        The shares of wrong answers and of rejections in each true class.
    reject_rate : float
        The share of all examples that are rejected.
    accuracy, balanced_accuracy, gmean, f1 : float
        The metrics by which a front's `best` can choose.

    Examples
    --------
    >>> import costfront as cf
    >>> scores = [[0.8, 0.1, 0.1], [0.4, 0.3, 0.3], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    >>> y = ["cat", "dog", "dog", "fox"]
    >>> rule = cf.MulticlassRule(["cat", "dog", "fox"], [0.5, 0.5, 0.9])
    >>> confusion = rule.evaluate(scores, y)
    >>> confusion.matrix.tolist(), confusion.reject_rates.tolist()
    ([[1, 0, 0], [0, 1, 0], [0, 0, 0]], [0.0, 0.5, 1.0])
    """

    matrix: IntArray
    rejected: IntArray

    @property
    def error_rates(self) -> FloatArray:
        """Each true class's share of wrong answers, or 1 where none of it is classified."""
        return rate(self._classified - self._right, self._classified, 1.0)

    @property
    def reject_rates(self) -> FloatArray:
        """The share of each true class that is rejected."""
        return rate(self.rejected, self._classified + self.rejected, 0.0)

    @property
    def reject_rate(self) -> Any:
        """The share of all examples rejected."""
        class_sizes = self._classified + self.rejected
        return rate(self.rejected.sum(-1), class_sizes.sum(-1), 0.0)

    @property
    def accuracy(self) -> Any:
        """The share of classified examples that are right."""
        return rate(self._right.sum(-1), self._classified.sum(-1), 0.0)

    @property
    def balanced_accuracy(self) -> Any:
        """The mean over the classes of 1 - error rate."""
        return (1 - self.error_rates).mean(-1)

    @property
    def gmean(self) -> Any:
        """The geometric mean over the classes of 1 - error rate."""
        n_classes = self.rejected.shape[-1]
        recalls = 1 - self.error_rates
        return (recalls ** (1 / n_classes)).prod(-1)

    @property
    def f1(self) -> Any:
        """The mean of the classes' F1 scores."""
        predicted = self.matrix.sum(-2)
        per_class = rate(2 * self._right, self._classified + predicted, 0.0)
        return per_class.mean(-1)

    @property
    def _right(self) -> IntArray:
        return self.matrix.diagonal(axis1=-2, axis2=-1)

    @property
    def _classified(self) -> IntArray:
        return self.matrix.sum(-1)


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassRule(BaseRule):
    """Predict the class k of the highest score, or reject where that score is ≤ t_k.

    Of equal scores the first counts as the highest.

    Parameters
    ----------
    classes : array-like of shape (n_classes,)
        The labels, in the order of the columns of the scores.
    thresholds : array-like of shape (n_classes,)
        The score that each class must exceed to be predicted.

    Examples
    --------
    >>> import costfront as cf
    >>> cf.MulticlassRule(["cat", "dog", "fox"], [0.5, 0.5, 0.9])  # a fox takes more proof
    MulticlassRule('cat': 0.5, 'dog': 0.5, 'fox': 0.9)
    """

    classes: NDArray[Any]
    thresholds: FloatArray

    def __post_init__(self) -> None:
        classes = np.array(self.classes)
        thresholds = np.array(self.thresholds, dtype=np.float64)
        if thresholds.shape != (len(classes),) or np.isnan(thresholds).any():
            raise ValueError(
                f"A rule needs a number for each of {len(classes)} classes, got {thresholds}."
            )
        object.__setattr__(self, "classes", read_only(classes))
        object.__setattr__(self, "thresholds", read_only(thresholds))

    def __repr__(self) -> str:
        pairs = zip(self.classes.tolist(), self.thresholds, strict=True)
        shown = ", ".join(f"{label!r}: {threshold:.4g}" for label, threshold in pairs)
        return f"MulticlassRule({shown})"

    def decide(self, scores: ArrayLike) -> IntArray:
        """Decide each row.

        Parameters
        ----------
        scores : array-like of shape (n, n_classes)
            A column for each of `classes`, as from `predict_proba`.

        Returns
        -------
        ndarray of shape (n,)
            The index of the predicted class in `classes`, or -1 for reject.

        Examples
        --------
        >>> import costfront as cf
        >>> rule = cf.MulticlassRule(["cat", "dog", "fox"], [0.5, 0.5, 0.9])
        >>> rule.decide([[0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]).tolist()
        [1, -1]
        """
        values = check_class_scores(scores, self.classes)
        predicted = values.argmax(axis=1)
        accepted = values.max(axis=1) > self.thresholds[predicted]
        return np.where(accepted, predicted, -1)

    def evaluate(self, scores: ArrayLike, y: ArrayLike) -> MulticlassConfusion:
        """Count the outcomes on labeled scores.

        Parameters
        ----------
        scores : array-like of shape (n, n_classes)
            As in `decide`.
        y : array-like of shape (n,)
            The true labels.

        Returns
        -------
        MulticlassConfusion
        """
        check_aligned(scores=scores, y=y)
        decisions = self.decide(scores)
        truth = find_classes(y, len(decisions), self.classes)
        n_classes = len(self.classes)
        # A rejection is -1, so it is counted in the extra last column.
        counts = np.zeros((n_classes, n_classes + 1), dtype=np.int64)
        np.add.at(counts, (truth, decisions), 1)
        return MulticlassConfusion(matrix=counts[:, :-1], rejected=counts[:, -1])


def find_classes(y: ArrayLike, n_rows: int, classes: LabelArray) -> IntArray:
    """Each row's position among the known classes."""
    codes, found = sorted_labels(y, n_rows)
    known = classes.tolist()
    check_known(found.tolist(), known)
    positions = [known.index(label) for label in found.tolist()]
    return np.array(positions, dtype=np.int64)[codes]


def check_class_scores(scores: Any, classes: LabelArray) -> FloatArray:
    """A column of scores per class. A table whose columns name the classes is matched by name."""
    check_dense(scores, "scores")
    scores = as_pandas(scores)
    check_numbers(scores, "scores")
    shape = np.shape(scores)
    if len(shape) != 2 or shape[1] != len(classes):
        raise ValueError(
            f"scores has shape {shape}, and there are {len(classes)} classes: {listing(classes)}. "
            "Pass a column for each, as predict_proba gives, and examples of every class."
        )
    if isinstance(scores, pd.DataFrame):
        scores = scores.take(class_columns([*scores.columns], classes), axis=1)
    columns = np.asarray(scores).T
    return np.column_stack([check_scores(column) for column in columns])
