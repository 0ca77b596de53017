"""What the classifiers that abstain share: a scorer on some rows, a front on the others."""

from __future__ import annotations

from collections.abc import Sized
from functools import partial
from numbers import Integral, Real
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.model_selection import StratifiedShuffleSplit, check_cv
from sklearn.utils import Tags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from costfront._checks import check_choice, check_number, listing
from costfront._conditions import TooLargeError, warn
from costfront._tables import check_unmasked
from costfront._typing import IntArray
from costfront.estimators.base import Classifier
from costfront.moba.core.problem import AbstentionProblem, FrontType

_METHODS = ("predict_proba", "decision_function")
_OTHER_ROWS = ("X_unlabeled", "eval_set", "X_val", "y_val")  # arguments of fit that are never split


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
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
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
            each goes to whichever of the two requests it.

        Returns
        -------
        self
        """
        self.__dict__.pop("rule_", None)  # if this fit fails, an old rule must not judge new scores
        if isinstance(self.algorithm, str):
            check_choice("algorithm", self.algorithm, ["exact"])
        method = self._method()
        check_unmasked(X, "X")
        (X,) = indexable(X)
        target, strata = self._read(X, y)
        random = self.random_state
        if not isinstance(random, np.random.RandomState):
            random = np.random.RandomState(random)

        if isinstance(self.cv, str):
            self._adopt_scorer(fit_params)
        else:
            to_scorer, to_splitter = self._route(fit_params)
            train, held_out = self._split(X, target, strata, random, to_splitter)
            self._fit_scorer(X, target, train, to_scorer)
            X, target = _safe_indexing(X, held_out), target[held_out]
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

    def _adopt_scorer(self, params: dict[str, Any]) -> None:
        check_choice("cv", self.cv, ["prefit"])
        check_is_fitted(self.estimator)
        if params:
            raise ValueError(f'With cv="prefit" nothing is fitted. Drop {", ".join(params)}.')
        self.estimator_ = self.estimator

    def _fit_scorer(
        self, X: Any, target: NDArray[Any], rows: IntArray, params: dict[str, Any]
    ) -> None:
        params = {
            name: _safe_indexing(value, rows) if _per_row(name, value, len(target)) else value
            for name, value in params.items()
        }
        self.estimator_ = self._new_scorer(target)
        self.estimator_.fit(_safe_indexing(X, rows), target[rows], **params)

    def _response(self, X: Any) -> NDArray[Any]:
        """The scorer's answer, with a column for each of its classes."""
        check_is_fitted(self, "estimator_")
        check_unmasked(X, "X")
        response = np.asarray(getattr(self.estimator_, self.response_method_)(X))
        one_column = response.shape[1:] in ((), (1,))
        return np.column_stack([-response, response]) if one_column else response

    def _search(
        self, problem: AbstentionProblem[FrontType], random: np.random.RandomState
    ) -> FrontType:
        if isinstance(self.algorithm, str):
            try:
                return problem.exact_front()
            except TooLargeError as error:
                raise TooLargeError(f"{error} For that, pass algorithm=None.") from error
        seed = getattr(self.algorithm, "seed", None)
        if seed is None:
            seed = int(random.randint(2**31 - 1))
        return problem.solve(self.algorithm, seed=seed)

    def _split(
        self,
        X: Any,
        target: NDArray[Any],
        strata: NDArray[Any],
        random: np.random.RandomState,
        params: dict[str, Any],
    ) -> tuple[IntArray, IntArray]:
        counts = np.bincount(strata)

        def too_few(code: Any) -> ValueError:
            return ValueError(
                f"The class {listing(target[strata == code][:1])} has {counts[code]} examples, and "
                f"cv={self.cv!r} leaves a part without it. Hold out another share, or add examples."
            )

        if isinstance(self.cv, Real) and not isinstance(self.cv, Integral):
            share = check_number("cv", self.cv, 0, 1, strict=True, hint="It is the share held out.")
            n_held_out = np.ceil(share * len(strata))
            if counts.min() < 2 or min(n_held_out, len(strata) - n_held_out) < len(counts):
                raise too_few(counts.argmin())
            splitter = StratifiedShuffleSplit(1, test_size=share, random_state=random)
        else:
            splitter = check_cv(self.cv, strata, classifier=True)
        splits = splitter.split(X, strata, **params)
        parts = next(splits)
        if next(splits, None) is not None:
            warn(
                "Thresholds belong to one fitted model, so only the first split of cv is used. "
                "Pass a share, such as cv=0.25, or a splitter with one split."
            )
        for part in parts:
            if not (found := np.bincount(strata[part], minlength=len(counts))).all():
                raise too_few(found.argmin())
        return parts


def _per_row(name: str, value: Any, n_rows: int) -> bool:
    if name.endswith(_OTHER_ROWS) or isinstance(value, str | dict):
        return False
    if hasattr(value, "shape"):
        return bool(value.shape[:1] == (n_rows,))
    return isinstance(value, Sized) and len(value) == n_rows
