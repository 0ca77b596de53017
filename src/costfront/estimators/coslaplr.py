"""CosLapLR as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from costfront._tables import check_aligned
from costfront._typing import FloatArray
from costfront.coslap.inputs import check_matrix
from costfront.coslap.problem import CosLapLRProblem
from costfront.estimators.base import BinaryClassifier


class CosLapLR(BinaryClassifier):
    """Cost-sensitive, graph-regularised logistic regression.

    Parameters
    ----------
    phi, lambda_h, lambda_g, l1, bounds, n_neighbors, gamma, neighbors, fit_intercept, pos_label
        As in `CosLapLRProblem`, but the intercept is fitted by default. `bounds` apply to
        the coefficients of the positive class, those of `solution_.coef`.
    solver : str, cvxpy solver instance or callable
        Anything that `CosLapLRProblem.solve` takes. "newton" is the fastest.
    solver_options : dict, optional
        The solver's options.

    Attributes
    ----------
    coef_ : ndarray of shape (1, d)
    intercept_ : ndarray of shape (1,)
        Both for `classes_[1]`, as in scikit-learn's linear models.
    solution_ : Solution
        The objective, the gap and the status. Its `coef` is for the positive class.
    phi_, lambda_g_ : float
        The settings as numbers.
    pos_label_ : label
        The positive class.
    classes_ : ndarray of shape (2,)
    """

    def __init__(
        self,
        *,
        phi: float | str = "balanced",
        lambda_h: float = 2**-9,
        lambda_g: float | str = "scale",
        l1: float = 0.0,
        bounds: Any = None,
        n_neighbors: int = 5,
        gamma: float = 0.5,
        neighbors: Any = None,
        fit_intercept: bool = True,
        pos_label: Any = None,
        solver: Any = "CLARABEL",
        solver_options: dict[str, Any] | None = None,
    ) -> None:
        self.phi = phi
        self.lambda_h = lambda_h
        self.lambda_g = lambda_g
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.neighbors = neighbors
        self.l1 = l1
        self.bounds = bounds
        self.fit_intercept = fit_intercept
        self.pos_label = pos_label
        self.solver = solver
        self.solver_options = solver_options

    def _restore(self, state: dict[str, Any]) -> None:
        if "coef_" in state and "pos_label_" not in state:  # as release 0.1 stored it
            given = state["pos_label"]
            state["pos_label_"] = state["classes_"].tolist()[1] if given is None else given
        super()._restore(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_unlabeled: ArrayLike | None = None,
    ) -> Self:
        """Solve the problem on these rows.

        Parameters
        ----------
        X, y, sample_weight, X_unlabeled
            As in `CosLapLRProblem`. The unlabeled rows join the graph only.

        Returns
        -------
        self
        """
        check_matrix(X)
        check_aligned(y=y, sample_weight=sample_weight if not hasattr(X, "iloc") else None)
        positive, labels = self._read_labels(X, y, self.pos_label)
        settings = self.get_params(deep=False) | {"pos_label": True}
        solver, options = settings.pop("solver"), settings.pop("solver_options") or {}
        problem = CosLapLRProblem(
            X, positive, X_unlabeled=X_unlabeled, sample_weight=sample_weight, **settings
        )
        solution = problem.solve(solver, **options)
        if solution.status != "optimal":
            warnings.warn(
                f"{solution.solver} ended with the status {solution.status!r}, at most "
                f"{solution.gap:.1e} above the optimum. Scale the features, raise the solver's "
                'limits in solver_options, or use solver="newton".',
                ConvergenceWarning,
                stacklevel=2,
            )
        validate_data(self, X, skip_check_array=True)
        sign = 1 if labels.positive == self.classes_[1] else -1
        self.coef_ = sign * solution.coef[None, :]
        self.intercept_ = np.array([sign * solution.intercept])
        self.solution_, self.phi_, self.lambda_g_ = solution, problem.phi, problem.lambda_g
        self.n_features_in_, self.pos_label_ = problem.n_features, labels.positive
        return self

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """βᵀx + b, positive for `classes_[1]`."""
        check_is_fitted(self, "coef_")
        rows = check_matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return rows @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """A column per class. Unless φ is 0.5 these lean, by design, to the dearer class."""
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores]))
