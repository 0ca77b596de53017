"""The twin support vector machine, which gives the MOBA paper its scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, Self

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr, solve_triangular
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from costfront.common.checks import check_choice, check_number, listing
from costfront.common.conditions import NoPlaneWarning, TooLargeError, warn
from costfront.common.tables import as_pandas, check_aligned
from costfront.common.types import Features, FloatArray
from costfront.coslap.graph.neighbors.distances import middle_values, squared_distances
from costfront.coslap.inputs.features import check_features
from costfront.coslap.posing.cvxpy_internals import CvxpySolver
from costfront.decisions.spellings import with_fitted_names
from costfront.estimators.base import BinaryClassifier
from costfront.estimators.targets import read_target

MAX_KERNEL_ROWS = 5000  # Each program is dense in the rows, and takes cubic time.
_BATCH_ROWS = 2048
_MIN_SQUARED_NORM = 1e-100  # Rounding can take a kernel's wᵀKw below 0.
_OUTLYING = 30  # times the median distance from the middle of the rows
_FLAT = 1e-5  # A plane whose values vary less than this over the rows has w = 0.


class TwinSVM(BinaryClassifier):
    """Two planes, each near one class and far from the other (Jayadeva et al., 2007).

    With A the rows of a class and B the others, its plane (w, b) minimises
    ½‖Aw + b‖² + C Σ max(0, 1 + Bw + b) + ½ ridge (‖w‖² + b²). A row goes to the nearer plane.
    The rows are centred first, so no shift of the columns changes the scores.

    Parameters
    ----------
    kernel : {"linear", "rbf"}
        With "rbf", a row's features are its kernel values at the training rows, at most 5,000.
    C : float
        The price of a row of the other class inside the margin. Too high a price leaves
        a rare class without a plane, and a warning says so.
    ridge : float
        Makes each plane unique.
    gamma : float or "scale"
        The kernel is exp(-γ‖x - x'‖²). "scale" is 1 over the sum of the columns' variances, without
        wild rows.
    solver : str or cvxpy solver instance
        Any cvxpy solver of quadratic programs.
    solver_options : dict, optional
        Passed to cvxpy's `solve`.

    Attributes
    ----------
    coef_ : ndarray of shape (2, d), or (2, n) with "rbf"
        w of each class's plane, in the order of `classes_`.
    intercept_ : ndarray of shape (2,)
        b of each.
    classes_ : ndarray of shape (2,)
        The sorted labels.

    Examples
    --------
    >>> import costfront as cf
    >>> X, y = [[0, 0], [0, 1], [3, 0], [3, 1]], ["left", "left", "right", "right"]
    >>> model = cf.TwinSVM().fit(X, y)
    >>> model.predict([[0.5, 0.5], [2.5, 0.5]]).tolist()
    ['left', 'right']
    """

    def __init__(
        self,
        *,
        kernel: Literal["linear", "rbf"] = "linear",
        C: float = 1.0,
        ridge: float = 0.01,
        gamma: float | Literal["scale"] = "scale",
        solver: str | CvxpySolver | None = "CLARABEL",
        solver_options: Mapping[str, object] | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.ridge = ridge
        self.gamma = gamma
        self.solver = solver
        self.solver_options = solver_options

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Find the two planes, by a quadratic program each.

        Parameters
        ----------
        X : array-like of shape (n, n_features)
            Numbers, on similar scales.
        y : array-like of shape (n,)
            Any two labels. Rows whose label is NaN or None are left out.

        Returns
        -------
        self
        """
        kernel = check_choice("kernel", self.kernel, ("linear", "rbf"))
        X = as_pandas(X)
        rows = check_features(X)
        check_aligned(X=X, y=y)
        target, labeled = read_target(y, len(rows), self)
        rows = rows[labeled]
        self.read_labels(target, "minority")  # The model is the same whichever class is positive.
        second = target == self.classes_[1]

        self.X_fit_: FloatArray | None = None
        if kernel == "rbf":
            self._fit_kernel(rows)
        C = check_number("C", self.C, 0, strict=True)
        ridge = check_number("ridge", self.ridge, 0, strict=True)

        features = self._features(rows)
        centre = self._centre(features)
        H = np.column_stack([features - centre, np.ones(len(rows))])  # Its last column is for b.
        planes = np.array([self._plane(H[own], H[~own], C, ridge) for own in (~second, second)])

        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = rows.shape[1]
        self.coef_ = planes[:, :-1]
        self.intercept_ = planes[:, -1] - self.coef_ @ centre

        # ‖w‖² is wᵀw, or wᵀKw in a kernel's space, where the features are K.
        images = self.coef_ if self.X_fit_ is None else self.coef_ @ features
        squared_norms = (images * self.coef_).sum(axis=1)
        self.norms_ = np.sqrt(np.maximum(squared_norms, _MIN_SQUARED_NORM))

        spread = np.ptp(H @ planes.T, axis=0)
        for k in np.flatnonzero(spread < _FLAT):
            # The optimum has w = 0, so a distance would be the solver's noise, magnified.
            self.coef_[k] = 0
            self.intercept_[k] = planes[k, -1]
            self.norms_[k] = 1
            warn(
                f"The class {listing(self.classes_[[k]])} got no plane (w = 0), so the scores "
                "come from the other plane alone. Lower C.",
                NoPlaneWarning,
            )
        return self

    def decision_function(self, X: Features) -> FloatArray:
        """A score for each row, positive for `classes_[1]`.

        Parameters
        ----------
        X : array-like of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            The distance to the plane of `classes_[0]`, less that to the plane of `classes_[1]`.
        """
        check_is_fitted(self, "coef_")
        X = with_fitted_names(as_pandas(X), self)
        rows = check_features(X, min_rows=0)
        validate_data(self, X, reset=False, skip_check_array=True)
        if not len(rows):
            return np.empty(0)
        batches = gen_batches(len(rows), _BATCH_ROWS)
        values = [self._features(rows[batch]) @ self.coef_.T for batch in batches]
        distance = np.abs(np.vstack(values) + self.intercept_) / self.norms_
        return distance[:, 0] - distance[:, 1]

    def _fit_kernel(self, rows: FloatArray) -> None:
        if len(rows) > MAX_KERNEL_ROWS:
            raise TooLargeError(
                f'X has {len(rows):,} rows, and the limit of kernel="rbf" is '
                f'{MAX_KERNEL_ROWS:,}. Use a sample, or kernel="linear" after Nystroem.'
            )
        gamma = self.gamma
        if gamma == "scale":
            gamma = 1 / (_without_outliers(rows).var(axis=0).sum() or 1)
        self.gamma_ = check_number("gamma", gamma, 0, strict=True, hint='Or use "scale".')
        self.X_fit_ = rows.copy()

    def _centre(self, features: FloatArray) -> FloatArray:
        """Where b is measured, so that its ridge does not depend on the columns' origin."""
        if self.X_fit_ is not None:  # A kernel's values depend on no origin.
            return np.zeros(features.shape[1])
        return _without_outliers(features).mean(axis=0)

    def _features(self, rows: FloatArray) -> FloatArray:
        if self.X_fit_ is None:
            return rows
        return np.exp(-self.gamma_ * squared_distances(rows, self.X_fit_))

    def _plane(self, own: FloatArray, other: FloatArray, C: float, ridge: float) -> FloatArray:
        """(w, b) from the dual: minimise ½‖Vα‖² - Σα over 0 ≤ α ≤ C.

        V = R⁻ᵀ otherᵀ, where RᵀR = ownᵀown + ridge I. Then (w, b) = -R⁻¹Vα.
        """
        # QR gives R without forming ownᵀown, which would square the condition number.
        n_columns = own.shape[1]
        stacked = np.vstack([own, np.sqrt(ridge) * np.eye(n_columns)])
        R = qr(stacked, mode="r")[0][:n_columns]
        V = solve_triangular(R, other.T, trans="T")

        alpha = cp.Variable(len(other))
        if n_columns < len(other):  # V is then smaller than VᵀV.
            square = cp.sum_squares(V @ alpha)
        else:
            square = cp.quad_form(alpha, V.T @ V, assume_PSD=True)
        dual = cp.Problem(cp.Minimize(square / 2 - cp.sum(alpha)), [alpha >= 0, alpha <= C])
        dual.solve(solver=self.solver, **(self.solver_options or {}))
        if dual.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.USER_LIMIT):
            raise cp.SolverError(
                f"{self.solver} ended with the status {dual.status!r}, though the program has an "
                "optimum. Scale the features, or raise ridge."
            )
        return -solve_triangular(R, V @ np.asarray(alpha.value, float)).astype(float)


def _without_outliers(rows: FloatArray) -> FloatArray:
    """The rows that set the centre and the kernel's width, which one wild row must not move."""
    squared = ((rows - middle_values(rows)) ** 2).sum(axis=1)
    if not squared.any():
        return rows
    return rows[squared <= _OUTLYING**2 * np.median(squared[squared > 0])]
