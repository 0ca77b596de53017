"""MOBA around any scikit-learn scorer of two classes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from costfront.common.conditions import NotBinaryError, UnmetLimitsError
from costfront.common.types import (
    Algorithm,
    Estimator,
    Features,
    FittedClassifier,
    FloatArray,
    IntArray,
    Label,
    LabelArray,
    RandomSeed,
)
from costfront.decisions.confusion import Metric
from costfront.decisions.costs import Costs
from costfront.decisions.labels import check_scores, label_column
from costfront.decisions.rule import decisions_between
from costfront.estimators.abstaining.choice import Choice, error_limits
from costfront.estimators.abstaining.classifier import (
    AbstainingClassifier,
    HeldOut,
    HoldOut,
    ResponseMethod,
    Search,
)
from costfront.estimators.abstaining.introspection import (
    declared_label,
    one_sided_parts,
    with_label,
)
from costfront.estimators.abstaining.threshold_groups import (
    bands,
    group_column,
    grouped_front,
    grouped_rule,
    groups_pay,
    share_pairs,
)
from costfront.estimators.base import BinaryClassifier
from costfront.moba.grouped.problem import GroupedMOBAProblem
from costfront.moba.one_pair.problem import MOBAProblem


class MOBAClassifier(AbstainingClassifier, BinaryClassifier):
    """Let a classifier abstain, with a cap on each class's rejections.

    The thresholds are chosen on the scores of rows that the scorer, your `estimator`, has not seen.
    `classify` and `decide` may abstain, and `predict` never does.

    Parameters
    ----------
    estimator : classifier
        With `predict_proba` or `decision_function`.
    max_reject_pos, max_reject_neg, max_reject, pos_label
        As in `MOBAProblem`. Where only one of this and the scorer sets `pos_label`, both use it.
    max_fnr, max_fpr : float, optional
        The most that the error rates of `decide` may be, among the classified positives and
        negatives. `fit` raises an error, with the best that can be promised, if no rule qualifies.
    confidence : float, optional
        The probability with which the caps, `max_fnr` and `max_fpr` all hold on new data. With
        both kinds of limit each takes half of the risk: 0.9 becomes 0.95 for each.
    by : str or int, optional
        The column of X whose groups each get a pair of thresholds: its name in a table, or its
        position in an array. The scorer still gets all of X. Groups with fewer than 10 held-out
        rows of the rarer class share one pair, and all do where five folds of the held-out rows
        show no gain from more. A row whose group is missing, or was not among those, gets
        `pooled_rule_` and a warning. Not with `confidence`.
    cv : float, int, splitter or "prefit"
        The stratified share of rows held out for the thresholds; the scorer keeps its fit on the
        rest. With a number of folds, or a splitter of several splits, every row's out-of-fold score
        serves the thresholds, and the scorer is then fitted on all rows. "prefit" takes a fitted
        estimator, and holds out every row, as a `FrozenEstimator` does. `confidence` needs one
        split.
    select : str, callable or Costs
        A metric, as in `Front.best`. `Costs` takes the cheapest of all feasible rules or, where
        the groups make that too large a task, one that is nearly the cheapest.
    algorithm : "auto", "exact", "isotonic" or anything that `MOBAProblem.solve` takes
        "auto" is "exact" within its limit, which only groups can pass, and then "isotonic". That
        is quick at any size, and nearly exact. None is the paper's NSGA-II.
    response_method : {"auto", "predict_proba", "decision_function"}
        Where the scores come from. "auto" takes the first of the two that there is.
    random_state : int, RandomState or None
        Seeds the split, and the scorer and the search unless they have seeds of their own.

    Attributes
    ----------
    estimator_ : classifier
        The fitted scorer.
    problem_ : MOBAProblem or GroupedMOBAProblem
        The problem on the held-out scores.
    front_ : Front or GroupedFront
        The rules that were found for it.
    rule_ : Rule or GroupedRule
        The chosen rule, for the scores of `score_samples`.
    pooled_problem_, pooled_front_, pooled_rule_
        The same for one pair of thresholds. Without `by` they are the three above. With it, where
        no single pair meets `max_fnr` and `max_fpr`, `pooled_rule_` is chosen without them.
    pairs_ : ndarray or None
        With `by`, the number of the pair that each of `rule_.groups` has.
    error_limits_ : dict
        What the rule was chosen under: `max_fnr`, `max_fpr`, and their part of the `confidence`.
    threshold_ : float
        Where `predict` divides the classes: the best cut, by `select`, from t1 to t2 of the
        pooled rule. A group takes the nearest point of its own band.
    classes_ : ndarray of shape (2,)
        The sorted labels.
    pos_label_ : object
        The one of them that is positive.

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3], [4], [5], [6]] * 100, [0, 0, 1, 0, 1, 1] * 100
    >>> model = cf.MOBAClassifier(LogisticRegression(), max_reject=0.4).fit(X, y)
    >>> model.decide([[1], [3.5], [6]]).tolist()  # negative, reject, positive
    [-1, 0, 1]
    """

    _named_algorithms = ("auto", "exact", "isotonic")
    _past_exact_limit = "isotonic"

    def __init__(
        self,
        estimator: Estimator,
        *,
        max_reject_pos: float | None = None,
        max_reject_neg: float | None = None,
        max_reject: float | None = None,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        by: str | int | None = None,
        cv: HoldOut = 0.25,
        select: Metric | Costs = "gmean",
        algorithm: Algorithm | str | None = "auto",
        confidence: float | None = None,
        pos_label: Label = None,
        response_method: ResponseMethod = "auto",
        random_state: RandomSeed = 0,
    ) -> None:
        self.estimator = estimator
        self.max_reject_pos = max_reject_pos
        self.max_reject_neg = max_reject_neg
        self.max_reject = max_reject
        self.max_fnr = max_fnr
        self.max_fpr = max_fpr
        self.by = by
        self.cv = cv
        self.select = select
        self.algorithm = algorithm
        self.confidence = confidence
        self.pos_label = pos_label
        self.response_method = response_method
        self.random_state = random_state

    def reselect(self, select: Metric | Costs) -> Self:
        """Choose another rule without fitting the scorer or finding the front again.

        Parameters
        ----------
        select : str, callable or Costs
            As the classifier's own `select`, which stays as it is for the next `fit`.

        Returns
        -------
        self
        """
        check_is_fitted(self, "front_")
        choice = Choice(select, self.error_limits_, exact=self.algorithm != "isotonic")
        pairs = self._front_pairs
        has_groups = pairs is not None and pairs.any()
        try:
            pooled = choice.rule(self.pooled_problem_, self.pooled_front_)
        except UnmetLimitsError:
            if not has_groups:
                raise
            # A pair per group may still meet the limits.
            pooled = replace(choice, errors={}).rule(self.pooled_problem_, self.pooled_front_)
        else:
            if pairs is not None and has_groups and self._tests_groups:
                # If the groups do not pay, this multiplies by 0, so that they all share pair 0.
                pairs = pairs * groups_pay(self.problem_, pairs, choice)

        if pairs is None:
            self.rule_ = pooled
        else:
            self.rule_ = grouped_rule(self.problem_, pairs, self.front_, choice, pooled)
        self.pairs_ = pairs
        self.pooled_rule_ = pooled
        self.threshold_ = choice.cut(self.pooled_problem_, pooled)
        return self

    def score_samples(self, X: Features) -> FloatArray:
        """The scores that the rules apply to.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            The higher, the more likely positive.
        """
        check_is_fitted(self, "estimator_")
        return self._scores(self.estimator_, X)

    def decide(self, X: Features) -> NDArray[np.int8]:
        """Classify each row, or abstain.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            +1 for positive, -1 for negative and 0 for reject, whatever the labels are.

        Examples
        --------
        >>> import costfront as cf
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[1], [2], [3], [4], [5], [6]] * 100, [0, 0, 1, 0, 1, 1] * 100
        >>> model = cf.MOBAClassifier(LogisticRegression(), max_reject=0.4).fit(X, y)
        >>> rows = [[1], [3], [4], [6]]
        >>> [row for row, said in zip(rows, model.decide(rows)) if said == 0]  # for a person to see
        [[3], [4]]
        """
        return decisions_between(*self._scores_and_bands(X))

    def decision_function(self, X: Features) -> FloatArray:
        """The score's distance from `threshold_`, positive for `classes_[1]`.

        The threshold is moved into the band of the row's group. So `predict` never abstains, and
        agrees with `decide` wherever that does not reject.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
        """
        scores, t1, t2 = self._scores_and_bands(X)
        threshold = np.clip(self.threshold_, t1, t2)
        with np.errstate(over="ignore"):
            if self.pos_label_ == self.classes_[1]:
                return np.nan_to_num(scores - threshold)
            # A score at the threshold is negative, so it has to come out above 0.
            return np.nan_to_num(np.nextafter(threshold, np.inf) - scores)

    def _class_positions(self, X: Features) -> IntArray:
        decisions = self.decide(X)
        positive = list(self.classes_).index(self.pos_label_)
        return np.select([decisions > 0, decisions < 0], [positive, 1 - positive], -1)

    def one_sided_settings(self) -> list[str]:
        select = self.select
        if isinstance(select, Costs):
            is_even = (select.tp, select.fn, select.rp) == (select.tn, select.fp, select.rn)
        else:
            is_even = select != "f1" and not callable(select)
        differs = {
            "select": not is_even,
            "max_reject_pos": self.max_reject_pos != self.max_reject_neg,
            "max_fnr": self.max_fnr != self.max_fpr,
        }
        return [name for name in differs if differs[name]] + one_sided_parts(self.estimator)

    def _scores_and_bands(self, X: Features) -> tuple[FloatArray, Any, Any]:
        check_is_fitted(self, "rule_")
        scores = self.score_samples(X)
        if self.by_ is None:
            return scores, self.rule_.t1, self.rule_.t2
        return scores, *bands(X, self.by_, self.rule_, self.pooled_rule_)

    def _scores(self, scorer: FittedClassifier, X: Features) -> FloatArray:
        positive_column = list(scorer.classes_).index(self.pos_label_)
        return check_scores(self._response(scorer, X)[:, positive_column])

    def _check_plan(self, X: Features, n_splits: int) -> None:
        self.error_limits_ = error_limits(self.confidence, self.max_fnr, self.max_fpr)
        if self.confidence is not None and n_splits > 1:
            raise ValueError(
                f"confidence={self.confidence!r} covers the one scorer whose scores chose the "
                f"thresholds, but cv={self.cv!r} fits several. Hold out a share, such as cv=0.5."
            )
        if self.by is None:
            return
        if self.confidence is not None:
            raise ValueError(
                f"confidence={self.confidence!r} cannot be used with by={self.by!r}: its bound "
                "covers one pair of thresholds only. Drop one of the two."
            )
        groups = group_column(X, self.by)
        label_column(groups, len(groups), f"The column by={self.by!r}")

    def _read(self, target: LabelArray) -> IntArray:
        # One positive class for both: phi and the costs would otherwise weigh opposite classes.
        pos_label = self.pos_label
        if pos_label is None:
            pos_label = declared_label(self.estimator)
        try:
            positive, labels = self.read_labels(target, pos_label)
        except NotBinaryError as error:
            remedy = "To keep all the classes, use MulticlassMOBAClassifier."
            raise NotBinaryError(f"{error} {remedy}") from error
        self.check_not_recoded(target, pos_label)
        self.pos_label_ = labels.positive
        return positive.astype(np.int64)

    def _new_scorer(self, target: LabelArray) -> Any:
        is_rarer = np.mean(target == self.pos_label_) < 0.5
        return with_label(self.estimator, self.pos_label_, is_rarer)

    def _find_front(self, X: Features, held_out: HeldOut, search: Search) -> None:
        rows, scores, target = held_out
        options = {
            "max_reject_pos": self.max_reject_pos,
            "max_reject_neg": self.max_reject_neg,
            "max_reject": self.max_reject,
            "pos_label": self.pos_label_,
        }
        # Where errors are limited too, the caps take only their half of the risk.
        confidence = self.error_limits_.get("confidence", self.confidence)
        self.pooled_problem_ = MOBAProblem(scores, target, confidence=confidence, **options)
        self.pooled_front_ = search(self.pooled_problem_)

        self.by_ = self.by
        self._tests_groups = True
        self._front_pairs: IntArray | None = None  # as `pairs_`, for the rules of `front_`
        self.problem_: Any = self.pooled_problem_
        self.front_: Any = self.pooled_front_
        if self.by is not None:
            groups = _safe_indexing(group_column(X, self.by), rows)
            self.problem_ = GroupedMOBAProblem(scores, target, groups, **options)
            self._front_pairs = share_pairs(self.problem_)
            self.front_ = grouped_front(
                self.problem_, self._front_pairs, self.pooled_front_, search
            )

    def restore_state(self, state: dict[str, Any]) -> None:
        if "rule_" in state and "by_" not in state:  # fitted by release 0.1, with one pair
            state |= {f"pooled_{name}": state[name] for name in ("problem_", "front_", "rule_")}
            state |= {"by_": None, "error_limits_": {}}
        if "rule_" in state and "pairs_" not in state:  # Before 0.4 no groups shared a pair.
            state["pairs_"] = None
            if state["by_"] is not None:
                state["pairs_"] = np.arange(len(state["rule_"].groups))
        if "rule_" in state and "_front_pairs" not in state:  # Before 0.5, no `groups_pay` test.
            state |= {"_front_pairs": state["pairs_"], "_tests_groups": False}
        super().restore_state(state)
