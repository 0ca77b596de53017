"""How one algorithm is run on one problem, and scored."""

import copy
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pymoo.core.problem import Problem

from costfront._method import Method
from costfront.moba.core.algorithms import convert_start
from costfront.moba.core.budget import spend_budget
from costfront.moba.core.forms import Form, Scrambled, form_for_run
from costfront.moba.core.indicators import ReferenceFront
from costfront.moba.core.problem import AbstentionProblem
from costfront.studies.algorithms.archive import Checkpoint, RunArchive
from costfront.studies.algorithms.task import StudyTask, is_ours
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row


class StudyProblem(NamedTuple):
    """A problem with its front, found once for all workers. A run gives a row per budget."""

    problem: Problem
    reference: ReferenceFront
    budgets: list[int]


@dataclass(frozen=True)
class AlgorithmProtocol:
    """What all runs of `compare_algorithms` share."""

    method_column: ClassVar[str] = "algorithm"

    form: str
    keep_fronts: bool
    keep_points: bool

    def failed_rows(self) -> list[Row]:
        return [{}]  # `compare_algorithms` repeats it at each of the problem's budgets

    def form_of(self, problem: Problem) -> str:
        """The name of the form in which the runs see a problem."""
        if not is_ours(problem):
            return "plain"
        if isinstance(problem, Scrambled):
            return f"{problem.form_name} by seed {problem.seed}"
        return problem.form_name or self.form

    def run(self, given: StudyProblem, method: Method, seed: int, clock: Clock) -> list[Row]:
        method = method.copy()
        posed = given.problem
        if isinstance(posed, AbstentionProblem) and is_ours(posed):
            posed = form_for_run(posed, self.form_of(posed), seed)
            method = method._replace(optimizer=convert_start(method.optimizer, posed))
        else:
            posed = copy.deepcopy(posed)
        # pymoo's problems of mixed variables hold each point as one dict.
        width = 1 if hasattr(posed, "vars") else posed.n_var
        archive = RunArchive(posed.n_obj, width if self.keep_points else 0, given.budgets, clock)
        task = StudyTask(posed, archive, clock)
        with clock.running():
            spend_budget(task, method, seed)
            seconds = clock.read()

        whole_run = {
            "solve_time": seconds,
            "first_feasible": archive.first_feasible,
            "checksum": archive.checksum,
        }
        return [
            {"n_evals": budget} | whole_run | self._score(posed, given.reference, checkpoint)
            for budget, checkpoint in zip(given.budgets, archive.checkpoints(), strict=True)
        ]

    def _score(self, posed: Problem, reference: ReferenceFront, checkpoint: Checkpoint) -> Row:
        F = checkpoint.F
        row: Row = {"hv_ratio": reference.hv_ratio(F), "igd_plus": reference.igd_plus(F)}
        row |= {"violation": checkpoint.violation, "n_evals_made": checkpoint.n_evals}
        if self.keep_fronts:
            row["F"] = F
            row["feasible_share"] = checkpoint.feasible_share
            row["recall"] = reference.recall(F)
        if self.keep_points:
            row["X"] = checkpoint.X
            if isinstance(posed, Form):
                row["X"] = posed.thresholds(checkpoint.X)
        return row
