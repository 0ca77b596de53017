"""How one algorithm is run on one problem, and scored."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from costfront.common.method import Method
from costfront.common.types import FloatArray
from costfront.multiobjective.indicators import ReferenceFront
from costfront.multiobjective.task import Budget, Task, spend_budget
from costfront.studies.algorithms.run_log import Checkpoint, RunLog
from costfront.studies.algorithms.study_problems import StudyProblem
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row

_WARM_UP_EVALUATIONS = 500  # a few generations of a usual population


class Contest(NamedTuple):
    """A problem with any front that we have proven, and the evaluations that each give a row."""

    problem: StudyProblem
    reference: ReferenceFront | None
    budgets: list[int]


@dataclass(frozen=True)
class AlgorithmProtocol:
    """What all runs of `compare_algorithms` share."""

    method_column: ClassVar[str] = "algorithm"
    failed_row: ClassVar[Row] = {}  # `compare_algorithms` repeats it at each budget

    form: str
    keep_fronts: bool
    keep_points: bool

    def needs_warm_up(self, time_limit: float | None) -> bool:
        """Evaluations may be dear, so extra ones are spent only where time decides the score."""
        return time_limit is not None

    def warm_up(self, contest: Contest, method: Method, seed: int, clock: Clock) -> None:
        budget = min(contest.budgets[-1], _WARM_UP_EVALUATIONS)
        self._search(contest.problem, [budget], method, seed, clock)

    def run(self, contest: Contest, method: Method, seed: int, clock: Clock) -> list[Row]:
        posed, log, seconds = self._search(contest.problem, contest.budgets, method, seed, clock)
        rows = []
        for budget, checkpoint in zip(contest.budgets, log.checkpoints(), strict=True):
            row: Row = {"n_evals": budget, "solve_time": seconds, "checksum": log.checksum}
            row["first_feasible"] = log.first_feasible
            if self.keep_points:
                row["X"] = posed.own_variables(checkpoint.X)
            rows.append(row | self._score(contest.reference, checkpoint))
        return rows

    def _search(
        self, problem: StudyProblem, budgets: list[int], method: Method, seed: int, clock: Clock
    ) -> tuple[StudyProblem, RunLog, float]:
        """The problem as this run saw it, what the run evaluated, and its seconds."""
        method = method.copy()
        posed, algorithm = problem.pose(self.form, seed, method.optimizer)
        log = RunLog(posed, budgets, clock, self.keep_points)
        budget = Budget(budgets[-1], clock.is_past_limit)
        task = Task(posed.problem, budget, posed.values, log.add, posed.shown_attribute)
        with clock.running():
            spend_budget(task, method._replace(optimizer=algorithm), seed)
            return posed, log, clock.read()

    def _score(self, reference: ReferenceFront | None, checkpoint: Checkpoint) -> Row:
        """Without a proven front, the row keeps F, and is scored once all runs have ended."""
        row: Row = {"violation": checkpoint.violation, "n_evals_made": checkpoint.n_evals}
        if self.keep_fronts or reference is None:
            row |= {"F": checkpoint.F, "feasible_share": checkpoint.feasible_share}
        if reference is None:
            return row
        return row | self.indicators(reference, checkpoint.F)

    def indicators(self, reference: ReferenceFront | None, F: FloatArray) -> Row:
        """No reference means here that no run found a feasible point."""
        if reference is None:
            return {"hv_ratio": 0.0, "igd_plus": float("inf"), "recall": 0.0}
        row: Row = {"hv_ratio": reference.hv_ratio(F), "igd_plus": reference.igd_plus(F)}
        if self.keep_fronts:
            row["recall"] = reference.recall(F)
        return row
