"""MOBA around a scikit-learn scorer of any number of classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from costfront.common.checks import listing
from costfront.common.types import (
    Algorithm,
    Estimator,
    Features,
    FittedClassifier,
    FloatArray,
    IntArray,
    LabelArray,
    RandomSeed,
)
from costfront.decisions.confusion import Metric
from costfront.decisions.labels import sorted_labels
from costfront.decisions.multiclass import check_class_scores, find_classes
from costfront.estimators.abstaining.classifier import (
    AbstainingClassifier,
    HeldOut,
    HoldOut,
    ResponseMethod,
    Search,
)
from costfront.moba.multiclass.problem import MulticlassMOBAProblem

# Limits on how often `predict` may differ from the highest score, as ties and calibration make it.
_MOST_DISAGREEMENT = 0.5  # of all rows
_MOST_IN_A_CLASS = 0.8  # of the rows predicted as any one class, for `decision_function` only
_FEWEST_IN_A_CLASS = 5


class MulticlassMOBAClassifier(AbstainingClassifier):
    """Let a classifier of any number of classes abstain, with a threshold for each class.

    The thresholds are chosen on the scores of rows that the scorer, your `estimator`, has not seen.

    Parameters
    ----------
    estimator : classifier
        With `predict_proba`, or a `decision_function` that scores each class.
    max_reject_class, max_reject
        As in `MulticlassMOBAProblem`.
    select : str or callable
        A metric, as in `MulticlassFront.best`.
    cv, algorithm, response_method, random_state
        As in `MOBAClassifier`, but there is no "isotonic" for more classes. Past the exact limit,
        "auto" searches with the paper's NSGA-II.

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
    >>> model = cf.MulticlassMOBAClassifier(DecisionTreeClassifier(), max_reject=0.4).fit(X, y)
    >>> model.decide([[1], [2], [3], [4]]).tolist()  # positions in classes_, and -1 for reject
    [0, -1, 1, 2]
    """

    _named_algorithms = ("auto", "exact")
    _past_exact_limit = None

    def __init__(
        self,
        estimator: Estimator,
        *,
        max_reject_class: float | Mapping[Any, float] | None = None,
        max_reject: float | None = None,
        cv: HoldOut = 0.25,
        select: Metric = "balanced_accuracy",
        algorithm: Algorithm | str | None = "auto",
        response_method: ResponseMethod = "auto",
        random_state: RandomSeed = 0,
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

    def score_samples(self, X: Features) -> FloatArray:
        """The scores that the rules apply to.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n, n_classes)
            In the order of `classes_`. A scorer's single column d becomes (-d, d).
        """
        check_is_fitted(self, "estimator_")
        return self._scores(self.estimator_, X)

    def decide(self, X: Features) -> IntArray:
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

    def predict(self, X: Features) -> LabelArray:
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

    def _class_positions(self, X: Features) -> IntArray:
        return self.decide(X)

    def _read(self, target: LabelArray) -> IntArray:
        codes, found = sorted_labels(target, len(target))
        if len(found) < 2:
            held = f"only one class, {listing(found)}" if len(found) else "no labels"
            raise ValueError(f"y holds {held}. It needs examples of two classes or more.")
        self.classes_ = np.unique(target)
        return codes

    def _scores(self, scorer: FittedClassifier, X: Features) -> FloatArray:
        scores = check_class_scores(self._response(scorer, X), self.classes_)
        return scores[:, np.argsort(scorer.classes_)]

    def _held_out_scores(self, scorer: FittedClassifier, X: Features) -> FloatArray:
        scores = self._scores(scorer, X)
        if len(self.classes_) > 2:
            self._check_columns(scorer, X, scores)
        return scores

    def _check_columns(self, scorer: FittedClassifier, X: Features, scores: FloatArray) -> None:
        """Refuse scores with a column for each pair of classes, as a one-vs-one SVC gives.

        Three classes make three pairs, so only a comparison with `predict` can reveal that.
        """
        predicted = find_classes(scorer.predict(X), len(scores), self.classes_)
        differs = scores[np.arange(len(scores)), predicted] < scores.max(axis=1)
        sizes = np.bincount(predicted)
        is_lost = np.bincount(predicted, differs) > _MOST_IN_A_CLASS * sizes
        loses_a_class = (is_lost & (sizes >= _FEWEST_IN_A_CLASS)).any()
        are_margins = self.response_method_ == "decision_function"
        if differs.mean() > _MOST_DISAGREEMENT or (are_margins and loses_a_class):
            raise ValueError(
                f"The estimator's predict differs from the class of its highest score on "
                f"{differs.mean():.0%} of the rows, so the columns of its {self.response_method_} "
                "are not one for each class. An SVC scores pairs of classes unless you set "
                'decision_function_shape="ovr".'
            )

    def _find_front(self, X: Features, held_out: HeldOut, search: Search) -> None:
        self.problem_ = MulticlassMOBAProblem(
            held_out.scores,
            held_out.target,
            max_reject_class=self.max_reject_class,
            max_reject=self.max_reject,
        )
        self.front_ = search(self.problem_)
