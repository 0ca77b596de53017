"""How one algorithm is run on one problem, and scored."""

import copy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pymoo.core.problem import Problem

from costfront._method import Method
from costfront.moba.core.algorithms import convert_start
from costfront.moba.core.budget import spend_budget
from costfront.moba.core.forms import form_for_run
from costfront.moba.core.indicators import ReferenceFront
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.algorithms.archive import Checkpoint, RunArchive
from costfront.studies.algorithms.task import StudyTask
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
        method = method.copy()
        posed = given.problem
        if isinstance(posed, AbstentionProblem):
            posed = form_for_run(posed, posed.form_name or self.form, seed)
            method = method._replace(optimizer=convert_start(method.optimizer, posed))
        else:
            posed = copy.deepcopy(posed)
        task = StudyTask(posed, archive, clock)
        with clock.running():
            spend_budget(task, method, seed)
            seconds = clock.read()
        return [
            {"n_evals": budget, "solve_time": seconds} | self._score(given.reference, checkpoint)
            for budget, checkpoint in zip(self.budgets, archive.checkpoints(), strict=True)
        ]

    def _score(self, reference: ReferenceFront, checkpoint: Checkpoint) -> Row:
        F = checkpoint.F
        row: Row = {"hv_ratio": reference.hv_ratio(F), "igd_plus": reference.igd_plus(F)}
        if self.keep_fronts:
            row["F"] = F
            row["feasible_share"] = checkpoint.feasible_share
            row["recall"] = reference.recall(F)
        return row
