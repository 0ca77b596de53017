"""Neyman-Pearson classification: the least loss on positives, under a cap on the negatives'."""

from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_choice, check_number
from costfront.common.types import FloatArray
from costfront.coslap.classwise.capped_program import CappedProgram
from costfront.coslap.inputs import check_batch
from costfront.coslap.oracles import ConvexProblem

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
    holds, and is then scored. So the gap is proven for any point.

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
    X, y, n_features, n_variables, fit_intercept
        As in `problem`.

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
    _program: CappedProgram

    def __init__(self, problem: ConvexProblem, cap: float) -> None:
        hint = "It bounds the negatives' mean logistic loss, which no model brings down to 0."
        cap = check_number("cap", cap, _LEAST_CAP, _MOST_CAP, hint=hint)
        if not problem.fit_intercept:
            raise ValueError(
                f"A cap needs an intercept: without one, no model may be able to meet {cap:g}. "
                "Build the problem with fit_intercept=True."
            )
        shared = ("X", "y", "n_features", "n_variables", "fit_intercept")
        vars(self).update({name: getattr(problem, name) for name in shared})
        vars(self).update(problem=problem, cap=cap, _program=CappedProgram(problem._program, cap))

    def __repr__(self) -> str:
        return f"CappedProblem({self.problem!r}, cap={self.cap:.4g})"

    def pickled_state(self) -> dict[str, Any]:
        return {"problem": self.problem, "cap": self.cap}

    def restore_state(self, state: dict[str, Any]) -> None:
        CappedProblem.__init__(self, **state)

    def constraint(self, coef: ArrayLike, intercept: float = 0.0, *, rows: Any = None) -> float:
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
        program = self._program
        w = program.f.rows.centred(program.vector(coef, intercept))
        if rows is None:
            return program.cap.loss.at(w).value - self.cap
        batch = np.atleast_1d(check_batch(rows, len(self.y)))
        program.f.meter.read(len(batch))
        return program.cap_on_all.loss.take(batch, len(self.y) / len(batch)).at(w).value - self.cap

    def constraint_gradient(self, x: ArrayLike, rows: Any = None) -> FloatArray:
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
        program = self._program
        point = program.vector(x)
        if rows is None:
            return program.cap.loss.user_gradient(point)
        return program.cap_on_all.batch_gradient(point, check_batch(rows, len(self.y)))

    def to_cvxpy(self, *, reduction: str = "mean") -> cp.Problem:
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
        reduction = check_choice("reduction", reduction, ("mean", "sum"))
        return self._program.formulate(1.0 if reduction == "mean" else len(self.y))
