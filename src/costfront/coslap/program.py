"""A convex problem in numbers: all that solvers, the gap and a study's meter need of it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import cvxpy as cp
import numpy as np

from costfront.common.types import FloatArray, IntArray, Matrix
from costfront.coslap.cvxpy_model import formulate
from costfront.coslap.inputs import check_variables, describe_variables
from costfront.coslap.newton.iteration import newton
from costfront.coslap.objective.certificate import duality_gap, lower_bound, rounding
from costfront.coslap.objective.function import Meter, Objective
from costfront.coslap.objective.lipschitz import lipschitz_constant
from costfront.coslap.objective.rows import Rows
from costfront.coslap.solution import Proposal, vector_of

TIGHT = 1e-12  # a gap, relative to the objective, that is not worth tightening
NEAR_BOUND = 1e-6  # relative: what a solver's own tolerance for feasibility can leave


class Score(NamedTuple):
    """The point that was scored, its objective, and a proven bound on that less the optimum."""

    x: FloatArray
    objective: float
    gap: float
    violation: float = 0.0  # of a cap, by the point as it was given


class Cap(NamedTuple):
    """The constraint that a loss, with no penalty, is at most a level."""

    loss: Objective
    level: float


class Program:
    """Minimise f. X is its rows before any centring, and x the user's vector of variables."""

    cap: Cap | None = None

    def __init__(self, f: Objective, X: Matrix) -> None:
        self.f = f
        self.X = X

    def start(self) -> FloatArray:
        """Where a solver begins by default."""
        return self.f.start()

    def batch_gradient(self, x: FloatArray, batch: IntArray | int) -> FloatArray:
        return self.f.batch_gradient(x, batch)

    def formulate(self, scale: float) -> cp.Problem:
        """The same in cvxpy, with the objective times a scale."""
        return formulate(self.f, self.X, scale)

    def newton(
        self, w0: FloatArray | None, tol: float, max_iter: int, callback: Callable[..., Any]
    ) -> Proposal:
        """Our own method, in the centred variables."""
        return newton(self.f, w0, tol, max_iter, callback)

    def score(self, x: FloatArray, enough: float = TIGHT) -> Score:
        """Nothing that a solver claims is trusted.

        The point's own dual point is free, but poor far from the optimum. `floor` is tight at the
        price of a solve, so it serves only for a gap above `enough` × the objective.
        """
        f = self.f
        if not f.is_feasible(x):
            return Score(x, np.inf, np.inf)
        point = f.point(f.rows.centred(x))
        gap = duality_gap(f, point)
        if not gap <= enough * point.value:  # NaN too
            gap = float(np.fmin(gap, max(point.value - self.floor, 0)))
        return Score(x, point.value, gap + rounding(f, point))

    @cached_property
    def floor(self) -> float:
        """A value just below the optimum. Newton's method only picks a dual point: any is valid."""
        f = replace(self.f, meter=Meter())
        return lower_bound(f, f.point(newton(f).x))

    @cached_property
    def lipschitz(self) -> float:
        return lipschitz_constant(self.f, self.X)

    def metered(self, meter: Meter) -> Self:
        """The same program, whose passes this meter counts, with no work left by a solver."""
        rows = self.f.rows
        loss = copy.copy(self.f.loss)
        loss.rows = Rows(rows.X, rows.has_intercept, rows.centre)  # without their caches
        twin = copy.copy(self)
        twin.f = replace(self.f, loss=loss, meter=meter)
        vars(twin).pop("lipschitz", None)
        return twin

    def vector(self, coef: Any, intercept: float = 0.0) -> FloatArray:
        """A checked vector of variables, from such a vector, a `Solution`, or β and b apart."""
        rows = self.f.rows
        return check_variables(
            vector_of(coef, rows.has_intercept), intercept, rows.d, rows.has_intercept
        )

    def accept(self, answer: Any, solver: str, slack: float = NEAR_BOUND) -> FloatArray:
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
        if (np.abs(x - inside) <= slack * (1 + np.abs(inside))).all():
            return inside
        return x
