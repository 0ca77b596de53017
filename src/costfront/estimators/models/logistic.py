"""What CosLapLR and KernelCosLapLR share: the solve, the probabilities and the risk."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from costfront.common.checks import listing
from costfront.common.conditions import CostfrontWarning, warn
from costfront.common.tables import as_pandas, check_aligned
from costfront.common.types import FloatArray, Matrix
from costfront.coslap.graph.lazy_graph import stack_nodes
from costfront.coslap.inputs.features import check_matrix
from costfront.coslap.inputs.training import Training, check_rows, check_weights
from costfront.coslap.matrices import own_copy
from costfront.coslap.problem import CosLapLRProblem
from costfront.decisions.labels import Labels
from costfront.decisions.positive_class import rarity_overruled_order
from costfront.estimators.base import BinaryClassifier
from costfront.estimators.targets import of_labeled, read_target

# Extreme weights can round the share of positives to 0 or 1, whose log-odds are infinite.
_MIN_RATE = 1e-300
_MAX_RATE = 1 - 1e-15


class UnprovenFitWarning(CostfrontWarning, ConvergenceWarning):
    """A fit was not proven optimal."""


class LogisticClassifier(BinaryClassifier):
    """Fits by solving a `CosLapLRProblem`. A subclass says which, and how it scores rows."""

    phi: Any
    lambda_g: Any
    pos_label: Any
    solver: Any
    solver_options: dict[str, Any] | None

    def _problem(self, training: Training) -> CosLapLRProblem:
        raise NotImplementedError

    def _scores(self, rows: Matrix) -> FloatArray:
        raise NotImplementedError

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
        X = as_pandas(X)
        training = self._read_rows(X, y, sample_weight, X_unlabeled)
        problem = self._problem(training)
        options = self.solver_options or {}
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
        self.intercept_ = np.array([sign * solution.intercept])
        self.solution_ = solution
        self.phi_ = problem.phi
        self.lambda_h_ = problem.lambda_h
        self.lambda_g_ = problem.lambda_g
        if problem.fit_intercept:
            self.risk_offset_ = class_weight_offset(problem.phi)
        else:
            self.risk_offset_ = _rate_matching_offset(problem, solution.coef)
        return self

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """The model's log-odds of `classes_[1]`. `predict` gives that class where they exceed 0.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (m, d)

        Returns
        -------
        ndarray of shape (m,)
        """
        check_is_fitted(self, "coef_")
        X = as_pandas(X)
        rows = check_matrix(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return self._scores(rows)

    def predict_proba(self, X: ArrayLike) -> FloatArray:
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

    def predict_risk(self, X: ArrayLike) -> FloatArray:
        """The probability of the positive class, `pos_label_`, without the lean that φ gives.

        Weighting the classes by φ and 1 - φ adds log(φ / (1 - φ)) to the log-odds, and this takes
        it off again. A model without an intercept cannot absorb that shift. Its log-odds are
        moved until the mean risk of the training rows is their share of positives, with
        `sample_weight` counted in both. Neither correction changes the order of the rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (m, d)

        Returns
        -------
        ndarray of shape (m,)

        Examples
        --------
        >>> import costfront as cf
        >>> X, y = [[0.0]] * 10, [1] + [0] * 9
        >>> model = cf.CosLapLR().fit(X, y)
        >>> model.predict_proba([[0.0]]).round(2).tolist()
        [[0.5, 0.5]]
        >>> model.predict_risk([[0.0]]).round(2).tolist()
        [0.1]
        """
        scores = self.decision_function(X)
        return expit(self._sign() * scores + self.risk_offset_)

    def _read_rows(self, X: Any, y: Any, sample_weight: Any, X_unlabeled: Any) -> Training:
        """Set `classes_`, and part the rows that have a label from those that have none."""
        rows, unlabeled, names = check_rows(X, X_unlabeled, has_graph=self.lambda_g != 0)
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        target, labeled = read_target(y, rows.shape[0], self)
        if not labeled.all():
            unlabeled = stack_nodes(rows[~labeled], unlabeled)
            rows = rows[labeled]
        positive, labels = self.read_labels(target, self.pos_label)
        weights = check_weights(of_labeled(sample_weight, labeled, "sample_weight"), positive)
        if weights is not None and not weights.all():  # Rows of weight 0 make no class rare.
            _, labels = self.read_labels(target[weights > 0], self.pos_label)
            positive = target == labels.positive
        self._check_phi_has_a_class(labels)
        return Training(own_copy(rows), positive, labels.positive, weights, unlabeled, names)

    def _check_phi_has_a_class(self, labels: Labels) -> None:
        """scikit-learn's ensembles recode labels by their order, which would move φ's weight."""
        if (
            self.pos_label is None
            and isinstance(self.phi, Real)
            and rarity_overruled_order(*labels)
        ):
            common, rare = (listing([label]) for label in labels)
            raise ValueError(
                f"phi={self.phi!r} weighs the positive class. That is the rarer {rare} here, but "
                f"would be {common}, which sorts last, inside scikit-learn's ensembles. Pass "
                f'pos_label="minority", which holds in both, or pos_label={common}.'
            )

    def restore_state(self, state: dict[str, Any]) -> None:
        if "coef_" in state:
            state.setdefault("lambda_h_", state["lambda_h"])
        super().restore_state(state)

    def _sign(self) -> int:
        """Turns a score for `classes_[1]` into one for the positive class, and back."""
        return 1 if self.pos_label_ == self.classes_[1] else -1


def class_weight_offset(phi: float) -> float:
    """What undoes the class weights φ and 1 - φ in the log-odds."""
    return math.log1p(-phi) - math.log(phi)


def _rate_matching_offset(problem: CosLapLRProblem, coef: FloatArray) -> float:
    """The shift of the log-odds at which the mean risk is the share of positives."""
    scores = problem.X @ coef
    weights = problem.sample_weight
    rate = np.clip(np.average(problem.y > 0, weights=weights), _MIN_RATE, _MAX_RATE)

    def excess(offset: float) -> float:
        return float(np.average(expit(scores + offset), weights=weights) - rate)

    reach = 2 * np.abs(scores).max() + 1  # takes every row's risk to one side of the rate
    return float(brentq(excess, logit(rate) - reach, logit(rate) + reach, maxiter=1000))
