"""MOBA around a scikit-learn scorer of any number of classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from costfront._checks import listing
from costfront._typing import FloatArray, IntArray
from costfront.decisions.confusion import Metric
from costfront.decisions.labels import sorted_labels
from costfront.decisions.multiclass import check_class_scores
from costfront.estimators.base import count_rows
from costfront.estimators.introspection import scores_pairs
from costfront.estimators.moba_base import AbstainingClassifier, Search
from costfront.moba.multiclass.problem import MulticlassMOBAProblem


class MulticlassMOBAClassifier(AbstainingClassifier):
    """Let a classifier of any number of classes abstain, with a threshold for each class.

    The scorer (your `estimator`) is fitted on one part of the rows and the thresholds on the
    other. They belong to that model, so it is not refitted afterwards.

    Parameters
    ----------
    estimator : classifier
        With `predict_proba`, or a `decision_function` that scores each class.
    max_reject_class, max_reject
        As in `MulticlassMOBAProblem`.
    select : str or callable
        A metric, as in `MulticlassFront.best`.
    cv, algorithm, response_method, random_state
        As in `MOBAClassifier`, but there is no "isotonic" for more classes.

    Attributes
    ----------
    estimator_ : classifier
        The fitted scorer.
    problem_ : MulticlassMOBAProblem
        The problem on the held-out scores.
    front_ : MulticlassFront
        The rules that were found for it.
    rule_ : MulticlassRule
        The chosen rule, for the scores of `score_samples`.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = [[1], [1], [2], [2], [3], [3], [4], [4]] * 100  # 2 may be a cat or a dog
    >>> y = ["cat", "cat", "cat", "dog", "dog", "dog", "fox", "fox"] * 100
    >>> model = cf.MulticlassMOBAClassifier(DecisionTreeClassifier(), max_reject_class=0.7,
    ...                                     cv=0.5, algorithm="exact", random_state=0).fit(X, y)
    >>> model.decide([[1], [2], [3], [4]]).tolist()  # positions in classes_, and -1 for reject
    [0, -1, 1, 2]
    """

    _named_algorithms = ("exact",)
    _past_exact_limit = "None"

    def __init__(
        self,
        estimator: Any,
        *,
        max_reject_class: float | Mapping[Any, float] = 0.2,
        max_reject: float | None = None,
        cv: Any = 0.25,
        select: Metric = "balanced_accuracy",
        algorithm: Any = None,
        response_method: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.max_reject_class = max_reject_class
        self.max_reject = max_reject
        self.cv = cv
        self.select = select
        self.algorithm = algorithm
        self.response_method = response_method
        self.random_state = random_state

    def reselect(self, select: Metric) -> Self:
        """Choose another rule without fitting or searching again.

        Parameters
        ----------
        select : str or callable
            A metric, as in `MulticlassFront.best`.

        Returns
        -------
        self
        """
        check_is_fitted(self, "front_")
        self.rule_ = self.front_.best(select)
        return self

    def score_samples(self, X: Any) -> FloatArray:
        """The scores that the rules apply to.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n, n_classes)
            In the order of `classes_`. A scorer's single column d becomes (-d, d).
        """
        scores = check_class_scores(self._response(X), self.classes_)
        return scores[:, np.argsort(self.estimator_.classes_)]

    def decide(self, X: Any) -> IntArray:
        """Classify each row, or abstain.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            The index of the class in `classes_`, or -1 for reject.
        """
        check_is_fitted(self, "rule_")
        return self.rule_.decide(self.score_samples(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the highest score, without abstaining.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            Labels, which agree with `decide` wherever that does not reject.
        """
        highest = self.score_samples(X).argmax(axis=1)
        return self.classes_[highest]

    def _read(self, X: Any, y: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        column = self._read_target(y)
        given = y if isinstance(y, list) else column  # The column has made a list's NaN into text.
        codes, found = sorted_labels(given, count_rows(X))
        if len(found) < 2:
            held = f"only one class, {listing(found)}" if len(found) else "no labels"
            raise ValueError(f"y holds {held}. It needs examples of two classes or more.")
        self.classes_ = np.unique(column)
        return self.classes_[codes], codes

    def _find_front(self, X: Any, target: NDArray[Any], search: Search) -> None:
        # Three classes make three pairs, so the shape would not give this away.
        margins = self.response_method_ == "decision_function" and len(self.classes_) > 2
        if margins and scores_pairs(self.estimator_):
            raise ValueError(
                'With decision_function_shape="ovo" the estimator scores pairs of classes. '
                'Set it to "ovr", for a score per class.'
            )
        self.problem_ = MulticlassMOBAProblem(
            self.score_samples(X),
            target,
            max_reject_class=self.max_reject_class,
            max_reject=self.max_reject,
        )
        self.front_ = search(self.problem_)
