"""What a study needs of a problem, and how ours and any other pymoo problem give it."""

import copy
from typing import Any, NamedTuple, Protocol

import numpy as np
from pymoo.core.meta import Meta
from pymoo.core.problem import Problem

from costfront.common.conditions import TooLargeError
from costfront.common.types import FloatArray
from costfront.multiobjective.forms import View
from costfront.multiobjective.indicators import ReferenceFront
from costfront.multiobjective.run_pymoo import convert_start

_EQUALITY_TOL = 1e-4  # pymoo's tolerance for an equality constraint


class Benchmark(Protocol):
    """A problem of a study. `posed` is what `pose` made of it for one run."""

    @property
    def problem(self) -> Problem: ...

    def objective_names(self) -> tuple[str, ...]: ...

    def reference(self) -> ReferenceFront | None:
        """What runs are measured against, if it is known."""

    def form_name(self, wanted: str) -> str:
        """The form in which the runs see it. One that is in a form already stays in that."""

    def pose(self, wanted: str, seed: int, algorithm: Any) -> tuple[Problem, Any]:
        """One run's own problem, and the algorithm with any start in that problem's variables."""

    def violation(self, posed: Any, X: Any, out: dict[str, Any]) -> FloatArray:
        """Each point's total, which is 0 where it is feasible."""

    def own_variables(self, posed: Any, X: Any) -> Any: ...


def as_benchmark(problem: Problem) -> Benchmark:
    """One of pymoo's wrappers may have changed a problem of ours, which then proves nothing."""
    if isinstance(problem, View) and not isinstance(problem, Meta):
        return _Proven(problem)
    return _Plain(problem)


class _Proven(NamedTuple):
    problem: View

    def objective_names(self) -> tuple[str, ...]:
        return self.problem._original._objective_names

    def reference(self) -> ReferenceFront | None:
        original = self.problem._original
        try:
            F = original.outer_front()
        except TooLargeError:
            return None
        return ReferenceFront(
            F, original._resolution(), complete=True, is_bound=not original._is_exact()
        )

    def form_name(self, wanted: str) -> str:
        if self.problem.form_name == "scrambled":
            return f"scrambled by seed {self.problem.seed}"
        return self.problem.form_name or self.problem._check_form(wanted)

    def pose(self, wanted: str, seed: int, algorithm: Any) -> tuple[Problem, Any]:
        if algorithm is None:
            algorithm = self.problem._original._default_algorithm()
        if self.problem is not self.problem._original:
            return copy.deepcopy(self.problem), algorithm
        posed = self.problem._form_for_run(self.form_name(wanted), seed)
        return posed, convert_start(algorithm, posed)

    def violation(self, posed: View, X: Any, out: dict[str, Any]) -> FloatArray:
        return posed._violation(X, out["G"])

    def own_variables(self, posed: View, X: Any) -> FloatArray:
        return posed._decode(X)


class _Plain(NamedTuple):
    problem: Problem

    def objective_names(self) -> tuple[str, ...]:
        return tuple(f"f{k + 1}" for k in range(self.problem.n_obj))

    def reference(self) -> ReferenceFront | None:
        front = self.problem.pareto_front()
        if front is None or not np.size(front):
            return None
        return ReferenceFront(np.reshape(front, (-1, self.problem.n_obj)).astype(float))

    def form_name(self, wanted: str) -> str:
        return "plain"

    def pose(self, wanted: str, seed: int, algorithm: Any) -> tuple[Problem, Any]:
        return copy.deepcopy(self.problem), algorithm

    def violation(self, posed: Problem, X: Any, out: dict[str, Any]) -> FloatArray:
        violation = out["G"].clip(0).sum(axis=1)
        violation += (np.abs(out["H"]) - _EQUALITY_TOL).clip(0).sum(axis=1)
        if posed.has_bounds() and X.ndim == 2:  # A point outside them could beat the front.
            violation += np.maximum(posed.xl - X, X - posed.xu).clip(0).sum(axis=1)
        is_usable = np.isfinite(out["F"]).all(axis=1) & ~np.isnan(violation)
        return np.where(is_usable, violation, np.inf)

    def own_variables(self, posed: Problem, X: Any) -> Any:
        return X
