"""What every convex problem offers a solver: its oracles, its gap and `solve`."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.conditions import TooLargeError
from costfront.common.stored import Stored
from costfront.common.types import Batch, FloatArray, Matrix
from costfront.coslap.inputs.points import check_batch, check_steps
from costfront.coslap.inputs.settings import Bounds
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.objective.function import Meter, Objective
from costfront.coslap.solution import Solution
from costfront.coslap.solvers.program import Program
from costfront.coslap.solvers.solve import SolverWithOptions, judge, propose


class ConvexProblem(Stored):
    """An immutable problem that `compare_solvers` takes. Its `program` does all the work."""

    y: FloatArray
    fit_intercept: bool
    n_features: int
    n_variables: int
    phi: float
    lambda_h: float
    lambda_g: float
    l1: float
    bounds: Bounds | None
    program: Program

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(
            f"A {type(self).__name__} is immutable. To change {name}, build a new one, as a "
            "CosLapLRProblem's replace does."
        )

    def metered(self, meter: Meter) -> Self:
        """The same problem for one run of a study, whose passes this meter counts."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), program=self.program.metered(meter))
        return twin

    @property
    def X(self) -> Matrix:
        """The labeled rows, read-only. A study cannot count a solver's work on them."""
        self.program.f.meter.was_bypassed = True
        return self.program.on_all_rows[1]

    @property
    def lipschitz(self) -> float:
        """An upper bound on the gradient's Lipschitz constant, within about 0.1% of it."""
        return self.program.lipschitz

    @property
    def row_lipschitz(self) -> FloatArray:
        """For each row i, a Lipschitz constant of `gradient(x, rows=[i])`. It costs one pass."""
        return self.program.row_lipschitz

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
        f = self.program.f
        x = self.program.vector(coef, intercept)
        if not f.is_feasible(x):
            return np.inf
        return f.at(f.rows.centred(x)).value

    def gradient(
        self, coef: ArrayLike, intercept: float = 0.0, *, rows: Batch | None = None
    ) -> FloatArray:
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
        x = self.program.vector(coef, intercept)
        if rows is not None:
            f, _ = self.program.on_all_rows
            return f.batch_gradient(x, check_batch(rows, len(self.y)))
        return self.program.f.user_gradient(x)

    def value_and_gradient(
        self, coef: ArrayLike, intercept: float = 0.0, *, rows: Batch | None = None
    ) -> tuple[float, FloatArray]:
        """The smooth part and its gradient, for the price of one pass over the rows.

        Parameters
        ----------
        coef, intercept
            As in `objective`.
        rows : array of int or bool, or slice, optional
            A mini-batch, as in `gradient`.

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
        return self._on(rows).user_value_and_gradient(self.program.vector(coef, intercept))

    def hessian(
        self, coef: ArrayLike, intercept: float = 0.0, *, rows: Batch | None = None
    ) -> FloatArray:
        """The Hessian of the smooth part, for up to 10,000 features.

        Parameters
        ----------
        coef, intercept
            As in `objective`.
        rows : array of int or bool, or slice, optional
            A mini-batch, as in `gradient`.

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
        return self._on(rows).user_hessian(self.program.vector(coef, intercept))

    def hvp(self, x: ArrayLike, v: ArrayLike, *, rows: Batch | None = None) -> FloatArray:
        """The Hessian of the smooth part times a vector, without forming the Hessian.

        Parameters
        ----------
        x, v : array-like of shape (n_variables,)
            The point, and the vector.
        rows : array of int or bool, or slice, optional
            A mini-batch, as in `gradient`.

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
        return self._on(rows).user_hvp(self.program.vector(x), self.program.vector(v))

    def prox(self, x: ArrayLike, step: ArrayLike) -> FloatArray:
        """The proximal map of the L1 term and the bounds: shrink β by step × l1, then clip it.

        Parameters
        ----------
        x : array-like of shape (n_variables,)
            The point. Its intercept is left as it is.
        step : float or array-like of shape (n_variables,)
            The length of the gradient step that led to it, or one for each variable, as a diagonal
            preconditioner gives. With 0 the point is only clipped.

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
        point = self.program.vector(x)
        steps = check_steps(step, self.n_variables)
        separable = self.program.f.separable
        return point if separable is None else separable.prox(point, steps)

    def gap(self, coef: ArrayLike, intercept: float = 0.0) -> float:
        """A proven upper bound on the objective minus the optimum, by Fenchel duality.

        The bound is tight, far from the optimum too: the first call at such a point spends
        one Newton solve on a good dual point, and later calls reuse it. In a study that would
        tell a solver the optimum. There a call costs a pass, and uses the point's own dual point.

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
        x = self.program.vector(coef, intercept)
        self.program.f.meter.read(len(self.y))
        return self.program.score(x).gap

    def solve(self, solver: SolverWithOptions = "CLARABEL", **options: object) -> Solution:
        """Run a solver and score its answer.

        Parameters
        ----------
        solver : str, cvxpy solver instance, callable or pair
            "newton"; the baselines "fista" and "saga"; a cvxpy solver that takes the exponential
            cone; "scipy:METHOD"; "sklearn:SOLVER"; or a function `solver(problem, **options)` that
            returns the vector of variables or a `Solution`. A pair (solver, options) brings
            options, which `**options` override. A function that requires a `seed` gets 0. One that
            requires a `callback` gets one that ends the run at the 10,000th iterate.
        **options
            The solver's own. "newton" takes `x0` (used where it beats the default start), `tol`,
            `max_iter` and `callback`. So do "fista" and "saga", which also takes a `seed`.
            scipy's methods take `x0`, `tol`, `callback` and their own. scikit-learn's take `tol`,
            `max_iter`, `seed`, and for liblinear `dual` and `intercept_scaling`.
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
        meter = self.program.f.meter
        read_before = meter.rows
        attempt = propose(self, self.program, solver, options)
        if meter.rows == read_before and not meter.was_bypassed:  # or a gap could be had for free
            meter.read(len(self.y))
        return judge(self.program, attempt)

    def _on(self, rows: Batch | None) -> Objective:
        if rows is None:
            return self.program.f
        f, _ = self.program.on_all_rows
        return f.on_batch(check_batch(rows, len(self.y)))
