"""What a study needs in order to watch a solver at work, and to charge it fairly."""

import copy
from dataclasses import replace
from typing import Any

from costfront._typing import FloatArray
from costfront.coslap.answers import accept_answer
from costfront.coslap.objective.function import Meter
from costfront.coslap.objective.rows import Rows
from costfront.coslap.problem import CosLapLRProblem


def accept_point(problem: CosLapLRProblem, proposed: Any, solver: str) -> FloatArray:
    """An iterate as a vector of variables, accepted on the same terms as a final answer."""
    return accept_answer(problem._f, proposed, solver)


def prepare_gap(problem: CosLapLRProblem) -> float:
    """Find the dual value that gaps are measured from now, and not at the first call of `gap`."""
    return problem._floor


def metered(problem: CosLapLRProblem, meter: Meter) -> CosLapLRProblem:
    """The same problem, whose passes this meter counts, and where no solver has left any work."""
    f = problem._f
    loss = copy.copy(f.loss)
    loss.rows = Rows(f.rows.X, f.rows.has_intercept, f.rows.centre)  # without their caches

    twin = object.__new__(type(problem))
    vars(twin).update(vars(problem), _f=replace(f, loss=loss, meter=meter))
    vars(twin).pop("lipschitz", None)
    return twin
