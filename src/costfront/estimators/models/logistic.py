"""What CosLapLR and KernelCosLapLR share: the solve, the probabilities and the risk."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from costfront.common.checks import check_flag
from costfront.common.conditions import CostfrontWarning, warn
from costfront.common.tables import as_pandas, check_aligned
from costfront.common.types import Features, FloatArray, Label, Matrix
from costfront.coslap.inputs.features import check_matrix
from costfront.coslap.inputs.settings import Phi, as_repeats, is_word
from costfront.coslap.inputs.training import Training, check_rows, check_weights
from costfront.coslap.matrices import laid_out, stack_rows
from costfront.coslap.problem import CosLapLRProblem
from costfront.coslap.solution import Solution
from costfront.coslap.solvers.held_out import held_out_scores
from costfront.coslap.solvers.solve import SolverWithOptions
from costfront.decisions.spellings import with_fitted_names
from costfront.estimators.base import BinaryClassifier
from costfront.estimators.models.calibration import (
    Calibration,
    class_weight_offset,
    fit_calibration,
    rate_matching_offset,
)
from costfront.estimators.targets import of_labeled, read_target

# With many features the last digits of a fit take most of its time. This tolerance is a tenth of
# what "optimal" allows. With few, Newton's method doubles its digits at each cheap step.
_TOL = 1e-7
_FEW_FEATURES = 50


class UnprovenFitWarning(CostfrontWarning, ConvergenceWarning):
    """A fit was not proven optimal."""


class Posed(NamedTuple):
    """The problem to solve, and the score of its solution at which to divide the classes."""

    problem: CosLapLRProblem
    cut: Callable[[Solution], float] = lambda solution: 0.0


class LogisticClassifier(BinaryClassifier):
    """Fits by solving a `CosLapLRProblem`. A subclass says which, and how it scores rows."""

    phi: Phi
    lambda_g: float | str
    calibrate: bool
    pos_label: Label
    solver: SolverWithOptions
    solver_options: Mapping[str, object] | None

    def _pose(self, training: Training) -> Posed:
        raise NotImplementedError

    def _scores(self, rows: Matrix) -> FloatArray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_unlabeled: Features | None = None,
    ) -> Self:
        """Solve the problem on these rows, and warn unless the answer is proven optimal.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n, d)
            The rows, scaled.
        y : array-like of shape (n,)
            Any two labels. A row whose label is NaN or None joins the graph, and takes no part in
            the loss.
        sample_weight : array-like of shape (n,), optional
            Each row's weight in the loss. The graph ignores it.
        X_unlabeled : array-like or sparse matrix of shape (u, d), optional
            More rows without a label, scaled like X. A `Pipeline` does not scale these.

        Returns
        -------
        self
        """
        check_flag("calibrate", self.calibrate)
        X = as_pandas(X)
        training = self._read_rows(X, y, sample_weight, X_unlabeled)
        problem, find_cut = self._pose(training)
        options = dict(self.solver_options or {})
        if is_word(self.solver, "newton") and problem.n_features > _FEW_FEATURES:
            options.setdefault("tol", _TOL)
        solution = problem.solve(self.solver, **options)
        if solution.status != "optimal":
            warn(
                f"{solution.solver} ended with the status {solution.status!r}, at most "
                f"{solution.gap:.1e} above the optimum. Scale the features, raise the solver's "
                "limits in solver_options, or use another solver.",
                UnprovenFitWarning,
            )

        if type(X) is np.ndarray:  # scikit-learn's search for names would be a tenth of a small fit
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = training.X.shape[1]
        self.pos_label_ = training.pos_label
        sign = self._sign()
        self.coef_ = sign * solution.coef[None, :]
        cut = find_cut(solution)
        self.intercept_ = np.array([sign * (solution.intercept - cut)])
        self.solution_ = solution
        self.phi_ = problem.phi
        self.lambda_h_ = problem.lambda_h
        self.lambda_g_ = problem.lambda_g
        slope, offset = self._calibration(problem, solution)
        self.risk_slope_ = slope
        self.risk_offset_ = offset + slope * cut
        return self

    def _calibration(self, problem: CosLapLRProblem, solution: Solution) -> Calibration:
        """What turns the solution's scores into the log-odds of a positive."""
        if not self.calibrate and problem.fit_intercept:
            return Calibration(1.0, class_weight_offset(problem.phi))
        positive = problem.y > 0
        repeats = as_repeats(problem.sample_weight, len(positive))
        f = problem.program.f
        point = f.point(f.rows.centred(problem.program.vector(solution)))
        if self.calibrate:
            return fit_calibration(held_out_scores(f, point.w, repeats), positive, repeats)
        return Calibration(
            1.0, rate_matching_offset(problem.y * point.fit.margin, positive, repeats)
        )

    def decision_function(self, X: Features) -> FloatArray:
        """The model's log-odds of `classes_[1]`. `predict` gives that class where they exceed 0.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (m, d)

        Returns
        -------
        ndarray of shape (m,)
        """
        check_is_fitted(self, "coef_")
        X = with_fitted_names(as_pandas(X), self)
        rows = check_matrix(X, min_rows=0)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._scores(rows)

    def predict_proba(self, X: Features) -> FloatArray:
        """Each class's probability, leaning to the class that φ makes dearer to miss.

        The lean makes ½ the cheapest threshold. For how likely a positive is, use `predict_risk`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (m, d)

        Returns
        -------
        ndarray of shape (m, 2)
            A column for each of `classes_`.
        """
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores]))

    def predict_risk(self, X: Features) -> FloatArray:
        """The probability of the positive class, `pos_label_`: the one to multiply by a cost.

        `predict_proba` leans towards the class that φ favours, and any fit is too sure of its own
        rows. So the log-odds get a slope and an offset, which are fitted to each training row's
        score by a model that did not see its label. The order of the rows never changes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (m, d)

        Returns
        -------
        ndarray of shape (m,)

        Examples
        --------
        >>> import costfront as cf
        >>> X, y = [[0.0]] * 100, [1] * 10 + [0] * 90
        >>> model = cf.CosLapLR().fit(X, y)
        >>> model.predict_proba([[0.0]]).round(2).tolist()
        [[0.5, 0.5]]
        >>> model.predict_risk([[0.0]]).round(2).tolist()
        [0.1]
        """
        scores = self.decision_function(X)
        return expit(self.risk_slope_ * self._sign() * scores + self.risk_offset_)

    def _read_rows(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        X_unlabeled: Features | None,
    ) -> Training:
        """Set `classes_`, and part the rows that have a label from those that have none."""
        rows, unlabeled, names = check_rows(X, X_unlabeled, has_graph=self.lambda_g != 0)
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        target, labeled = read_target(y, rows.shape[0], self)
        if not labeled.all():
            unlabeled = stack_rows(rows[~labeled], unlabeled)
            rows = rows[labeled]
        positive, labels = self.read_labels(target, self.pos_label)
        weights = check_weights(of_labeled(sample_weight, labeled, "sample_weight"), positive)
        if weights is not None and not weights.all():  # Rows of weight 0 make no class rare.
            _, labels = self.read_labels(target[weights > 0], self.pos_label)
            positive = target == labels.positive
        self.check_not_recoded(target if weights is None else target[weights > 0], self.pos_label)
        return Training(laid_out(rows), positive, labels.positive, weights, unlabeled, names)

    def one_sided_settings(self) -> list[str]:
        is_even = is_word(self.phi, "balanced") or self.phi == 0.5
        return [] if is_even else ["phi"]

    def restore_state(self, state: dict[str, Any]) -> None:
        if "coef_" in state:
            state.setdefault("lambda_h_", state["lambda_h"])
            state.setdefault("risk_slope_", 1.0)
            state.setdefault("risk_offset_", class_weight_offset(state["phi_"]))
        super().restore_state(state)

    def _sign(self) -> int:
        """Turns a score for `classes_[1]` into one for the positive class, and back."""
        return 1 if self.pos_label_ == self.classes_[1] else -1
