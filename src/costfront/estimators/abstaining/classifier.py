"""The base of the abstaining classifiers: fit a scorer on some rows, and thresholds on the rest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import clone
from sklearn.model_selection import GroupKFold
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from costfront.common.checks import check_choice, listing
from costfront.common.conditions import TooLargeError
from costfront.common.method import as_method, with_seed
from costfront.common.tables import as_pandas, check_aligned, check_unmasked
from costfront.common.types import (
    BoolArray,
    Features,
    FittedClassifier,
    FloatArray,
    IntArray,
    LabelArray,
    Splits,
)
from costfront.decisions.confusion import Metric
from costfront.decisions.grouped import Split
from costfront.decisions.spellings import with_fitted_names
from costfront.estimators.abstaining.holdout import (
    count_repeats,
    per_row,
    split_rows,
    take_params,
)
from costfront.estimators.abstaining.introspection import (
    TO_SCORER,
    fits_on_pairs,
    is_frozen,
    uses_unlabeled_rows,
    weights_among,
)
from costfront.estimators.base import Classifier
from costfront.estimators.sklearn_base import MetaEstimatorMixin
from costfront.estimators.targets import count_rows, read_target
from costfront.moba.core.problem import AbstentionProblem, FrontType

ResponseMethod = Literal["auto", "predict_proba", "decision_function"]
HoldOut = float | Splits | Literal["prefit"]  # what `cv` may be

_RESPONSE_METHODS = ("predict_proba", "decision_function")  # in order of preference
_MAX_SEED = 2**31 - 1

Search = Callable[[AbstentionProblem[Any]], Any]  # finds the front of any problem of the family


class HeldOut(NamedTuple):
    """The rows that the thresholds are chosen on. A row with sample weight k appears k times."""

    rows: IntArray  # positions in X
    scores: FloatArray  # by a scorer that has not seen them
    target: NDArray[Any]


class AbstainingClassifier(MetaEstimatorMixin, Classifier):
    """The shared `fit`. It calls a subclass's `_read`, then `_find_front`, then `reselect`."""

    estimator: Any
    cv: Any
    select: Any
    algorithm: Any
    response_method: str
    random_state: Any
    estimator_: Any

    _named_algorithms: ClassVar[tuple[str, ...]]
    _past_exact_limit: ClassVar[str | None]  # what "auto" uses where "exact" is too large

    def _read(self, target: LabelArray) -> IntArray:
        """Set `classes_`, and give each label the code that the split stratifies by."""
        raise NotImplementedError

    def _check_plan(self, X: Features, n_splits: int) -> None:
        """Refuse what cannot work, before anything is fitted."""

    def _scores(self, scorer: FittedClassifier, X: Features) -> FloatArray:
        """The scores that the rules apply to."""
        raise NotImplementedError

    def _held_out_scores(self, scorer: FittedClassifier, X: Features) -> FloatArray:
        """`_scores` for held-out rows during `fit`. A subclass may also check the scorer here."""
        return self._scores(scorer, X)

    def _find_front(self, X: Features, held_out: HeldOut, search: Search) -> None:
        """Set `problem_` and `front_`."""
        raise NotImplementedError

    def reselect(self, select: Metric) -> Self:
        raise NotImplementedError

    def _class_positions(self, X: Features) -> IntArray:
        """Each row's position in `classes_`, or -1 where it is rejected."""
        raise NotImplementedError

    def classify(self, X: Features) -> pd.Categorical:
        """Give each row one of your own labels, or abstain.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        pandas.Categorical of length n
            Its categories are `classes_`. A rejected row is missing, which `isna()` finds.

        Examples
        --------
        >>> import costfront as cf
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[1], [2], [3], [4], [5], [6]] * 100, list("nnynyy") * 100
        >>> model = cf.MOBAClassifier(LogisticRegression(), max_reject=0.4).fit(X, y)
        >>> model.classify([[1], [3.5], [6]]).tolist()
        ['n', nan, 'y']
        """
        return pd.Categorical.from_codes(self._class_positions(X), pd.Index(self.classes_))

    def _new_scorer(self, target: LabelArray) -> Any:
        return clone(self.estimator)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator).input_tags
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan
        return tags

    def fit(self, X: Features, y: ArrayLike, **fit_params: Any) -> Self:
        """Fit the scorer, find the front and choose a rule.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
            Anything that the scorer takes.
        y : array-like of shape (n,)
            The true labels. A row whose label is NaN or None chooses no threshold. It reaches the
            scorer if that is a `CosLapLR` or a `KernelCosLapLR`, alone or at a `Pipeline`'s end.
        **fit_params
            For the scorer. Those with an entry per row are split like X, except `X_unlabeled`,
            which is always passed whole. With `groups`, no group both fits the scorer and chooses
            the thresholds. `sample_weight`, or a `Pipeline`'s `step__sample_weight`, counts as so
            many repeats of each row, so it holds whole numbers. For any other weights write
            `estimator__sample_weight`, which reaches the scorer alone. With metadata routing on,
            so does an alias. A row of weight 0 is left out of the whole fit.

        Returns
        -------
        self
        """
        self.__dict__.pop("rule_", None)  # if this fit fails, an old rule must not judge new scores
        if isinstance(self.algorithm, str):
            check_choice("algorithm", self.algorithm, self._named_algorithms)
        self.response_method_ = self._choose_response_method()
        check_unmasked(X, "X")
        (X,) = indexable(as_pandas(X))
        fit_params = {name: as_pandas(value) for name, value in fit_params.items()}
        n_rows = count_rows(X)
        check_aligned(X=X, y=y, **per_row(fit_params, n_rows))

        target, labeled = read_target(y, n_rows, self)
        of_rows, of_scorer = weights_among(fit_params, self.estimator)
        repeats = count_repeats(of_rows, of_scorer, n_rows)
        _check_each_class_counts(target, repeats[labeled] > 0, [*of_rows, *of_scorer])
        target = target[repeats[labeled] > 0]
        counted = np.flatnonzero(labeled & (repeats > 0))
        strata = self._read(target)
        labels = np.full(n_rows, None) if not labeled.all() else np.empty(n_rows, target.dtype)
        labels[counted] = target

        random = self.random_state
        if not isinstance(random, np.random.RandomState):
            random = np.random.RandomState(random)
        if isinstance(self.cv, str):
            self._adopt_scorer([name for name in fit_params if name not in {*of_rows, "groups"}])
            self._check_plan(X, 1)
            # A fitted scorer's X need not be indexable.
            judged = X if len(counted) == n_rows else _safe_indexing(X, counted)
            scored = [(counted, self._checked_scores(self.estimator_, judged))]
        else:
            self._check_divisible()
            to_scorer, to_splitter = self._route(fit_params)
            if is_frozen(self.estimator) and isinstance(self.cv, Real):
                splits = [Split(counted, counted)]  # It learns from no row, so all are held out.
            else:
                splits = split_rows(self.cv, X, counted, target, strata, random, to_splitter)
            self._check_plan(X, len(splits))
            unlabeled = np.flatnonzero(~labeled & (repeats > 0))
            fit_on = partial(self._fit_scorer, X, labels, target, unlabeled, to_scorer)
            scored = []
            for train, held_out in splits:
                self.estimator_ = fit_on(train)
                scores = self._checked_scores(self.estimator_, _safe_indexing(X, held_out))
                scored.append((held_out, scores))
            if len(splits) > 1:
                self.estimator_ = fit_on(counted)

        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        rows, scores = map(np.concatenate, zip(*scored, strict=True))
        scores = scores.repeat(repeats[rows], axis=0)
        rows = rows.repeat(repeats[rows])
        chosen_on = HeldOut(rows, scores, labels[rows].astype(target.dtype))
        self._find_front(X, chosen_on, partial(self._search, random=random))
        return self.reselect(self.select)

    def _fit_scorer(
        self,
        X: Features,
        labels: LabelArray,
        target: LabelArray,
        unlabeled: IntArray,
        params: dict[str, Any],
        rows: IntArray,
    ) -> Any:
        """A new scorer, fitted on some labeled rows, and on the unlabeled ones if it uses them."""
        scorer = with_seed(self._new_scorer(target), self.random_state)
        if len(unlabeled) and uses_unlabeled_rows(scorer):
            rows = np.concatenate([rows, unlabeled])
            y = labels[rows]
        else:
            y = labels[rows].astype(target.dtype)
        scorer.fit(_safe_indexing(X, rows), y, **take_params(params, rows, len(labels)))
        return scorer

    def _checked_scores(self, scorer: FittedClassifier, X: Features) -> FloatArray:
        if set(scorer.classes_) != set(self.classes_):
            raise ValueError(
                f"The estimator was fitted on the classes {scorer.classes_}, but y holds "
                f"{self.classes_}. Spell the labels the same way, and give examples of each."
            )
        return self._held_out_scores(scorer, X)

    def get_metadata_routing(self) -> MetadataRouter:
        """Where `fit`'s extra arguments go once scikit-learn's metadata routing is on.

        Returns
        -------
        MetadataRouter
        """
        fit_to_fit = MethodMapping().add(caller="fit", callee="fit")
        fit_to_split = MethodMapping().add(caller="fit", callee="split")
        # A number as cv keeps groups apart, so it asks for them as a splitter by groups does.
        splitter = GroupKFold() if isinstance(self.cv, Real) else self.cv
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(estimator=self.estimator, method_mapping=fit_to_fit)
            .add(splitter=splitter, method_mapping=fit_to_split)
        )

    def _route(self, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments of the scorer's `fit`, and those of the splitter's `split`."""
        direct = {name: value for name, value in params.items() if name.startswith(TO_SCORER)}
        params = {name: value for name, value in params.items() if name not in direct}
        to_scorer = {name.removeprefix(TO_SCORER): value for name, value in direct.items()}
        # A frozen scorer requests no argument, and yet accepts any.
        if get_config()["enable_metadata_routing"] and not is_frozen(self.estimator):
            routed = process_routing(self, "fit", **params)
            return routed.estimator.fit | to_scorer, routed.splitter.split
        groups = params.pop("groups", None)
        return params | to_scorer, {} if groups is None else {"groups": groups}

    def _choose_response_method(self) -> str:
        choice = check_choice("response_method", self.response_method, ("auto", *_RESPONSE_METHODS))
        wanted = _RESPONSE_METHODS if choice == "auto" else (choice,)
        for method in wanted:
            if hasattr(self.estimator, method):
                return method
        raise TypeError(f"{self.estimator!r} gives no scores: it needs {' or '.join(wanted)}.")

    def _check_divisible(self) -> None:
        if fits_on_pairs(self.estimator):
            raise ValueError(
                "The estimator takes a precomputed kernel or distances, whose columns are the "
                "training rows, so X cannot be split by rows. Fit it on some rows yourself, and "
                'pass cv="prefit" with the matrix of the other rows against those.'
            )

    def _adopt_scorer(self, unused: list[str]) -> None:
        check_choice("cv", self.cv, ["prefit"])
        check_is_fitted(self.estimator)
        if unused:
            raise ValueError(f'With cv="prefit" nothing is fitted. Drop {", ".join(unused)}.')
        self.estimator_ = self.estimator

    def _response(self, scorer: FittedClassifier, X: Features) -> NDArray[Any]:
        """The scorer's answer, with a column for each of its classes."""
        check_unmasked(X, "X")
        if not count_rows(X):  # scikit-learn's scorers refuse that
            return np.empty((0, len(self.classes_)))
        respond = getattr(scorer, self.response_method_)
        response = np.asarray(respond(with_fitted_names(as_pandas(X), scorer)))
        if response.shape[1:] in ((), (1,)):  # a single margin, in favour of the second class
            return np.column_stack([-response, response])
        return response

    def _search(
        self, problem: AbstentionProblem[FrontType], random: np.random.RandomState
    ) -> FrontType:
        algorithm = self.algorithm
        if algorithm in ("auto", "exact"):
            try:
                return problem.exact_front()
            except TooLargeError as error:
                if algorithm == "exact":
                    raise TooLargeError(f'{error} Leave algorithm at "auto" for that.') from error
            algorithm = self._past_exact_limit

        seed = as_method(algorithm).own_seed
        if seed is None:
            seed = int(random.randint(_MAX_SEED))
        return problem.solve(algorithm, seed=seed)


def _check_each_class_counts(target: LabelArray, counts: BoolArray, names: list[str]) -> None:
    if counts.all():
        return
    weightless = set(target.tolist()) - set(target[counts].tolist())
    if weightless:
        raise ValueError(
            f"{' and '.join(names)} is zero for every row of the classes {listing(weightless)}. "
            "Give each class some weight, or drop those rows."
        )
