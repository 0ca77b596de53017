"""What every convex problem offers a solver: its oracles, its gap and `solve`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_number
from costfront.common.conditions import TooLargeError
from costfront.common.stored import Stored
from costfront.common.types import FloatArray, Matrix
from costfront.coslap.inputs import check_batch
from costfront.coslap.matrices import MAX_DENSE_FEATURES
from costfront.coslap.objective.function import Objective, Point
from costfront.coslap.program import Program
from costfront.coslap.solution import Solution
from costfront.coslap.solvers.interface import Task
from costfront.coslap.solvers.solve import run_solver


class ConvexProblem(Stored):
    """An immutable problem that `compare_solvers` takes. Its `Program` does all the work."""

    X: Matrix
    y: FloatArray
    fit_intercept: bool
    n_features: int
    n_variables: int
    _program: Program

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(
            f"A {type(self).__name__} is immutable. To change {name}, build a new one, as a "
            "CosLapLRProblem's replace does."
        )

    @property
    def _f(self) -> Objective:
        return self._program.f

    @property
    def lipschitz(self) -> float:
        """An upper bound on the gradient's Lipschitz constant, within about 0.1% of it."""
        return self._program.lipschitz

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
        x = self._program.vector(coef, intercept)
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
        x = self._program.vector(coef, intercept)
        if rows is not None:
            return self._program.batch_gradient(x, check_batch(rows, len(self.y)))
        return self._f.user_gradient(x)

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
        return self._f.user_hessian(self._program.vector(coef, intercept))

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
        direction = rows.centred(self._program.vector(v))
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
        point = self._program.vector(x)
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
        x = self._program.vector(coef, intercept)
        return self._program.score(x).gap

    def solve(self, solver: Any = "CLARABEL", **options: Any) -> Solution:
        """Run a solver and score its answer.

        Parameters
        ----------
        solver : str, cvxpy solver instance, callable or pair
            "newton"; the baselines "fista" and "saga"; a cvxpy solver that takes the exponential
            cone; "scipy:METHOD"; or a function `solver(problem, **options)` that returns the vector
            of variables or a `Solution`. A pair (solver, options) brings options, which `**options`
            override. A function that requires a `seed` gets 0. One that requires a `callback`, as
            in `compare_solvers`, gets one that ends the run at the 10,000th iterate.
        **options
            The solver's own. "newton" takes `x0` (used where it beats the default start), `tol`,
            `max_iter` and `callback`. So do "fista" and "saga", which also takes a `seed`.
            scipy's methods take `x0`, `tol`, `callback` and their own.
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
        return run_solver(Task(self, self._program), solver, options)

    def _point(self, coef: ArrayLike, intercept: float = 0.0) -> Point:
        return self._f.point(self._f.rows.centred(self._program.vector(coef, intercept)))
