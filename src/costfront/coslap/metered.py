"""A problem as a study hands it to a solver, so that the solver is charged fairly."""

from typing import Any

from costfront.common.types import FloatArray
from costfront.coslap.objective.function import Meter
from costfront.coslap.oracles import ConvexProblem
from costfront.coslap.program import Score
from costfront.coslap.solution import Solution


class MeteredProblem:
    """It is the problem that it wraps, but that a meter counts its passes and sees who takes X.

    A solver gets X itself, since a wrapper that counted products would slow it down and be lost in
    compiled code.
    """

    _problem: Any

    def __init__(self, problem: ConvexProblem, meter: Meter) -> None:
        twin = object.__new__(problem.__class__)
        vars(twin).update(vars(problem), _program=problem._program.metered(meter))
        vars(self)["_problem"] = twin

    def __getattr__(self, name: str) -> Any:
        if name in ("X", "problem"):  # the rows, or the problem that this one was made from
            self._problem._f.meter.was_bypassed = True
        return getattr(self._problem, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._problem, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._problem)  # for a solver that asks which kind it has

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._problem.__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self._problem)

    def replace(self, **changes: Any) -> "MeteredProblem":
        return MeteredProblem(self._problem.replace(**changes), self._problem._f.meter)

    def capped(self, cap: float) -> "MeteredProblem":
        return MeteredProblem(self._problem.capped(cap), self._problem._f.meter)

    def solve(self, *args: Any, **options: Any) -> Solution:
        return type(self._problem).solve(self, *args, **options)  # so that a function gets this


def prepare_gap(problem: ConvexProblem) -> float:
    """Find the value that gaps are measured from now, and not at the first call of `gap`."""
    return problem._program.floor


def score_iterate(problem: ConvexProblem, x: FloatArray) -> Score:
    """An iterate is accepted and scored on the same terms as a final answer."""
    return problem._program.score(problem._program.accept(x, "The solver"))


def has_cap(problem: ConvexProblem) -> bool:
    return problem._program.cap is not None
