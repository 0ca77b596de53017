"""How one algorithm is run on one problem, and scored."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.problem import Problem
from pymoo.termination.max_gen import MaximumGenerationTermination

from costfront._conditions import restoring_filters
from costfront._method import BudgetSpent, Method
from costfront.moba.core.algorithms import convert_start, run
from costfront.moba.core.indicators import ReferenceFront
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.algorithms.archive import Checkpoint, RunArchive
from costfront.studies.algorithms.task import BudgetedProblem
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row


class ProblemWithFront(NamedTuple):
    """A problem with its front, which is found once and not in every worker."""

    problem: Problem
    reference: ReferenceFront


@dataclass(frozen=True)
class AlgorithmProtocol:
    """What all runs of `compare_algorithms` share. A run gives a row at each of the `budgets`."""

    method_column: ClassVar[str] = "algorithm"

    form: str
    budgets: list[int]
    keep_fronts: bool

    def failed_rows(self) -> list[Row]:
        return [{"n_evals": budget} for budget in self.budgets]

    def run(self, given: ProblemWithFront, method: Method, seed: int, clock: Clock) -> list[Row]:
        archive = RunArchive(given.problem.n_obj, self.budgets, clock)
        search = self._prepare(given.problem, method, seed, archive, clock)
        with clock.running():
            with suppress(BudgetSpent), restoring_filters():
                returned = search()
                if isinstance(returned, Algorithm) and archive.n_evals == 0:
                    raise TypeError(
                        "The function returned a pymoo algorithm without running it. Run it with "
                        "pymoo.optimize.minimize(task, algorithm, ('n_eval', task.n_evals), "
                        "seed=seed)"
                    )
            seconds = clock.read()
        return [
            {"n_evals": budget, "solve_time": seconds} | self._score(given.reference, checkpoint)
            for budget, checkpoint in zip(self.budgets, archive.checkpoints(), strict=True)
        ]

    def _prepare(
        self, problem: Problem, method: Method, seed: int, archive: RunArchive, clock: Clock
    ) -> Callable[[], Any]:
        """The search as one call, so that setting it up is off the clock."""
        has_forms = isinstance(problem, AbstentionProblem)
        posed = problem.form(self.form) if has_forms else copy.deepcopy(problem)
        task = BudgetedProblem(posed, archive, clock)

        algorithm = method.optimizer
        if callable(algorithm) and not isinstance(algorithm, type):
            method = method.copy()
            return partial(method.optimizer, task, **method.options_with(seed=seed))
        if has_forms:
            algorithm = convert_start(algorithm, posed)
        options = {"seed": seed} | method.options
        return partial(_spend_budget, task, algorithm, archive, **options)

    def _score(self, reference: ReferenceFront, checkpoint: Checkpoint) -> Row:
        F = checkpoint.F
        row: Row = {"hv_ratio": reference.hv_ratio(F), "igd_plus": reference.igd_plus(F)}
        if self.keep_fronts:
            row["F"] = F
            row["feasible_share"] = checkpoint.feasible_share
            row["recall"] = reference.recall(F)
        return row


def _spend_budget(
    task: BudgetedProblem, algorithm: Any, archive: RunArchive, **options: Any
) -> None:
    """Run a pymoo algorithm until it has used all of its evaluations."""
    ended = run(task, algorithm, ("n_eval", task.n_evals), **options).algorithm
    if not isinstance(ended.termination, MaximumGenerationTermination):
        return
    # RVEA turns the budget into generations, and too few of them.
    while archive.n_evals < task.n_evals and not ended.termination.force_termination:
        before = archive.n_evals
        with np.errstate(divide="ignore", invalid="ignore"):
            ended.next()
        if archive.n_evals == before:
            break
