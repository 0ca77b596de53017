"""How one algorithm is run on one problem, and scored."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from costfront.common.method import Method
from costfront.common.types import FloatArray
from costfront.multiobjective.archive import Archive
from costfront.multiobjective.benchmark import Benchmark
from costfront.multiobjective.budget import spend_budget
from costfront.multiobjective.indicators import ReferenceFront
from costfront.studies.algorithms.task import Checkpoint, RunLog, StudyTask
from costfront.studies.runner.clock import Clock
from costfront.studies.runner.runs import Row


class StudyProblem(NamedTuple):
    """A problem with its front, found once for all workers. A run gives a row per budget."""

    benchmark: Benchmark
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

    def run(self, given: StudyProblem, method: Method, seed: int, clock: Clock) -> list[Row]:
        benchmark = given.benchmark
        method = method.copy()
        posed, algorithm = benchmark.pose(self.form, seed, method.optimizer)

        # pymoo's problems of mixed variables hold each point as one dict.
        width = 1 if hasattr(posed, "vars") else posed.n_var
        archive = Archive(posed.n_obj, width if self.keep_points else 0, paused=clock.stopped)
        log = RunLog(archive, given.budgets)
        task = StudyTask(posed, benchmark.violation, log, clock)
        with clock.running():
            spend_budget(task, method._replace(optimizer=algorithm), seed)
            seconds = clock.read()
            checkpoints = log.checkpoints()

        rows = []
        for budget, checkpoint in zip(given.budgets, checkpoints, strict=True):
            row: Row = {"n_evals": budget, "solve_time": seconds, "checksum": log.checksum}
            row["first_feasible"] = log.first_feasible
            if self.keep_points:
                row["X"] = benchmark.own_variables(posed, checkpoint.X)
            rows.append(row | self._score(given.reference, checkpoint))
        return rows

    def _score(self, reference: ReferenceFront | None, checkpoint: Checkpoint) -> Row:
        """Without a reference, F waits for the study's other runs."""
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
