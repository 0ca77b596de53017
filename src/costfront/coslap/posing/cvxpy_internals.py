"""Every reliance on what cvxpy does not document. tests/coslap/posing tests each one.

No other module imports from cvxpy's submodules. So if a release of cvxpy breaks something, the fix
belongs here.
"""

import inspect
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, TypeVar

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.pnorm import Pnorm
from cvxpy.problems.problem import SolverStats
from cvxpy.reductions.solution import Solution as CvxpySolution
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL
from cvxpy.reductions.solvers.conic_solvers.scs_conif import SCS
from cvxpy.reductions.solvers.defines import SOLVER_MAP_CONIC
from cvxpy.reductions.solvers.solver import Solver as CvxpySolver
from cvxpy.transforms.partial_optimize import PartialProblem

from costfront.common.types import FloatArray

__all__ = ["CvxpySolution", "CvxpySolver"]

Node = TypeVar("Node", bound=cp.Expression | cp.Constraint)

KNOWN_SOLVERS = frozenset(cp.settings.SOLVERS)
# For each atom f that is a norm or its square, the d for which f(tx) = tᵈf(x).
NORM_DEGREES = {cp.quad_over_lin: 2, cp.norm1: 1, cp.norm_inf: 1, Pnorm: 1}


def cone_interface(name: str) -> CvxpySolver | None:
    """cvxpy's own interface to the cone solver of this name."""
    return SOLVER_MAP_CONIC.get(name)


def takes_exponential_cone(interface: CvxpySolver | None) -> bool:
    return cp.ExpCone in getattr(interface, "SUPPORTED_CONSTRAINTS", ())


def family_of(solver: str | CvxpySolver) -> str:
    """A solver's name. A subclass of Clarabel's or SCS's interface gets that solver's name."""
    if isinstance(solver, str):
        return solver
    if isinstance(solver, CLARABEL):
        return cp.CLARABEL
    return cp.SCS if isinstance(solver, SCS) else str(solver.name())


def is_affine_atom(expression: cp.Expression) -> bool:
    return isinstance(expression, AffAtom)


def arguments_of(expression: cp.Expression) -> list[cp.Expression]:
    """An atom's arguments. A variable or a constant has none."""
    return list(expression.args)  # type: ignore[attr-defined]


def nests_a_problem(node: Any) -> bool:
    """Whether it holds a `partial_optimize`, which cvxpy cannot copy or wrap as it does atoms."""
    return isinstance(node, PartialProblem) or any(map(nests_a_problem, node.args))


def with_arguments(node: Node, arguments: Sequence[cp.Expression]) -> Node:
    """The same atom or constraint, applied to other arguments."""
    return node.copy(list(arguments))


def declared_attributes(variable: cp.Variable) -> dict[str, Any]:
    """The attributes that a variable was given, such as `nonneg=True`."""
    given = variable.attributes.items()
    return {name: value for name, value in given if value is not None and value is not False}


def set_value_unchecked(variable: cp.Variable, value: FloatArray) -> None:
    """Unlike assigning to `value`, this takes a point outside the variable's domain."""
    variable.save_value(value)


def adopt_solution(problem: cp.Problem, solution: CvxpySolution) -> None:
    """Set a problem's status, and the values of its variables and duals."""
    problem.unpack(solution)


def new_solver_stats(name: str, seconds: float, n_iter: int) -> SolverStats:
    return SolverStats(name, seconds, setup_time=0.0, num_iters=n_iter, extra_stats=None)


def set_solver_stats(problem: cp.Problem, stats: SolverStats) -> None:
    """Set `problem.solver_stats`, which has no setter and which `unpack` leaves stale."""
    problem._solver_stats = stats


def through_variable(vector: cp.Expression) -> cp.Expression:
    """The same affine vector, which cvxpy compiles as a new variable that is constrained to it.

    cvxpy does that for a running sum. A variable of our own would need a constraint that users
    can drop, and would leave the objective without a value where only `coef` has one.
    """
    padded = cp.vstack([vector, np.zeros(vector.size)])
    return cp.cumsum(padded, axis=0)[0]


class QuietProblem(cp.Problem):
    """A problem without cvxpy's warning about accuracy, for a caller that checks it itself.

    A warning filter would do the same, but all threads share the filters.
    """

    def unpack_results(self, solution: Any, chain: Any, inverse_data: Any) -> None:
        found = chain.invert(solution, inverse_data)
        name = chain.solver.name()
        if found.status in cp.settings.ERROR:
            raise cp.SolverError(
                f"Solver {name!r} failed. Try another solver, or solve with verbose=True for more "
                "information."
            )
        self.unpack(found)
        set_solver_stats(self, SolverStats.from_dict(found.attr, name))


class TimedProblem(QuietProblem):
    """A problem that notes when compiling ends, and can then add to the solver's options.

    `solve` hands one dict of options first to `get_problem_data` and then to the solver.
    """

    def __init__(self, posed: cp.Problem, late_options: Callable[[], dict[str, Any]]) -> None:
        super().__init__(posed.objective, posed.constraints)
        self._late_options = late_options
        self.compiled_at: float | None = None  # by `perf_counter`
        self.added_options: dict[str, Any] = {}

    def get_problem_data(self, *args: Any, **kwargs: Any) -> Any:
        compiled = super().get_problem_data(*args, **kwargs)
        self.compiled_at = perf_counter()
        self.added_options = self._late_options()
        call = inspect.signature(super().get_problem_data).bind(*args, **kwargs)
        options = call.arguments.get("solver_opts", {})
        options.update(self.added_options | options)
        return compiled
