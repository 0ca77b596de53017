"""The CosLapLR problem."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from time import perf_counter
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.reductions.solvers.solver import Solver
from numpy.typing import ArrayLike

from costfront._checks import check_count, check_flag, check_number, listing, read_only
from costfront._stored import Stored
from costfront._tables import check_aligned
from costfront._typing import FloatArray
from costfront.coslap.formulation import formulate
from costfront.coslap.graph import given_graph_matrix, knn_edges, scaled_lambda_g
from costfront.coslap.inputs import check_features, check_setting, check_unlabeled, column_names
from costfront.coslap.objective import Objective, Point
from costfront.coslap.solution import Solution, proves_optimal
from costfront.coslap.solvers.cone import check_cone_solver, solve_cone
from costfront.coslap.solvers.newton import newton
from costfront.coslap.solvers.proposal import Proposal
from costfront.coslap.solvers.smooth import check_method, solve_smooth
from costfront.decisions.labels import encode_labels


class CosLapLRProblem(Stored):
    """Minimise (1/n) Σ cᵢ log(1 + exp(-yᵢ(βᵀxᵢ + b))) + λ_H βᵀβ + λ_G βᵀXᵀLXβ (eq. 14).

    The problem is immutable. Its vector of variables is β, then b where there is one.
    `objective`, `gradient`, `hessian` and `gap` take that vector, or β and b apart.

    Parameters
    ----------
    X : array-like of shape (n, d)
        The labeled rows. Scale them first: the graph and the ridge term depend on units.
    y : array-like of shape (n,)
        Any two labels.
    X_unlabeled : array-like of shape (u, d), optional
        Rows that join the graph only. A DataFrame's columns are matched to X's by name.
    phi : float or "balanced"
        cᵢ is φ on positives and 1 - φ on negatives. "balanced" is the share of negatives.
    lambda_h : float
        λ_H > 0.
    lambda_g : float or "scale"
        λ_G ≥ 0. "scale" gives the graph term the trace of the ridge term, or 0 where the
        graph's weights are all lost in rounding.
    n_neighbors, gamma : int, float
        The graph's k and γ, as in `knn_laplacian`.
    fit_intercept : bool
        Whether there is an intercept b. It is never penalised.
    pos_label : optional
        The positive class, or "minority" for the rarer one; by default the greater label.
    laplacian : sparse or dense matrix of shape (n + u, n + u), optional
        Your own L over the labeled rows and then the unlabeled ones.

    Attributes
    ----------
    X, y : ndarray
        Read-only copies of the labeled rows and of their labels as +1 and -1.
    phi, lambda_h, lambda_g : float
        The settings as numbers.
    graph_matrix : ndarray of shape (d, d) or None
        XᵀLX over all rows. None with `lambda_g=0`, for which no graph is built.
    n_features, n_variables : int
        d, and d plus one for an intercept.
    feature_names : tuple or None
        The columns of X, where it is a DataFrame.
    """

    X: FloatArray
    y: FloatArray
    phi: float
    lambda_h: float
    lambda_g: float
    graph_matrix: FloatArray | None
    fit_intercept: bool
    pos_label: Any
    n_features: int
    n_variables: int
    feature_names: tuple[Any, ...] | None
    _f: Objective

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        X_unlabeled: ArrayLike | None = None,
        phi: float | str = "balanced",
        lambda_h: float = 2**-9,
        lambda_g: float | str = "scale",
        n_neighbors: int = 5,
        gamma: float = 0.5,
        fit_intercept: bool = False,
        pos_label: Any = None,
        laplacian: Any = None,
    ) -> None:
        lambda_h = check_setting("lambda_h", lambda_h)
        k, gamma = check_setting("n_neighbors", n_neighbors), check_setting("gamma", gamma)
        fit_intercept = check_flag("fit_intercept", fit_intercept)
        scale = isinstance(lambda_g, str) and lambda_g == "scale"
        strength = 0.0 if scale else check_setting("lambda_g", lambda_g, 'Or use "scale".')
        rows, names = np.array(check_features(X), order="C"), column_names(X)
        unlabeled = check_unlabeled(X_unlabeled, rows.shape[1], names)
        check_aligned(X=X, y=y)
        positive, labels = encode_labels(y, len(rows), pos_label)
        balanced = isinstance(phi, str) and phi == "balanced"
        weight = float(np.mean(~positive)) if balanced else check_setting("phi", phi)

        matrix, unweighted_trace = None, 0.0
        nodes = np.vstack([rows, unlabeled]) if len(unlabeled) else rows
        if laplacian is not None:
            matrix = given_graph_matrix(nodes, laplacian)
        elif scale or strength > 0:
            edges = knn_edges(nodes, k)
            matrix = edges.graph_matrix(nodes, k, gamma)
            unweighted_trace = float(edges.distance @ edges.distance)
        if scale and matrix is not None:
            strength = scaled_lambda_g(lambda_h, matrix, unweighted_trace)

        self._restore(
            {
                "X": rows,
                "y": np.where(positive, 1.0, -1.0),
                "phi": weight,
                "lambda_h": lambda_h,
                "lambda_g": strength,
                "graph_matrix": matrix,
                "fit_intercept": fit_intercept,
                "pos_label": labels.positive,
                "n_features": rows.shape[1],
                "n_variables": rows.shape[1] + fit_intercept,
                "feature_names": names,
            }
        )

    def _restore(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value
        vars(self)["_f"] = Objective.build(
            self.X, self.y > 0, self.phi, self.lambda_h, self._graph_term(), self.fit_intercept
        )

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A CosLapLRProblem is immutable. Build a new one to change {name}.")

    def __repr__(self) -> str:
        return (
            f"CosLapLRProblem({len(self.X)} x {self.n_features}, phi={self.phi:.4g}, "
            f"lambda_h={self.lambda_h:.4g}, lambda_g={self.lambda_g:.4g}, "
            f"fit_intercept={self.fit_intercept})"
        )

    def objective(self, coef: ArrayLike, intercept: float = 0.0) -> float:
        """The value of eq. 14."""
        return self._at(coef, intercept).value

    def gradient(self, coef: ArrayLike, intercept: float = 0.0) -> FloatArray:
        """The gradient, of shape (n_variables,)."""
        return self._f.uncentred_derivative(self._f.gradient(self._at(coef, intercept)))

    def hessian(self, coef: ArrayLike, intercept: float = 0.0) -> FloatArray:
        """The Hessian, of shape (n_variables, n_variables)."""
        chain = self._f.uncentred_derivative
        hessian = chain(chain(self._f.hessian(self._at(coef, intercept))).T)
        return (hessian + hessian.T) / 2

    def gap(self, coef: ArrayLike, intercept: float = 0.0) -> float:
        """A proven upper bound on the objective minus the optimum, by Fenchel duality.

        The bound is tight, far from the optimum too: the first call at such a point spends
        one Newton solve on a good dual point, and later calls reuse it.
        """
        return self._gap(self._at(coef, intercept))

    def to_cvxpy(self) -> cp.Problem:
        """A fresh cvxpy problem whose value is eq. 14.

        Its variables are `var_dict["coef"]` and, where there is one, `var_dict["intercept"]`.
        """
        weights = np.where(self.y > 0, self.phi, 1 - self.phi) / len(self.y)
        return formulate(
            self.X, self.y, weights, self.lambda_h, self._graph_term(), self.fit_intercept
        )

    def solve(self, solver: Any = "CLARABEL", **options: Any) -> Solution:
        """Run a solver and score its answer.

        Parameters
        ----------
        solver : str, cvxpy solver instance or callable
            "newton"; a cvxpy solver that takes the exponential cone; "scipy:METHOD"; or a
            function `solver(problem, **options)` that returns the vector of variables.
        **options
            The solver's own. "newton" takes `x0` (used where it beats the default start),
            `tol` and `max_iter`. scipy's methods take `x0`, `tol`, `callback` and their options.

        Raises
        ------
        cvxpy.SolverError
            If the solver fails, or returns no usable point.
        """
        name, run = self._dispatch(solver)
        started = perf_counter()
        proposal = run(**options)
        solve_time = perf_counter() - started
        try:
            x = self._vector(np.reshape(np.asarray(proposal.x, np.float64), self.n_variables))
        except (TypeError, ValueError) as error:
            then = ", then the intercept" if self.fit_intercept else ""
            raise cp.SolverError(
                f"{name} returned no usable point ({error}). It must return one vector: "
                f"{self.n_features} coefficients{then}."
            ) from error
        point = self._f.at(self._f.centred(x))
        gap = self._gap(point)
        unproven = cp.USER_LIMIT if proposal.hit_limit else cp.OPTIMAL_INACCURATE
        return Solution(
            coef=x[: self.n_features].copy(),
            intercept=float(x[-1]) if self.fit_intercept else 0.0,
            objective=point.value,
            gap=gap,
            status=cp.OPTIMAL if proves_optimal(gap, point.value) else unproven,
            solver=options.get("method", name) if isinstance(solver, str) else name,
            n_iter=proposal.n_iter,
            solve_time=solve_time,
        )

    def _dispatch(self, solver: Any) -> tuple[str, Callable[..., Proposal]]:
        if isinstance(solver, str) and solver.lower() == "newton":
            return "newton", self._newton
        if isinstance(solver, str) and solver.lower().startswith("scipy:"):
            method = check_method(solver.partition(":")[2])
            return f"scipy:{method}", partial(self._scipy, method)
        if isinstance(solver, str | Solver):
            cone = check_cone_solver(solver)
            return solver_name(cone), lambda **options: solve_cone(self.to_cvxpy(), cone, options)
        if callable(solver):
            return solver_name(solver), lambda **options: Proposal(solver(self, **options))
        raise TypeError(f"solver must be a name, a cvxpy solver or a function, got {solver!r}.")

    def _newton(
        self,
        *,
        x0: ArrayLike | None = None,
        tol: float = 1e-13,
        max_iter: int = 500,
        **unknown: Any,
    ) -> Proposal:
        if unknown:
            raise TypeError(
                f"newton has no option {listing(unknown)}. It takes x0, tol and max_iter."
            )
        w0 = None if x0 is None else self._f.centred(self._vector(x0))
        found = newton(
            self._f, w0, check_number("tol", tol, 0), check_count("max_iter", max_iter, 0)
        )
        return found._replace(x=self._f.uncentred(found.x))

    def _scipy(self, method: str, /, *, x0: ArrayLike | None = None, **options: Any) -> Proposal:
        f = self._f

        def value_and_gradient(x: FloatArray) -> tuple[float, FloatArray]:
            point = f.at(f.centred(x))
            return point.value, f.uncentred_derivative(f.gradient(point))

        start = f.start() if x0 is None else self._vector(x0)
        return solve_smooth(value_and_gradient, self.hessian, start, method, options)

    def _graph_term(self) -> FloatArray | None:
        if self.graph_matrix is None or self.lambda_g == 0:
            return None
        return self.lambda_g * self.graph_matrix

    def _vector(self, coef: ArrayLike, intercept: float = 0.0) -> FloatArray:
        x = np.array(coef, dtype=np.float64)
        if self.fit_intercept and x.shape == (self.n_features,):
            x = np.append(x, intercept)
        elif x.shape == (self.n_variables,) and intercept != 0:
            raise ValueError(
                "The intercept is given twice: apart, and as the vector's last entry."
                if self.fit_intercept
                else "This problem has no intercept. Build it with fit_intercept=True."
            )
        if x.shape != (self.n_variables,):
            then = ", then the intercept" if self.fit_intercept else ""
            raise ValueError(f"Expected {self.n_features} coefficients{then}, got shape {x.shape}.")
        if not np.abs(x).max() < 1e100:
            raise ValueError("The variables hold NaN, or numbers beyond 1e100.")
        return x

    def _at(self, coef: ArrayLike, intercept: float) -> Point:
        return self._f.at(self._f.centred(self._vector(coef, intercept)))

    def _gap(self, point: Point) -> float:
        gap = self._f.duality_gap(point)
        if not gap <= 1e-12 * point.value:
            gap = float(np.fmin(gap, max(point.value - self._lower_bound, 0)))
        return gap + self._f.rounding(point)

    @cached_property
    def _lower_bound(self) -> float:
        """A dual value. Newton's method only picks the dual point: any point gives a bound."""
        point = self._f.at(newton(self._f).x)
        slack = self._f.duality_gap(point) + self._f.rounding(point)
        return float(np.fmax(point.value - slack, 0))


def solver_name(solver: Any) -> str:
    """A label for anything that `solve` accepts."""
    if isinstance(solver, str):
        return solver
    if isinstance(solver, Solver):
        return str(solver.name())
    function = solver.func if isinstance(solver, partial) else solver
    return getattr(function, "__name__", type(function).__name__)
