"""What a study needs in order to watch a solver at work, and to charge it fairly."""

import copy
import dis
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from types import CodeType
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


def metered(
    problem: CosLapLRProblem, meter: Meter, on_bypass: Callable[[], None], deadline: float
) -> CosLapLRProblem:
    """The same problem, whose passes this meter counts, and where no solver has left any work.

    `on_bypass` is called when a solver takes `X`. It gets the array itself, since a wrapper that
    counted products would slow it down and be lost in compiled code. A cone solver is asked to
    answer within `deadline` seconds.
    """

    def on_taking_X() -> None:
        taker = sys._getframe(2)  # past this function and the property
        if not _wants_no_entries(taker.f_code, taker.f_lasti):
            on_bypass()

    f = problem._f
    loss = copy.copy(f.loss)
    loss.rows = Rows(f.rows.X, f.rows.has_intercept, f.rows.centre)  # without their caches

    twin = object.__new__(type(problem))
    vars(twin).update(
        vars(problem),
        _f=replace(f, loss=loss, meter=meter),
        _on_taking_X=on_taking_X,
        _deadline=deadline,
    )
    vars(twin).pop("lipschitz", None)
    return twin


@lru_cache(maxsize=256)
def _wants_no_entries(code: CodeType, offset: int) -> bool:
    """Whether the expression that takes X at this place goes on as `problem.X.shape` does."""
    following = next(step for step in dis.get_instructions(code) if step.offset > offset)
    return following.opname == "LOAD_ATTR" and following.argval in ("shape", "dtype", "ndim")
