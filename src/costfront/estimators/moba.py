"""MOBA around any scikit-learn scorer."""

from __future__ import annotations

import warnings
from collections.abc import Sized
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin
from sklearn.model_selection import StratifiedShuffleSplit, check_cv
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from costfront._checks import check_choice, check_number
from costfront._tables import check_unmasked
from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.decisions.confusion import Metric, merit
from costfront.decisions.costs import Costs
from costfront.decisions.labels import Labels, check_scores
from costfront.estimators.base import BinaryClassifier
from costfront.estimators.scorers import declared_label, with_label
from costfront.moba.cuts import Cuts
from costfront.moba.problem import MOBAProblem

_METHODS = ("predict_proba", "decision_function")


class MOBAClassifier(MetaEstimatorMixin, BinaryClassifier):
    """Let a classifier abstain, with a cap on each class's rejections.

    The scorer is fitted on one part of the rows and the thresholds on the other. They belong to
    that model, so it is not refitted afterwards.

    Parameters
    ----------
    estimator : classifier
        With `predict_proba` or `decision_function`.
    max_reject_pos, max_reject_neg, confidence, pos_label
        As in `MOBAProblem`. Where only one of this and the scorer sets `pos_label`, both use it.
    cv : float, splitter or "prefit"
        The stratified share of rows held out for the thresholds; a splitter, whose first split
        is used; or "prefit" for a fitted estimator, so that every row serves the thresholds.
    select : str, callable or Costs
        A metric, as in `Front.best`. `Costs` takes the cheapest of all feasible rules.
    algorithm : None, "exact" or a pymoo algorithm
        None is the paper's NSGA-II.
    response_method : {"auto", "predict_proba", "decision_function"}
        Where the scores come from. "auto" takes the first of the two that there is.
    random_state : int or RandomState, optional
        Seeds the split, and the search unless the algorithm has a seed of its own.

    Attributes
    ----------
    estimator_ : classifier
        The fitted scorer.
    problem_ : MOBAProblem
        The problem on the held-out scores.
    front_ : Front
    rule_ : Rule
        The chosen rule, for the scores of `score_samples`.
    threshold_ : float
        Where `predict` divides the classes: the best cut, by `select`, from t1 to t2.
    classes_ : ndarray of shape (2,)
    """

    def __init__(
        self,
        estimator: Any,
        *,
        max_reject_pos: float = 0.2,
        max_reject_neg: float = 0.2,
        cv: Any = 0.25,
        select: Metric | Costs = "gmean",
        algorithm: Any = None,
        confidence: float | None = None,
        pos_label: Any = None,
        response_method: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.max_reject_pos = max_reject_pos
        self.max_reject_neg = max_reject_neg
        self.cv = cv
        self.select = select
        self.algorithm = algorithm
        self.confidence = confidence
        self.pos_label = pos_label
        self.response_method = response_method
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags

    def fit(self, X: Any, y: ArrayLike, **fit_params: Any) -> Self:
        """Fit the scorer, find the front and choose a rule.

        `fit_params` go to the scorer. Those with an entry per row are split like X, except
        `X_unlabeled`, which is always passed whole. `groups` goes to the splitter. With
        metadata routing on, each goes to whichever of the two requests it.
        """
        if isinstance(self.algorithm, str):
            check_choice("algorithm", self.algorithm, ["exact"])
        method = self._method()
        check_unmasked(X, "X")
        (X,) = indexable(X)
        # One positive class for both: phi and the costs would otherwise weigh opposite classes.
        given = declared_label(self.estimator) if self.pos_label is None else self.pos_label
        positive, labels = self._read_labels(X, y, given)
        target = self.classes_[(positive == (labels.positive == self.classes_[1])).astype(np.intp)]
        random = self.random_state
        if not isinstance(random, np.random.RandomState):
            random = np.random.RandomState(random)

        if isinstance(self.cv, str):
            check_choice("cv", self.cv, ["prefit"])
            check_is_fitted(self.estimator)
            if fit_params:
                raise ValueError(
                    f'With cv="prefit" nothing is fitted. Drop {", ".join(fit_params)}.'
                )
            self.estimator_ = self.estimator
            if set(self.estimator_.classes_) != set(self.classes_):
                raise ValueError(
                    f"The estimator was fitted on the classes {self.estimator_.classes_}, "
                    f"but y holds {self.classes_}. Spell the labels the same way."
                )
        else:
            to_scorer, to_splitter = self._route(fit_params)
            train, held_out = self._split(X, positive, labels, random, to_splitter)
            params = {
                name: _safe_indexing(value, train) if _per_row(name, value, len(target)) else value
                for name, value in to_scorer.items()
            }
            self.estimator_ = with_label(self.estimator, labels.positive, positive.mean() < 0.5)
            self.estimator_.fit(_safe_indexing(X, train), target[train], **params)
            X, target = _safe_indexing(X, held_out), target[held_out]
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))

        self.pos_label_, self.response_method_ = labels.positive, method
        self.problem_ = MOBAProblem(
            self.score_samples(X),
            target,
            max_reject_pos=self.max_reject_pos,
            max_reject_neg=self.max_reject_neg,
            pos_label=labels.positive,
            confidence=self.confidence,
        )
        if isinstance(self.algorithm, str):
            self.front_ = self.problem_.exact_front()
        else:
            seed = getattr(self.algorithm, "seed", None)
            if seed is None:
                seed = int(random.randint(2**31 - 1))
            self.front_ = self.problem_.solve(self.algorithm, seed=seed)
        return self.reselect(self.select)

    def reselect(self, select: Metric | Costs) -> Self:
        """Choose another rule, for a metric or for costs, without fitting or searching again."""
        check_is_fitted(self, "front_")
        if isinstance(select, Costs):
            self.rule_ = self.problem_.cheapest(select)
        else:
            self.rule_ = self.front_.best(select)
        cuts = Cuts.build(self.problem_.scores, self.problem_.y, self.pos_label_)
        low, high = cuts.locate(np.array([self.rule_.t1, self.rule_.t2]))
        band = np.arange(low, high + 1)
        values = merit(cuts.confusion(band, band), select)
        tied = band[values == values.max()]
        self.threshold_ = float(cuts.thresholds(tied[len(tied) // 2]))
        return self

    def score_samples(self, X: Any) -> FloatArray:
        """The scores that the rules apply to: the higher, the more likely positive."""
        check_is_fitted(self, "estimator_")
        check_unmasked(X, "X")
        response = np.asarray(getattr(self.estimator_, self.response_method_)(X))
        column = list(self.estimator_.classes_).index(self.pos_label_)
        if response.ndim == 2 and response.shape[1] == 2:
            return check_scores(response[:, column])
        return check_scores(response if column == 1 else -response)

    def decide(self, X: Any) -> NDArray[np.int8]:
        """+1 for the positive class, -1 for the negative and 0 for reject, whatever the labels."""
        check_is_fitted(self, "rule_")
        return self.rule_.decide(self.score_samples(X))

    def decision_function(self, X: Any) -> FloatArray:
        """The score's distance from `threshold_`, positive for `classes_[1]`.

        So `predict` never abstains, and agrees with `decide` wherever that does not reject.
        """
        check_is_fitted(self, "rule_")
        scores = self.score_samples(X)
        with np.errstate(over="ignore"):
            if self.pos_label_ == self.classes_[1]:
                return np.nan_to_num(scores - self.threshold_)
            # A score at the threshold is negative, so it has to come out above 0.
            return np.nan_to_num(np.nextafter(self.threshold_, np.inf) - scores)

    def get_metadata_routing(self) -> MetadataRouter:
        """Where `fit`'s extra arguments go once scikit-learn's metadata routing is on."""
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(
                estimator=self.estimator,
                method_mapping=MethodMapping().add(caller="fit", callee="fit"),
            )
            .add(splitter=self.cv, method_mapping=MethodMapping().add(caller="fit", callee="split"))
        )

    def _route(self, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments of the scorer's `fit`, and those of the splitter's `split`."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            return routed.estimator.fit, routed.splitter.split
        groups = params.pop("groups", None)
        return params, {"groups": groups}

    def _method(self) -> str:
        choice = check_choice("response_method", self.response_method, ("auto", *_METHODS))
        wanted = _METHODS if choice == "auto" else (choice,)
        for method in wanted:
            if hasattr(self.estimator, method):
                return method
        raise TypeError(f"{self.estimator!r} gives no scores: it needs {' or '.join(wanted)}.")

    def _split(
        self,
        X: Any,
        positive: BoolArray,
        labels: Labels,
        random: np.random.RandomState,
        params: dict[str, Any],
    ) -> tuple[IntArray, IntArray]:
        counts = np.bincount(positive)
        too_few = ValueError(
            f"The class {labels[counts.argmin()]!r} has {counts.min()} examples, and "
            f"cv={self.cv!r} leaves a part without it. Hold out another share, or add examples."
        )
        if isinstance(self.cv, Real) and not isinstance(self.cv, Integral):
            share = check_number("cv", self.cv, 0, 1, strict=True, hint="It is the share held out.")
            if counts.min() < 2:
                raise too_few
            splitter = StratifiedShuffleSplit(1, test_size=share, random_state=random)
        else:
            splitter = check_cv(self.cv, positive, classifier=True)
        splits = splitter.split(X, positive, **params)
        parts = next(splits)
        if next(splits, None) is not None:
            warnings.warn(
                "Thresholds belong to one fitted model, so only the first split of cv is used. "
                "Pass a share, such as cv=0.25, or a splitter with one split.",
                stacklevel=3,
            )
        if any(positive[part].all() or not positive[part].any() for part in parts):
            raise too_few
        return parts


def _per_row(name: str, value: Any, n_rows: int) -> bool:
    if name.endswith(("X_unlabeled", "eval_set", "X_val", "y_val")) or isinstance(
        value, str | dict
    ):
        return False
    if hasattr(value, "shape"):
        return bool(value.shape[:1] == (n_rows,))
    return isinstance(value, Sized) and len(value) == n_rows
