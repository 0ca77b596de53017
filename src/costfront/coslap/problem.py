"""The CosLapLR problem."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from time import perf_counter
from typing import Any, Self

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from costfront._checks import check_choice, check_flag, check_number, read_only
from costfront._conditions import TooLargeError
from costfront._method import has_options
from costfront._stored import Stored
from costfront._tables import as_pandas, check_aligned
from costfront._typing import FloatArray, Matrix
from costfront.coslap.answers import dual_floor, objective_and_gap, to_solution
from costfront.coslap.formulation import formulate, formulate_with_parameters
from costfront.coslap.graph.lazy_graph import LazyGraph
from costfront.coslap.inputs import (
    check_batch,
    check_matrix,
    check_setting,
    check_variables,
    column_names,
)
from costfront.coslap.matrices import MAX_DENSE_FEATURES, own_copy
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.objective.lipschitz import lipschitz_constant
from costfront.coslap.objective.rows import Rows
from costfront.coslap.posing import pose
from costfront.coslap.settings import (
    Bounds,
    Settings,
    automatic_ridge,
    check_bounds,
    check_penalties,
    check_weights,
    is_word,
    resolve_phi,
)
from costfront.coslap.solution import Solution, vector_of
from costfront.coslap.solvers.interface import Task
from costfront.coslap.solvers.registry import check_able, find_solver
from costfront.coslap.storage import restored_attributes
from costfront.coslap.unlabeled import SameScale, check_same_scale, check_unlabeled
from costfront.decisions.labels import encode_labels


class CosLapLRProblem(Stored):
    """Minimise (1/n) Σ cᵢ log(1 + exp(-yᵢ(βᵀxᵢ + b))) + λ_H βᵀβ + λ_G βᵀXᵀLXβ + l1 ‖β‖₁.

    This is CosLapLR's optimization problem, for running and judging solvers: the paper's eq. 14,
    with an optional L1 term and bounds on β. The labels yᵢ are ±1 and cᵢ is a row's cost. In the
    graph term, X stacks the labeled and the unlabeled rows, and L is their graph's Laplacian.

    The problem is immutable. Its vector of variables is β, then b where there is one. `objective`,
    `gradient`, `hessian` and `gap` take that vector, a `Solution`, or β and b apart.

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
    lambda_h : float or "auto"
        λ_H > 0, the weight of the ridge term. It may be 0 where l1 > 0. "auto" is the mean cost
        over 2n, which is the penalty of scikit-learn's `LogisticRegression()`.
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
        The positive class, or "minority" for the rarer one. By default labels such as 0 and 1, or
        yes and no, say which it is. Of others it is one with under 45% of the rows, or the last.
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
    _graph: LazyGraph
    _on_taking_X: Callable[[], None] | None = None  # set by a study, which cannot count that work
    _deadline: float = np.inf  # set by a study, as in `Task`

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        X_unlabeled: Any = None,
        sample_weight: ArrayLike | None = None,
        phi: float | str = "balanced",
        lambda_h: float | str = 2**-9,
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
        n_neighbors = check_setting("n_neighbors", n_neighbors)
        gamma = check_setting("gamma", gamma)
        fit_intercept = check_flag("fit_intercept", fit_intercept)

        X = as_pandas(X)
        labeled = own_copy(check_matrix(X))
        n, d = labeled.shape
        names = column_names(X)
        if isinstance(X_unlabeled, SameScale):
            unlabeled = X_unlabeled.rows
        else:
            unlabeled = check_unlabeled(X_unlabeled, d, names, check_matrix)
            if lambda_g != 0:
                check_same_scale(labeled, unlabeled)
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        positive, labels = encode_labels(y, n, pos_label)
        weights = check_weights(sample_weight, positive)
        graph = LazyGraph.plan(
            labeled, unlabeled, laplacian, n_neighbors=n_neighbors, gamma=gamma, neighbors=neighbors
        )

        vars(self).update(
            X=labeled,
            y=read_only(2.0 * positive - 1),
            sample_weight=weights,
            fit_intercept=fit_intercept,
            pos_label=labels.positive,
            n_features=d,
            n_variables=d + fit_intercept,
            feature_names=names,
            _graph=graph,
        )
        self._pose(Rows.build(labeled, fit_intercept), phi, lambda_h, lambda_g, l1, bounds)

    def _pose(
        self, rows: Rows, phi: Any, lambda_h: Any, lambda_g: Any, l1: Any, bounds: Any
    ) -> None:
        """Check the settings, resolve their words to numbers, and take on their objective."""
        phi = resolve_phi(phi, self.y > 0, self.sample_weight)
        if is_word(lambda_h, "auto"):
            lambda_h = automatic_ridge(phi, self.y > 0, self.sample_weight)
        lambda_h, lambda_g, l1 = check_penalties(lambda_h, lambda_g, l1)
        bounds = check_bounds(bounds, self.n_features, self.feature_names)
        if is_word(lambda_g, "scale"):
            lambda_g = self._graph.scale() * lambda_h if lambda_h else 0.0
        settings = Settings(phi, lambda_h, lambda_g, l1, bounds)
        f = pose(rows, self.y, self.sample_weight, self._graph, settings)
        vars(self).update(settings._asdict(), _f=f)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Settings._fields}

    def _state(self) -> dict[str, Any]:
        state = super()._state()
        state.pop("lipschitz", None)  # a cache
        state.pop("_on_taking_X", None)
        state.pop("_deadline", None)
        state["graph"] = self._graph.arrays()
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update(restored_attributes(state))
        self._pose(Rows.build(self.X, self.fit_intercept), **self._settings())

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(
            f"A CosLapLRProblem is immutable. Use replace, or build a new one, to change {name}."
        )

    def __repr__(self) -> str:
        kind = " sparse" if sparse.issparse(vars(self)["X"]) else ""
        extras = f", l1={self.l1:.4g}" if self.l1 else ""
        if self.bounds is not None:
            extras += ", bounded"
        return (
            f"CosLapLRProblem({len(self.y)} x {self.n_features}{kind}, phi={self.phi:.4g}, "
            f"lambda_h={self.lambda_h:.4g}, lambda_g={self.lambda_g:.4g}{extras}, "
            f"fit_intercept={self.fit_intercept})"
        )

    @property
    def X(self) -> Matrix:
        """The labeled rows, read-only."""
        if self._on_taking_X is not None:
            self._on_taking_X()
        return vars(self)["X"]

    @property
    def graph_matrix(self) -> Any:
        """XᵀLX over all rows, or None where no graph was needed.

        It is an array up to 10,000 features, and past that a scipy `LinearOperator`.
        """
        term = self._graph.term
        d = self.n_features
        if term is None:
            return None
        if d <= MAX_DENSE_FEATURES:
            return term.matrix
        return LinearOperator((d, d), term.dot, term.dot, dtype=np.float64)

    @cached_property
    def lipschitz(self) -> float:
        """An upper bound on the gradient's Lipschitz constant, within about 0.1% of it."""
        return lipschitz_constant(self._f, vars(self)["X"])

    def replace(self, **changes: Any) -> Self:
        """A problem with other settings that shares these rows and this graph.

        Parameters
        ----------
        **changes
            Any of `phi`, `lambda_h`, `lambda_g`, `l1` and `bounds`. The others keep their numbers,
            also where those came from "balanced", "auto" or "scale".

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
            check_choice("setting to replace", name, Settings._fields)
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        for cached in ("lipschitz", "_floor"):
            vars(twin).pop(cached, None)
        twin._pose(self._f.rows, **(self._settings() | changes))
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
        if not self._f.is_feasible(x):
            return np.inf
        return self._f.at(self._f.rows.centred(x)).value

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
        x = self._vector(coef, intercept)
        if rows is not None:
            return f.batch_gradient(x, check_batch(rows, len(self.y)))
        return f.rows.uncentred_derivative(f.gradient(f.point(f.rows.centred(x))))

    def value_and_gradient(
        self, coef: ArrayLike, intercept: float = 0.0
    ) -> tuple[float, FloatArray]:
        """The smooth part and its gradient, for the price of one pass over the rows.

        Parameters
        ----------
        coef, intercept
            As in `objective`.

        Returns
        -------
        value : float
            Unlike `objective`, it leaves out the L1 term, and is finite outside the bounds.
        gradient : ndarray of shape (n_variables,)

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> value, gradient = problem.value_and_gradient([0])
        >>> round(value, 4), gradient.tolist()
        (0.3466, [-0.25])
        """
        f = self._f
        point = self._point(coef, intercept)
        return f.smooth_value(point), f.rows.uncentred_derivative(f.gradient(point))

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
        if self.n_features > MAX_DENSE_FEATURES:
            raise TooLargeError(
                f"The Hessian of {self.n_features:,} features would take "
                f"{8e-9 * self.n_features**2:,.1f} GB, and the limit is "
                f"{MAX_DENSE_FEATURES:,} features. Use hvp(x, v)."
            )
        centred = self._f.hessian(self._point(coef, intercept)).matrix()
        chain_rule = self._f.rows.uncentred_derivative
        hessian = chain_rule(chain_rule(centred).T)  # along each axis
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
        rows = self._f.rows
        hessian = self._f.hessian(self._point(x))
        direction = rows.centred(self._vector(v))
        return rows.uncentred_derivative(hessian.dot(direction))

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
        point = self._vector(x)
        step = check_number("step", step, 0)
        if self._f.separable is None:
            return point
        return self._f.separable.prox(point, step)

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
        x = self._vector(coef, intercept)
        _, gap = objective_and_gap(self._f, x, lambda: self._floor)
        return gap

    def to_cvxpy(self, *, reduction: str = "mean", parameters: bool = False) -> cp.Problem:
        """The same problem in cvxpy, to solve or to extend.

        Parameters
        ----------
        reduction : {"mean", "sum"}
            "mean" is `objective` as it stands. "sum" is n times that, which has the same minimiser
            and suits cone solvers far better. With `sample_weight`, n is the sum of the weights.
        parameters : bool
            Make `param_dict["lambda_h"]`, `["lambda_g"]` and `["l1"]` parameters that start at this
            problem's values. The result is DPP, so a path over them compiles once. All three are
            there even where they are 0, so the graph is built if it has not been.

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
        >>> posed = problem.to_cvxpy(reduction="sum", parameters=True)
        >>> posed.param_dict["l1"].value = 0.3
        >>> round(float(posed.solve("CLARABEL")), 3)  # log 2, at β = 0
        0.693
        """
        reduction = check_choice("reduction", reduction, ("mean", "sum"))
        if reduction == "mean":
            scale = 1.0
        elif self.sample_weight is None:
            scale = float(len(self.y))
        else:
            scale = float(self.sample_weight.sum())

        if not check_flag("parameters", parameters):
            return self._formulate(scale)
        with_graph = self if self.lambda_g else self.replace(lambda_g=1.0)
        graph = with_graph._f.quadratic.graph
        assert graph is not None
        return formulate_with_parameters(self._f, self.X, scale, graph)

    def solve(self, solver: Any = "CLARABEL", **options: Any) -> Solution:
        """Run a solver and score its answer.

        Parameters
        ----------
        solver : str, cvxpy solver instance, callable or pair
            "newton"; a cvxpy solver that takes the exponential cone; "scipy:METHOD"; or a
            function `solver(problem, **options)` that returns the vector of variables or a
            `Solution`. A pair (solver, options) brings options, which `**options` override. A
            function that requires a `seed` gets 0. One that requires a `callback`, as in
            `compare_solvers`, gets one that ends the run at the 10,000th iterate.
        **options
            The solver's own. "newton" takes `x0` (used where it beats the default start), `tol`,
            `max_iter` and `callback`. scipy's methods take `x0`, `tol`, `callback` and their own.
            A cone solver is given the objective times the number of rows.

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
        if has_options(solver):
            solver, own_options = solver
            options = own_options | options
        entry = find_solver(solver)
        check_able(entry, self._f)
        name = entry.name
        if isinstance(solver, str):
            name = options.get("method", name)  # cvxpy runs a solve method in the solver's place

        task = Task(self, self._f, self._vector, self._formulate, self._deadline)
        started = perf_counter()
        proposal = entry.run(task, **options)
        solve_time = perf_counter() - started
        return to_solution(
            self._f, lambda: self._floor, entry, proposal, options, name=name, solve_time=solve_time
        )

    def _formulate(self, scale: float) -> cp.Problem:
        return formulate(self._f, self.X, scale)

    def _vector(self, coef: ArrayLike, intercept: float = 0.0) -> FloatArray:
        coef = vector_of(coef, self.fit_intercept)
        return check_variables(coef, intercept, self.n_features, self.fit_intercept)

    def _point(self, coef: ArrayLike, intercept: float = 0.0) -> Point:
        return self._f.point(self._f.rows.centred(self._vector(coef, intercept)))

    @cached_property
    def _floor(self) -> float:
        return dual_floor(self._f)
