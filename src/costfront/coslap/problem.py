"""The CosLapLR problem."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from time import perf_counter
from typing import Any, Self

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from costfront._checks import check_choice, check_flag, check_number, read_only
from costfront._stored import Stored
from costfront._tables import check_aligned
from costfront._typing import FloatArray, Matrix
from costfront.coslap.formulation import formulate
from costfront.coslap.graph.lazy_graph import Graph
from costfront.coslap.inputs import (
    check_batch,
    check_matrix,
    check_setting,
    check_unlabeled,
    column_names,
)
from costfront.coslap.matrices import own_copy
from costfront.coslap.objective.certificate import duality_gap, lower_bound, rounding
from costfront.coslap.objective.function import Meter, Objective, Point
from costfront.coslap.objective.lipschitz import lipschitz_constant
from costfront.coslap.objective.loss import Loss, slope
from costfront.coslap.objective.penalty import Quadratic
from costfront.coslap.objective.rows import Rows
from costfront.coslap.settings import (
    Bounds,
    check_bounds,
    check_penalties,
    check_weights,
    resolve_phi,
    separable_term,
)
from costfront.coslap.solution import Solution, proves_optimal
from costfront.coslap.solvers.newton.iteration import newton
from costfront.coslap.solvers.newton.smooth_steps import MAX_FACTORED
from costfront.coslap.solvers.proposal import Task
from costfront.coslap.solvers.registry import check_able, find_solver
from costfront.decisions.labels import encode_labels

_SETTINGS = ("phi", "lambda_h", "lambda_g", "l1", "bounds")
_TIGHT = 1e-12
_NEAR_BOUND = 1e-6  # relative: what a solver's own tolerance for feasibility can leave


class CosLapLRProblem(Stored):
    """Minimise (1/n) Σ cᵢ log(1 + exp(-yᵢ(βᵀxᵢ + b))) + λ_H βᵀβ + λ_G βᵀXᵀLXβ + l1 ‖β‖₁.

    This is CosLapLR's optimization problem, for running and judging solvers: the paper's eq. 14,
    with an optional L1 term and bounds on β. The labels yᵢ are ±1 and cᵢ is a row's cost. In the
    graph term, X stacks the labeled and the unlabeled rows, and L is their graph's Laplacian.

    The problem is immutable. Its vector of variables is β, then b where there is one. `objective`,
    `gradient`, `hessian` and `gap` take that vector, or β and b apart.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        The labeled rows. Scale them first: the graph and the penalties depend on units.
    y : array-like of shape (n,)
        Any two labels.
    X_unlabeled : array-like or sparse matrix of shape (u, d), optional
        Rows that join the graph only. A DataFrame's columns are matched to X's by name.
    sample_weight : array-like of shape (n,), optional
        Multiplies cᵢ, and n becomes the sum of the weights. In the graph every row is one node,
        whatever its weight, so a weight of 0 makes a row unlabeled.
    phi : float or "balanced"
        cᵢ is φ on positives and 1 - φ on negatives. "balanced" is the share of negatives.
    lambda_h : float
        λ_H > 0, the weight of the ridge term. It may be 0 where l1 > 0.
    lambda_g : float or "scale"
        λ_G ≥ 0, the weight of the graph term. With 0 no graph is built. "scale" makes that term's
        matrix as large in trace as the ridge term's; it is 0 where rounding loses every edge.
    l1 : float
        The weight of the L1 term.
    bounds : tuple, optional
        (lower, upper) for β. Each is a number, an array of shape (d,) or None.
    n_neighbors, gamma, neighbors
        The graph's k, γ and search, as in `knn_laplacian`.
    fit_intercept : bool
        Whether there is an intercept b. It is never penalised or bounded.
    pos_label : optional
        The positive class, or "minority" for the rarer one; by default the greater label.
    laplacian : sparse or dense matrix of shape (n + u, n + u), optional
        Your own L over the labeled rows and then the unlabeled ones.

    Attributes
    ----------
    X, y, sample_weight
        Read-only copies of the labeled rows, of their labels as +1 and -1, and of their weights.
    phi, lambda_h, lambda_g, l1 : float
        The settings as numbers.
    bounds : tuple of two arrays, or None
        The lower and the upper bounds of β.
    fit_intercept : bool
        As given.
    pos_label : label
        The positive class.
    n_features, n_variables : int
        d, and d plus one for an intercept.
    feature_names : tuple or None
        The columns of X, where it is a DataFrame.

    Examples
    --------
    >>> import costfront as cf
    >>> X, y = [[-2], [-1], [1], [2]], [0, 0, 1, 1]
    >>> problem = cf.CosLapLRProblem(X, y, X_unlabeled=[[-3], [3]], n_neighbors=2, lambda_h=0.1)
    >>> solution = problem.solve("newton")
    >>> solution.status, solution.coef.round(2).tolist(), solution.gap < 1e-9
    ('optimal', [0.54], True)
    """

    X: Matrix
    y: FloatArray
    sample_weight: FloatArray | None
    phi: float
    lambda_h: float
    lambda_g: float
    l1: float
    bounds: Bounds | None
    fit_intercept: bool
    pos_label: Any
    n_features: int
    n_variables: int
    feature_names: tuple[Any, ...] | None
    _f: Objective
    _graph: Graph

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        X_unlabeled: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        phi: float | str = "balanced",
        lambda_h: float = 2**-9,
        lambda_g: float | str = "scale",
        l1: float = 0.0,
        bounds: Any = None,
        n_neighbors: int = 5,
        gamma: float = 0.5,
        neighbors: Any = None,
        fit_intercept: bool = False,
        pos_label: Any = None,
        laplacian: Any = None,
    ) -> None:
        k, gamma = check_setting("n_neighbors", n_neighbors), check_setting("gamma", gamma)
        fit_intercept = check_flag("fit_intercept", fit_intercept)
        rows, names = own_copy(check_matrix(X)), column_names(X)
        n, d = rows.shape
        unlabeled = check_unlabeled(X_unlabeled, d, names, check_matrix)
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        positive, labels = encode_labels(y, n, pos_label)
        vars(self).update(
            X=rows,
            y=read_only(2.0 * positive - 1),
            sample_weight=check_weights(sample_weight, positive),
            fit_intercept=fit_intercept,
            pos_label=labels.positive,
            n_features=d,
            n_variables=d + fit_intercept,
            feature_names=names,
            _graph=Graph.plan(
                rows, unlabeled, laplacian, n_neighbors=k, gamma=gamma, neighbors=neighbors
            ),
        )
        self._pose(Rows.build(rows, fit_intercept), phi, lambda_h, lambda_g, l1, bounds)

    def _pose(
        self, rows: Rows, phi: Any, lambda_h: Any, lambda_g: Any, l1: Any, bounds: Any
    ) -> None:
        lambda_h, lambda_g, l1 = check_penalties(lambda_h, lambda_g, l1)
        bounds = check_bounds(bounds, self.n_features, self.feature_names)
        phi = resolve_phi(phi, self.y > 0, self.sample_weight)
        if isinstance(lambda_g, str):
            lambda_g = self._graph.scale() * lambda_h if lambda_h else 0.0
        weights = np.where(self.y > 0, phi / rows.n, (1 - phi) / rows.n)
        if self.sample_weight is not None:
            weights *= self.sample_weight / self.sample_weight.mean()
        f = Objective(
            Loss(rows, self.y, weights),
            Quadratic(lambda_h, lambda_g, self._graph.build() if lambda_g else None),
            separable_term(l1, bounds, self.n_features, self.n_variables),
        )
        vars(self).update(phi=phi, lambda_h=lambda_h, lambda_g=lambda_g, l1=l1, bounds=bounds, _f=f)

    def _state(self) -> dict[str, Any]:
        state = super()._state() | {"graph": self._graph.arrays()}
        return {name: value for name, value in state.items() if name != "lipschitz"}

    def _restore(self, state: dict[str, Any]) -> None:
        if "graph_matrix" in state:  # as release 0.1 stored it
            matrix = state.pop("graph_matrix")
            state |= {"l1": 0.0, "bounds": None, "sample_weight": None}
            state["graph"] = {"term": None if matrix is None else {"matrix": matrix}}
        rows = own_copy(state["X"])
        graph = Graph.from_arrays(rows, **state.pop("graph"))
        locked = {name: read_only(v) for name, v in state.items() if isinstance(v, np.ndarray)}
        vars(self).update(state | locked, X=rows, _graph=graph)
        self._pose(Rows.build(rows, self.fit_intercept), *(state[name] for name in _SETTINGS))

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(
            f"A CosLapLRProblem is immutable. Use replace, or build a new one, to change {name}."
        )

    def __repr__(self) -> str:
        kind = " sparse" if sparse.issparse(self.X) else ""
        extras = f", l1={self.l1:.4g}" if self.l1 else ""
        extras += "" if self.bounds is None else ", bounded"
        return (
            f"CosLapLRProblem({len(self.y)} x {self.n_features}{kind}, phi={self.phi:.4g}, "
            f"lambda_h={self.lambda_h:.4g}, lambda_g={self.lambda_g:.4g}{extras}, "
            f"fit_intercept={self.fit_intercept})"
        )

    @property
    def graph_matrix(self) -> Any:
        """XᵀLX over all rows, or None where no graph was needed.

        It is an array up to 10,000 features, and past that a scipy `LinearOperator`.
        """
        term, d = self._graph.term, self.n_features
        if term is None:
            return None
        if d <= MAX_FACTORED:
            return term.matrix
        return LinearOperator((d, d), term.dot, term.dot, dtype=np.float64)

    @cached_property
    def lipschitz(self) -> float:
        """An upper bound on the gradient's Lipschitz constant, within about 0.1% of it."""
        return lipschitz_constant(self._f, self.X)

    def replace(self, **changes: Any) -> Self:
        """A problem with other settings that shares these rows and this graph.

        Parameters
        ----------
        **changes
            Any of `phi`, `lambda_h`, `lambda_g`, `l1` and `bounds`. The others keep their numbers,
            also where those came from "balanced" or "scale".

        Returns
        -------
        CosLapLRProblem

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> sparser = problem.replace(l1=0.3)
        >>> problem.l1, sparser.l1, sparser.solve("newton").coef.tolist()
        (0.0, 0.3, [0.0])
        """
        for name in changes:
            check_choice("setting to replace", name, _SETTINGS)
        twin = object.__new__(type(self))
        vars(twin).update({k: v for k, v in vars(self).items() if k not in ("lipschitz", "_floor")})
        twin._pose(self._f.rows, **{name: getattr(self, name) for name in _SETTINGS} | changes)
        twin._f.meter = self._f.meter
        return twin

    def objective(self, coef: ArrayLike, intercept: float = 0.0) -> float:
        """The whole objective, with its L1 term.

        Parameters
        ----------
        coef : array-like
            The vector of variables, or β alone.
        intercept : float
            b, where `coef` is β alone.

        Returns
        -------
        float
            `inf` outside the bounds.

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> round(problem.objective([0]), 4)  # half of log 2
        0.3466
        """
        x = self._vector(coef, intercept)
        return self._f.at(self._f.rows.centred(x)).value if self._within(x) else np.inf

    def gradient(self, coef: ArrayLike, intercept: float = 0.0, *, rows: Any = None) -> FloatArray:
        """The gradient of the smooth part: everything but the L1 term and the bounds.

        Parameters
        ----------
        coef, intercept
            As in `objective`.
        rows : array of int or bool, or slice, optional
            A mini-batch. The loss is averaged over these rows, and the penalties count in full. So
            the mean over equal batches that partition the rows is the gradient.

        Returns
        -------
        ndarray of shape (n_variables,)

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> problem.gradient([0]).tolist(), problem.gradient([0], rows=[1]).tolist()
        ([-0.25], [-0.25])
        """
        f = self._f
        if rows is None:
            return f.rows.uncentred_derivative(f.gradient(self._point(coef, intercept)))
        w, batch = f.rows.centred(self._vector(coef, intercept)), check_batch(rows, f.rows.n)
        f.meter.read(len(batch))
        loss = f.loss.take(batch, f.rows.n / len(batch))
        gradient = -loss.descent(slope(loss.signs * loss.rows.scores(w)))
        gradient[: f.rows.d] += f.quadratic.dot(w[: f.rows.d])
        return f.rows.uncentred_derivative(gradient)

    def hessian(self, coef: ArrayLike, intercept: float = 0.0) -> FloatArray:
        """The Hessian of the smooth part, for up to 10,000 features.

        Parameters
        ----------
        coef, intercept
            As in `objective`.

        Returns
        -------
        ndarray of shape (n_variables, n_variables)

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> problem.hessian([0]).round(3).tolist()
        [[0.325]]
        """
        if self.n_features > MAX_FACTORED:
            raise ValueError(
                f"The Hessian of {self.n_features:,} features would take "
                f"{8e-9 * self.n_features**2:,.1f} GB, and the limit is {MAX_FACTORED:,} features. "
                "Use hvp(x, v)."
            )
        chain = self._f.rows.uncentred_derivative
        hessian = chain(chain(self._f.hessian(self._point(coef, intercept)).matrix()).T)
        return (hessian + hessian.T) / 2

    def hvp(self, x: ArrayLike, v: ArrayLike) -> FloatArray:
        """The Hessian of the smooth part times a vector, without forming the Hessian.

        Parameters
        ----------
        x, v : array-like of shape (n_variables,)
            The point, and the vector.

        Returns
        -------
        ndarray of shape (n_variables,)

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> problem.hvp([0], [2]).round(3).tolist()
        [0.65]
        """
        hessian, rows = self._f.hessian(self._point(x)), self._f.rows
        return rows.uncentred_derivative(hessian.dot(rows.centred(self._vector(v))))

    def prox(self, x: ArrayLike, step: float) -> FloatArray:
        """The proximal map of the L1 term and the bounds: shrink β by step × l1, then clip it.

        Parameters
        ----------
        x : array-like of shape (n_variables,)
            The point. Its intercept is left as it is.
        step : float
            The length of the gradient step that led to it. With 0 the point is only clipped.

        Returns
        -------
        ndarray of shape (n_variables,)

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0, l1=0.5)
        >>> problem.prox([3], step=2).tolist()
        [2.0]
        """
        point, step = self._vector(x), check_number("step", step, 0)
        return point if self._f.separable is None else self._f.separable.prox(point, step)

    def gap(self, coef: ArrayLike, intercept: float = 0.0) -> float:
        """A proven upper bound on the objective minus the optimum, by Fenchel duality.

        The bound is tight, far from the optimum too: the first call at such a point spends
        one Newton solve on a good dual point, and later calls reuse it.

        Parameters
        ----------
        coef, intercept
            As in `objective`.

        Returns
        -------
        float
            `inf` outside the bounds.

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> excess = problem.objective([0]) - problem.solve("newton").objective
        >>> round(problem.gap([0]), 4), round(excess, 4)
        (0.0971, 0.0971)
        """
        return self._score(self._vector(coef, intercept))[1]

    def to_cvxpy(self) -> cp.Problem:
        """The same problem in cvxpy, to solve or to extend.

        Returns
        -------
        cvxpy.Problem
            A fresh one, with the L1 term and the bounds. Its variables are `var_dict["coef"]` and,
            where there is one, `var_dict["intercept"]`.

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> posed = problem.to_cvxpy()
        >>> round(float(posed.solve("CLARABEL")), 3), round(problem.solve("newton").objective, 3)
        (0.25, 0.25)
        """
        return formulate(self._f, self.X)

    def solve(self, solver: Any = "CLARABEL", **options: Any) -> Solution:
        """Run a solver and score its answer.

        Parameters
        ----------
        solver : str, cvxpy solver instance or callable
            "newton"; a cvxpy solver that takes the exponential cone; "scipy:METHOD"; or a
            function `solver(problem, **options)` that returns the vector of variables.
        **options
            The solver's own. "newton" takes `x0` (used where it beats the default start), `tol`,
            `max_iter` and `callback`. scipy's methods take `x0`, `tol`, `callback` and their own.

        Returns
        -------
        Solution
            The point with its objective, gap and status. A point that misses a bound by rounding
            is moved onto it first.

        Raises
        ------
        cvxpy.SolverError
            If the solver fails, or returns no usable point.

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> problem.solve("scipy:L-BFGS-B").status
        'optimal'
        >>> problem.solve(lambda problem: [5.0]).status  # a solver of your own, and a poor one
        'optimal_inaccurate'
        """
        entry = find_solver(solver)
        check_able(entry, self._f)
        started = perf_counter()
        proposal = entry.run(Task(self, self._f, self._vector), **options)
        solve_time = perf_counter() - started
        # A cone solver was given the bounds, and misses them by as much as its tolerance allows.
        slack = _NEAR_BOUND if entry.reads_rows else np.inf
        x = accept_answer(self, proposal.x, entry.name, slack)
        # A loose tolerance asks for a quick answer, which a second solve for the gap would undo.
        asked = options.get("tol", 0) if entry.name == "newton" else 0
        objective, gap = self._score(x, min(max(_TIGHT, 4 * asked), 1e-6))
        unproven = cp.USER_LIMIT if proposal.hit_limit else cp.OPTIMAL_INACCURATE
        return Solution(
            coef=x[: self.n_features].copy(),
            intercept=float(x[-1]) if self.fit_intercept else 0.0,
            objective=objective,
            gap=gap,
            status=cp.OPTIMAL if proves_optimal(gap, objective) else unproven,
            solver=options.get("method", entry.name) if isinstance(solver, str) else entry.name,
            n_iter=proposal.n_iter,
            solve_time=solve_time,
        )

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

    def _within(self, x: FloatArray) -> bool:
        return self._f.separable is None or bool((self._f.separable.project(x) == x).all())

    def _point(self, coef: ArrayLike, intercept: float = 0.0) -> Point:
        return self._f.point(self._f.rows.centred(self._vector(coef, intercept)))

    def _score(self, x: FloatArray, enough: float = _TIGHT) -> tuple[float, float]:
        """The objective and the gap. A gap of at most `enough` × the objective is not tightened."""
        if not self._within(x):
            return np.inf, np.inf
        point = self._point(x)
        gap = duality_gap(self._f, point)
        if not gap <= enough * point.value:
            gap = float(np.fmin(gap, max(point.value - self._floor, 0)))
        return point.value, gap + rounding(self._f, point)

    @cached_property
    def _floor(self) -> float:
        """A dual value. Newton's method only picks the dual point: any point gives a bound."""
        f = replace(self._f, meter=Meter())
        return lower_bound(f, f.point(newton(f).x))


def accept_answer(
    problem: CosLapLRProblem, proposed: Any, solver: str, slack: float = _NEAR_BOUND
) -> FloatArray:
    """A solver's answer as a vector of variables, moved onto any bound that it just misses."""
    try:
        x = problem._vector(np.reshape(np.asarray(proposed, np.float64), problem.n_variables))
    except (TypeError, ValueError) as error:
        then = ", then the intercept" if problem.fit_intercept else ""
        raise cp.SolverError(
            f"{solver} returned no usable point ({error}). It must return one vector: "
            f"{problem.n_features} coefficients{then}."
        ) from error
    inside = problem.prox(x, 0)
    return inside if (np.abs(x - inside) <= slack * (1 + np.abs(inside))).all() else x
