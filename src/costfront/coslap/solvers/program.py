"""A convex problem in numbers: all that the solvers, the gap and a study need of it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_count, check_number, listing, read_only
from costfront.common.types import FloatArray, Matrix
from costfront.coslap.inputs.points import check_variables, describe_variables
from costfront.coslap.objective.certificate import duality_gap, lower_bound, rounding
from costfront.coslap.objective.function import Meter, Objective
from costfront.coslap.objective.lipschitz import lipschitz_constant, row_lipschitz_constants
from costfront.coslap.objective.rows import Rows
from costfront.coslap.posing.cvxpy_model import formulate
from costfront.coslap.solution import Proposal, Solution, vector_of
from costfront.coslap.solvers.newton.iteration import MAX_ITER, TOL, minimise

TIGHT = 1e-12  # A gap below this share of the objective is not worth a solve to tighten it.
SLACK = 1e-6  # A limit that is missed by this times 1 + |limit| counts as met, as solvers have it.

Callback = Callable[[FloatArray], object]


class Score(NamedTuple):
    """The point that was scored, its objective, and a proven bound on that less the optimum."""

    x: FloatArray
    objective: float
    gap: float
    violation: float = 0.0  # of a cap, by the point as it was given
    multiplier: float | None = None  # of a cap, in the proof of the gap


class Cap(NamedTuple):
    """The constraint that a loss, with no penalty, is at most a level."""

    loss: Objective
    level: float


class Program:
    """Minimise f, whose rows before any centring are X.

    x always stands for the user's vector of variables, and w for the centred one of `Rows`.
    """

    cap: Cap | None = None

    def __init__(self, f: Objective, X: Matrix) -> None:
        self.f = f
        self.X = X

    @property
    def on_all_rows(self) -> tuple[Objective, Matrix]:
        """f and X with every row of the problem, from which mini-batches are drawn."""
        return self.f, self.X

    def start(self, x0: ArrayLike | Solution | None = None) -> FloatArray:
        """Where a solver begins: at the user's point, moved within the bounds, or at our own."""
        return self.f.start() if x0 is None else self.f.project(self.vector(x0))

    def formulate(self, scale: float) -> cp.Problem:
        """The same in cvxpy, with the objective times a scale."""
        return formulate(self.f, self.X, scale)

    def newton(
        self,
        *,
        x0: ArrayLike | Solution | None = None,
        tol: float = TOL,
        max_iter: int = MAX_ITER,
        callback: Callback | None = None,
        **unknown: object,
    ) -> Proposal:
        """The solver "newton", with the user's options."""
        if unknown:
            raise TypeError(
                f"newton has no option {listing(unknown)}. It takes x0, tol, max_iter and callback."
            )
        rows = self.f.rows
        w0 = None if x0 is None else rows.centred(self.vector(x0))
        tol = check_number("tol", tol, 0)
        max_iter = check_count("max_iter", max_iter, 0)

        # Without a callback none is passed on, since working out an iterate can take a product.
        report = None if callback is None else lambda w: callback(rows.uncentred(w).copy())
        found = self.minimise(w0, tol, max_iter, report)
        return found._replace(x=rows.uncentred(found.x))

    def minimise(
        self, w0: FloatArray | None, tol: float, max_iter: int, callback: Callback | None
    ) -> Proposal:
        """Newton's method itself, in the centred variables."""
        return minimise(self.f, w0, tol, max_iter, callback)

    def score(self, x: FloatArray, enough: float = TIGHT, slack: float = SLACK) -> Score:
        """Judge a point, trusting nothing that a solver claims.

        The gap comes from the point's own dual point, which is poor far from the optimum. Where it
        is above `enough` × the objective, the distance to `floor` is used if that is less. A solver
        in a study gets the first kind alone, since the second would tell it the optimum.
        """
        f = self.f
        if not f.is_feasible(x):
            return Score(x, np.inf, np.inf)
        point = f.point(f.rows.centred(x))
        gap = float(np.fmin(duality_gap(f, point), point.value))  # since f is never negative
        if gap > enough * point.value and not f.meter.in_study:
            gap = min(gap, max(point.value - self.floor, 0))
        return Score(x, point.value, gap + rounding(f, point))

    @cached_property
    def floor(self) -> float:
        """A value just below the optimum. Newton's method only picks a dual point: any is valid."""
        return lower_bound(self.f, self.f.point(minimise(self.f).x))

    @cached_property
    def lipschitz(self) -> float:
        return lipschitz_constant(self.f, self.X)

    @cached_property
    def row_lipschitz(self) -> FloatArray:
        return read_only(row_lipschitz_constants(*self.on_all_rows))

    def metered(self, meter: Meter) -> Self:
        """The same program for one run of a study, with nothing that an earlier run worked out."""
        rows = self.f.rows
        loss = copy.copy(self.f.loss)
        loss.rows = Rows(rows.X, rows.has_intercept, rows.centre)
        return type(self)(replace(self.f, loss=loss, meter=meter), self.X)

    def vector(self, coef: ArrayLike | Solution, intercept: float = 0.0) -> FloatArray:
        """A checked vector of variables, from such a vector, a `Solution`, or β and b apart."""
        rows = self.f.rows
        return check_variables(
            vector_of(coef, rows.has_intercept), intercept, rows.d, rows.has_intercept
        )

    def accept(self, answer: Any, solver: str, slack: float = SLACK) -> FloatArray:
        """A solver's answer as a vector of variables, moved onto any bound that it just misses."""
        rows = self.f.rows
        try:
            vector = vector_of(answer, rows.has_intercept)
            x = self.vector(np.asarray(vector, np.float64).reshape(rows.n_variables))
        except (TypeError, ValueError) as error:
            raise cp.SolverError(
                f"{solver} returned no usable point ({error}). It must return one vector: "
                f"{describe_variables(rows.d, rows.has_intercept)}."
            ) from error
        inside = self.f.project(x)
        if inside is x or (np.abs(x - inside) <= slack * (1 + np.abs(inside))).all():
            return inside
        return x
