"""A problem as a study hands it to a solver, so that the solver is charged fairly."""

from typing import Any

from costfront.common.types import FloatArray
from costfront.coslap.convex import ConvexProblem
from costfront.coslap.objective.function import Meter
from costfront.coslap.program import Score
from costfront.coslap.solution import Solution
from costfront.coslap.solvers.interface import Task
from costfront.coslap.solvers.solve import run_solver


class MeteredProblem:
    """It is the problem that it wraps, but that a meter counts its passes and sees who takes X.

    A solver gets X itself, since a wrapper that counted products would slow it down and be lost in
    compiled code. A cone solver is asked to answer within `deadline` seconds.
    """

    def __init__(self, problem: ConvexProblem, meter: Meter, deadline: float) -> None:
        self._problem: Any = object.__new__(problem.__class__)
        vars(self._problem).update(vars(problem), _program=problem._program.metered(meter))
        self._meter = meter
        self._deadline = deadline

    def __getattr__(self, name: str) -> Any:
        if name in ("X", "to_cvxpy"):
            self._meter.was_bypassed = True
        return getattr(self._problem, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._problem)  # for a solver that asks which kind it has

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._problem.__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self._problem)

    def replace(self, **changes: Any) -> "MeteredProblem":
        return MeteredProblem(self._problem.replace(**changes), self._meter, self._deadline)

    def solve(self, solver: Any = "CLARABEL", **options: Any) -> Solution:
        return run_solver(Task(self, self._problem._program, self._deadline), solver, options)


def prepare_gap(problem: ConvexProblem) -> float:
    """Find the value that gaps are measured from now, and not at the first call of `gap`."""
    return problem._program.floor


def score_iterate(problem: ConvexProblem, x: FloatArray) -> Score:
    """An iterate is accepted and scored on the same terms as a final answer."""
    return problem._program.score(problem._program.accept(x, "The solver"))
