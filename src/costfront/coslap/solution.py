"""What a solver proposes, and what that becomes once the problem has scored it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from costfront.common.stored import Stored
from costfront.common.types import FloatArray

_ABSOLUTE_GAP = 1e-9
_RELATIVE_GAP = 1e-6


def proves_optimal(gap: Any, objective: Any) -> Any:
    """Whether each gap is small enough for the status "optimal"."""
    return np.isfinite(objective) & (gap <= _ABSOLUTE_GAP + _RELATIVE_GAP * objective)


class Proposal(NamedTuple):
    """A vector of variables, and what the solver says of its run, such as that a limit ended it."""

    x: Any
    n_iter: int | None = None
    hit_limit: bool = False
    claimed_status: str | None = None
    setup_time: float | None = None


@dataclass(frozen=True, eq=False)
class Solution(Stored):
    """What a convex problem's `solve` returns: a solver's point, scored by the problem.

    It stands for its vector of variables wherever the problem takes one, and in `np.asarray`.

    Attributes
    ----------
    coef : ndarray of shape (d,)
        β, for the positive class.
    intercept : float
        b, or 0 for a problem without one.
    objective : float
        The whole objective at the point, with its L1 term.
    gap : float
        A proven upper bound on `objective` minus the optimum.
    status : str
        "optimal" where gap ≤ 1e-9 + 1e-6 × objective. Otherwise "user_limit" where the solver
        stopped at a limit, and "optimal_inaccurate" where it did not.
    solver : str
        The solver's name.
    n_iter : int or None
        Its iterations, where it counts them.
    solve_time : float
        Wall-clock seconds in the solver, cvxpy's compilation included and scoring left out.
    claimed_status : str or None
        A cone solver's own verdict, in cvxpy's words. None for other solvers.
    setup_time : float or None
        The seconds of `solve_time` spent on compiling for a cone solver. None for others.
    has_intercept : bool
        Whether the vector ends with b.
    violation : float
        On a `CappedProblem`, by how much the solver's own point broke the cap. Its intercept was
        lowered until the cap held, and `coef`, `intercept` and `objective` describe the point after
        that. The gap is at least the violation, unless that is within a solver's tolerance.
    multiplier : float or None
        The cap's Lagrange multiplier, from the proof of the gap: how fast the optimum falls as the
        cap rises. None without a cap.

    Examples
    --------
    >>> import costfront as cf
    >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_g=0)
    >>> early = problem.solve("newton", max_iter=1)
    >>> early.status, early.n_iter, round(early.gap, 3)
    ('user_limit', 1, 0.036)
    """

    coef: FloatArray = field(repr=False)
    intercept: float = field(repr=False)
    objective: float
    gap: float
    status: str
    solver: str
    n_iter: int | None
    solve_time: float
    claimed_status: str | None = None
    setup_time: float | None = None
    has_intercept: bool = False
    violation: float = 0.0
    multiplier: float | None = None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> FloatArray:
        has_intercept = self.has_intercept or self.intercept != 0  # An old pickle does not say.
        return np.array(vector_of(self, has_intercept), dtype=dtype)

    def __repr__(self) -> str:
        return (
            f"Solution(solver={self.solver!r}, status={self.status!r}, "
            f"objective={self.objective:.10g}, gap={self.gap:.1e}, n_iter={self.n_iter}, "
            f"solve_time={self.solve_time:.3g})"
        )


def vector_of(point: Any, has_intercept: bool) -> Any:
    """A `Solution`'s vector of variables. Anything else is left as it is."""
    if not isinstance(point, Solution):
        return point
    if has_intercept:
        return np.append(point.coef, point.intercept)
    if point.intercept != 0:
        raise ValueError(
            "This Solution has an intercept, and the problem has none. Pass its coef alone, or "
            "build the problem with fit_intercept=True."
        )
    return point.coef
