"""What the classifiers that abstain share: a scorer on some rows, a front on the others."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from costfront._checks import check_choice
from costfront._conditions import TooLargeError
from costfront._method import as_method
from costfront._tables import check_aligned, check_unmasked
from costfront.estimators.base import Classifier
from costfront.estimators.holdout import per_row, split_rows, take_params, take_rows
from costfront.estimators.introspection import fits_on_pairs, weights_among
from costfront.estimators.weights import counted_rows
from costfront.moba.core.problem import AbstentionProblem, FrontType

_RESPONSE_METHODS = ("predict_proba", "decision_function")  # in order of preference
_MAX_SEED = 2**31 - 1


class Search(Protocol):
    """Finds the front of any problem of the family."""

    def __call__(self, problem: AbstentionProblem[FrontType]) -> FrontType: ...


class AbstainingClassifier(MetaEstimatorMixin, Classifier):
    """A subclass reads the labels in `_read`, poses its problem in `_find_front`, and chooses."""

    estimator: Any
    cv: Any
    select: Any
    algorithm: Any
    response_method: str
    random_state: Any

    _named_algorithms: ClassVar[tuple[str, ...]]
    _past_exact_limit: ClassVar[str]  # the algorithm to pass there

    def _read(self, X: Any, y: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Set `classes_`, and give each row's label and the code that the split stratifies by."""
        raise NotImplementedError

    def _find_front(self, X: Any, target: NDArray[Any], search: Search) -> None:
        """Set `problem_` and `front_`, from the rows that the scorer has not seen."""
        raise NotImplementedError

    def reselect(self, select: Any) -> Self:
        raise NotImplementedError

    def _new_scorer(self, target: NDArray[Any]) -> Any:
        return clone(self.estimator)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator).input_tags
        tags.input_tags.sparse = inner.sparse
        tags.input_tags.allow_nan = inner.allow_nan
        return tags

    def fit(self, X: Any, y: ArrayLike, **fit_params: Any) -> Self:
        """Fit the scorer, find the front and choose a rule.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
            Anything that the scorer takes.
        y : array-like of shape (n,)
            The true labels.
        **fit_params
            For the scorer. Those with an entry per row are split like X, except `X_unlabeled`,
            which is always passed whole. `groups` goes to the splitter. With metadata routing on,
            each goes to whichever of the two requests it. A row whose `sample_weight` is 0 is left
            out of the whole fit. Other unequal weights reach the scorer alone, with a warning.

        Returns
        -------
        self
        """
        self.__dict__.pop("rule_", None)  # if this fit fails, an old rule must not judge new scores
        if isinstance(self.algorithm, str):
            check_choice("algorithm", self.algorithm, self._named_algorithms)
        method = self._choose_response_method()
        check_unmasked(X, "X")
        (X,) = indexable(X)
        target, strata = self._read(X, y)
        check_aligned(X=X, y=y, **per_row(fit_params, len(target)))
        random = self.random_state
        if not isinstance(random, np.random.RandomState):
            random = np.random.RandomState(random)

        prefit = isinstance(self.cv, str)
        weights = weights_among(fit_params, self.estimator)
        frozen = isinstance(self.estimator, FrozenEstimator)
        counted = counted_rows(weights, target, scorer_is_fitted=prefit or frozen)
        if len(counted) < len(target):  # Without the others, another class may be the minority.
            _, strata[counted] = self._read(take_rows(X, counted), target[counted])

        if prefit:
            self._adopt_scorer([name for name in fit_params if name not in weights])
            held_out = counted
        else:
            self._check_divisible()
            to_scorer, to_splitter = self._route(fit_params)
            train, held_out = split_rows(self.cv, X, target, strata, counted, random, to_splitter)
            train_params = take_params(to_scorer, train, len(target))
            self.estimator_ = self._new_scorer(target[counted])
            self.estimator_.fit(take_rows(X, train), target[train], **train_params)
        if not prefit or len(held_out) < len(target):  # A fitted scorer's X need not be indexable.
            X = take_rows(X, held_out)
            target = target[held_out]

        if set(self.estimator_.classes_) != set(self.classes_):
            raise ValueError(
                f"The estimator was fitted on the classes {self.estimator_.classes_}, "
                f"but y holds {self.classes_}. Spell the labels the same way, and give examples "
                "of each."
            )
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        self.response_method_ = method

        self._find_front(X, target, partial(self._search, random=random))
        return self.reselect(self.select)

    def get_metadata_routing(self) -> MetadataRouter:
        """Where `fit`'s extra arguments go once scikit-learn's metadata routing is on.

        Returns
        -------
        MetadataRouter
        """
        fit_to_fit = MethodMapping().add(caller="fit", callee="fit")
        fit_to_split = MethodMapping().add(caller="fit", callee="split")
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(estimator=self.estimator, method_mapping=fit_to_fit)
            .add(splitter=self.cv, method_mapping=fit_to_split)
        )

    def _route(self, params: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments of the scorer's `fit`, and those of the splitter's `split`."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            return routed.estimator.fit, routed.splitter.split
        groups = params.pop("groups", None)
        return params, {"groups": groups}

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

    def _response(self, X: Any) -> NDArray[Any]:
        """The scorer's answer, with a column for each of its classes."""
        check_is_fitted(self, "estimator_")
        check_unmasked(X, "X")
        respond = getattr(self.estimator_, self.response_method_)
        response = np.asarray(respond(X))
        if response.shape[1:] in ((), (1,)):  # a single margin, in favour of the second class
            return np.column_stack([-response, response])
        return response

    def _search(
        self, problem: AbstentionProblem[FrontType], random: np.random.RandomState
    ) -> FrontType:
        if self.algorithm == "exact":
            try:
                return problem.exact_front()
            except TooLargeError as error:
                remedy = f"For that, pass algorithm={self._past_exact_limit}."
                raise TooLargeError(f"{error} {remedy}") from error
        seed = as_method(self.algorithm).own_seed
        if seed is None:
            seed = int(random.randint(_MAX_SEED))
        return problem.solve(self.algorithm, seed=seed)
