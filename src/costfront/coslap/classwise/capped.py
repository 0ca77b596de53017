"""Neyman-Pearson classification: the least loss on positives, under a cap on the negatives'."""

from os import PathLike
from typing import Any, Literal, Self

import cvxpy as cp
from numpy.typing import ArrayLike

from costfront.common.checks import check_choice, check_number
from costfront.common.types import Batch, FloatArray
from costfront.coslap.base import ConvexProblem
from costfront.coslap.classwise.capped_program import CappedProgram
from costfront.coslap.inputs.points import check_batch
from costfront.coslap.inputs.settings import Settings
from costfront.coslap.objective.function import Meter
from costfront.coslap.posing.export import write_capped

_LEAST_CAP = 1e-12
_MOST_CAP = 1e6


class CappedProblem(ConvexProblem):
    """Minimise L₊ + P, subject to L₋ ≤ cap.

    L₊ and L₋ are the classes' mean logistic losses, and P is all the penalties over the mean cost.
    `CosLapLRProblem.capped(cap)` makes it. It has that problem's oracles, for L₊ + P, and those of
    the constraint. Each is charged for the rows that it reads: the positives, the negatives, or a
    mini-batch of either.

    `solve` takes "newton", a cone solver, a function, and scipy's SLSQP, trust-constr, COBYLA and
    COBYQA. There and in `gap`, a point that breaks the cap has its intercept lowered until the cap
    holds, and is then scored. Its gap is the larger of that point's gap and its own violation.

    Parameters
    ----------
    problem : CosLapLRProblem
        Its rows, weights, penalties and bounds are kept. It must have an intercept.
    cap : float
        From 1e-12 to 1e6. A coin's loss is log 2, about 0.69.

    Attributes
    ----------
    problem, cap
        As given.
    X, y, sample_weight, n_features, n_variables, fit_intercept
        As in `problem`.
    phi, lambda_h, lambda_g, l1, bounds
        The settings of `problem`.
    mean_cost : float
        What P divides the penalties by. So the L1 term here is `l1 / mean_cost` times ‖β‖₁.

    Examples
    --------
    >>> import costfront as cf
    >>> X, y = [[-2], [1], [-1], [2]], [0, 0, 1, 1]
    >>> capped = cf.CosLapLRProblem(X, y, lambda_g=0, fit_intercept=True).capped(0.1)
    >>> solution = capped.solve("newton")
    >>> solution.status, round(solution.objective, 3), abs(capped.constraint(solution)) < 1e-12
    ('optimal', 2.149, True)
    """

    problem: ConvexProblem
    cap: float
    mean_cost: float
    sample_weight: FloatArray | None
    program: CappedProgram

    def __init__(self, problem: ConvexProblem, cap: float) -> None:
        hint = "It bounds the negatives' mean logistic loss, which no model brings down to 0."
        cap = check_number("cap", cap, _LEAST_CAP, _MOST_CAP, hint=hint)
        if not problem.fit_intercept:
            raise ValueError(
                f"A cap needs an intercept: without one, no model may be able to meet {cap:g}. "
                "Build the problem with fit_intercept=True."
            )
        shared = ["y", "sample_weight", "n_features", "n_variables", "fit_intercept"]
        vars(self).update(
            {name: getattr(problem, name) for name in [*shared, *Settings._fields]},
            problem=problem,
            cap=cap,
            mean_cost=problem.program.f.loss.total,
            program=CappedProgram(problem.program, cap),
        )

    def metered(self, meter: Meter) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        CappedProblem.__init__(twin, self.problem.metered(meter), self.cap)
        return twin

    def __repr__(self) -> str:
        return f"CappedProblem({self.problem!r}, cap={self.cap:.4g})"

    def pickled_state(self) -> dict[str, Any]:
        return {"problem": self.problem, "cap": self.cap}

    def restore_state(self, state: dict[str, Any]) -> None:
        CappedProblem.__init__(self, **state)

    def constraint(
        self, coef: ArrayLike, intercept: float = 0.0, *, rows: Batch | None = None
    ) -> float:
        """L₋ - cap, which is at most 0 where the cap holds.

        Parameters
        ----------
        coef, intercept
            As in `objective`.
        rows : array of int or bool, or slice, optional
            A mini-batch of all the rows, whose positives add nothing. The mean over equal batches
            that partition the rows is the whole constraint.

        Returns
        -------
        float
        """
        program = self.program
        w = program.f.rows.centred(program.vector(coef, intercept))
        if rows is None:
            return program.cap.loss.at(w).value - self.cap
        return program.cap_on_all.on_batch(check_batch(rows, len(self.y))).at(w).value - self.cap

    def constraint_gradient(self, x: ArrayLike, rows: Batch | None = None) -> FloatArray:
        """The gradient of `constraint`.

        Parameters
        ----------
        x : array-like of shape (n_variables,)
            The point.
        rows : array of int or bool, or slice, optional
            A mini-batch, as in `constraint`.

        Returns
        -------
        ndarray of shape (n_variables,)
        """
        program = self.program
        point = program.vector(x)
        if rows is None:
            return program.cap.loss.user_gradient(point)
        return program.cap_on_all.batch_gradient(point, check_batch(rows, len(self.y)))

    def export(self, path: str | PathLike[str]) -> None:
        """Write all that defines the problem to a MAT-file, for Matlab, Julia and R.

        It has the fields of `CosLapLRProblem.export`, with the penalties already divided by the
        mean cost, and `cap` and `cap_costs`. `formula` spells out the problem in those names.

        Parameters
        ----------
        path : path
            Such as "instance.mat". A file of that name is replaced.
        """
        f, _ = self.program.on_all_rows
        write_capped(path, f, self.X, self.program.cap_on_all, self.cap)

    def to_cvxpy(self, *, reduction: Literal["mean", "sum"] = "mean") -> cp.Problem:
        """The same problem in cvxpy, with logistic atoms in the objective and in the constraint.

        Parameters
        ----------
        reduction : {"mean", "sum"}
            "sum" multiplies both by the number of rows, which suits cone solvers far better.

        Returns
        -------
        cvxpy.Problem
            Its variables are `var_dict["coef"]` and `["intercept"]`. The cap is `constraints[0]`.
        """
        check_choice("reduction", reduction, ("mean", "sum"))
        return self.program.formulate(1.0 if reduction == "mean" else len(self.y))
