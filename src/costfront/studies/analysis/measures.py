"""How well each run did by a metric, and in what order that puts the runs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from costfront.common.checks import check_number, listing
from costfront.coslap.solution import proves_optimal
from costfront.studies.analysis.checked_table import Study, check_same_checkpoints
from costfront.studies.analysis.metrics import Metric, find_metric

ALGORITHM_TOL = 0.1  # the 1 - hv_ratio at which an algorithm's cost is read by default
_GAP_FLOOR = 1e-12  # Smaller gaps are rounding, and tie.


@dataclass(frozen=True)
class Measures:
    """A study's rows with three more columns.

    `value` is the metric, or the worst that there is for a run without one. `measure` orders the
    runs, the least first. `failed` marks a run that crashed, or did not reach the accuracy.
    """

    rows: pd.DataFrame
    method: str
    metric: Metric
    accuracy: str | None = None  # at which a cost was read

    @property
    def words(self) -> str:
        """What is compared, for a caption."""
        if self.accuracy is None:
            return self.metric.words
        return f"{self.metric.words} to reach {self.accuracy}"

    @property
    def methods(self) -> list[Any]:
        """In the table's order."""
        return list(self.rows[self.method].unique())

    @property
    def block(self) -> str:
        """What pairs the methods: the problem or, where there is only one, the seed."""
        return "problem" if self.rows["problem"].nunique() > 1 else "seed"

    def assign(self, **columns: Any) -> Self:
        """A copy with these columns set."""
        return replace(self, rows=self.rows.assign(**columns))

    def among(self, methods: list[Any]) -> Self:
        """The rows of some of the methods. On a single problem, those of the seeds that all have.

        So a study with the default seeds pairs with the published runs, which have more.
        """
        rows = self.rows
        is_shared = rows.groupby("seed")[self.method].transform("nunique") == len(self.methods)
        if self.block == "seed" and is_shared.any():
            rows = rows[is_shared]
        return replace(self, rows=rows[rows[self.method].isin(methods)])

    def check_complete(self, block: str) -> None:
        """Refuse methods that were run on different problems, or seeds."""
        sizes = self.rows.groupby([block, self.method]).size().unstack()
        if sizes.isna().any(axis=None):
            row, column = np.argwhere(sizes.isna())[0]
            method = sizes.columns[column]
            raise ValueError(
                f"{method!r} has no run on the {block} {listing(sizes.index[[row]])}, so the "
                f"methods cannot be paired. Keep only the {block}s on which it ran, with "
                f"table[table[{block!r}].isin(...)], or drop it, with "
                f"table[table[{self.method!r}] != {method!r}]."
            )

    def paired(self, column: str = "measure") -> pd.DataFrame:
        """Medians: a column per method, and a row per block. Copies count once."""
        block = self.block
        shared = self.among(self.methods)
        shared.check_complete(block)
        runs = shared.rows.groupby([block, self.method, "checksum"], as_index=False)[
            column
        ].median()
        by_cell = runs.groupby([block, self.method])
        medians = by_cell[column].median().unstack()[self.methods]

        # A block in which every method did just what it did in another is that block again.
        outcomes = by_cell["checksum"].agg(tuple).groupby(block).agg(tuple)
        first_of = {outcome: label for label, outcome in outcomes[::-1].items()}
        originals = pd.Index([first_of[outcome] for outcome in outcomes], name=block)
        return medians.groupby(originals).median()


def measure_runs(
    study: Study,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
) -> Measures:
    """A row per run: how it ended or, for a cost, what it spent to reach an accuracy."""
    defaults = {"solver": ("solve_time", "time"), "algorithm": ("hv_ratio", "n_evals")}
    found = find_metric(study, metric or defaults[study.method][tol is not None], higher_is_better)
    if found.is_cost:
        return costs_to_reach(study, found, tol)
    if tol is not None:
        raise ValueError(
            f"tol is the accuracy at which a cost is read, and {found.name} is no cost. Drop one."
        )
    rows = study.rows[study.rows["is_last"]]
    measures = _measure(rows, study.method, found)
    if found.name == "hv_ratio" and found.higher_is_better:
        return measures.assign(measure=_standing(measures.rows))
    return measures


def measures_to_rank(study: Study, *by: Any) -> Measures:
    """As `measure_runs`, but refuse to rank a solver last because its cost is unknown."""
    measures = measure_runs(study, *by)
    unknown = uncounted(study, measures.metric)
    if unknown:
        raise ValueError(
            f"{listing(unknown)} reported no {measures.metric.name}, or only a lower bound. Rank "
            "by time, or drop those rows."
        )
    return measures


def uncounted(study: Study, metric: Metric) -> list[Any]:
    """The solvers that gave answers but not this cost, as a cone solver gives no passes."""
    if not (study.of_solvers and metric.is_cost):
        return []
    rows = study.rows
    has_answer = rows["gap"].notna() if "gap" in rows else rows["status"] == "optimal"
    return list(rows.loc[has_answer & rows[metric.spent_in].isna(), "solver"].unique())


def costs_to_reach(study: Study, cost: Metric, tol: float | None) -> Measures:
    """What each run had spent when it first was accurate enough, or else infinity."""
    check_same_checkpoints(study)
    rows = study.rows
    is_accurate, accuracy = _accurate_rows(study, tol)
    if study.of_solvers:
        _check_stopped_by_itself(rows[is_accurate & ~rows["is_traced"]], cost)

    spent = rows[cost.spent_in].astype(float).where(is_accurate).fillna(np.inf)
    least = spent.groupby(rows["run"]).transform("min")
    rows = rows.assign(value=least, measure=least, failed=np.isinf(least))
    return Measures(rows[rows["is_last"]], study.method, cost, accuracy)


def _accurate_rows(study: Study, tol: float | None) -> tuple[pd.Series, str]:
    """Which rows are within the accuracy, and that accuracy in words."""
    rows = study.rows
    if tol is None and study.of_solvers:
        is_optimal = rows["status"] == "optimal"
        if rows["is_traced"].any():
            of_iterate = proves_optimal(rows["gap"], rows["objective"])
            is_optimal = is_optimal.mask(rows["is_traced"], of_iterate)
        return is_optimal.astype(bool), "optimal"

    tol = check_number("tol", ALGORITHM_TOL if tol is None else tol, 0, strict=True)
    if study.of_solvers:
        return rows[find_metric(study, "gap").name] <= tol, f"a gap of {tol:g}"
    return 1 - rows[find_metric(study, "hv_ratio").name] <= tol, f"an hv_ratio of {1 - tol:.10g}"


def _check_stopped_by_itself(answers: pd.DataFrame, cost: Metric) -> None:
    """A run that went on to its limit may have been accurate long before, and no row says when."""
    spent = answers.reindex(columns=["passes", "max_passes", "time", "time_limit"]).astype(float)
    at_limit = (spent["passes"] >= spent["max_passes"]) | (spent["time"] >= spent["time_limit"])
    if at_limit.any():
        raise ValueError(
            f"{listing(answers.loc[at_limit, 'solver'].unique())} ran on until the study's limit, "
            f"so the table does not say what {cost.name} it needed. Run compare_solvers(..., "
            'trace=True), or pass metric="gap".'
        )


def distances_from_optimum(study: Study, metric: str | None = None) -> Measures:
    """Every iterate or checkpoint of every run. Only a crash counts as failed."""
    name = metric or ("gap" if study.of_solvers else "hv_ratio")
    if name in ("recall", "feasible_share"):
        raise ValueError(f"The metric must be a distance from the optimum, not {name}.")
    found = find_metric(study, name, higher_is_better=name == "hv_ratio")
    return _measure(study.rows, study.method, found).assign(failed=study.rows[name].isna())


def _measure(rows: pd.DataFrame, method: str, metric: Metric) -> Measures:
    values = rows[metric.name].astype(float)
    if metric.name == "first_feasible":  # The table may end before the runs did.
        values = values.mask(values > rows["n_evals"])

    if method == "solver":
        failed = rows["status"] != "optimal"
    elif metric.name == "first_feasible":
        failed = values.isna()
    else:  # After a concat, a run that went well may lack a time or a recall.
        failed = values.isna() & rows.get("hv_ratio", values).isna()
    unreported = values.isna() & ~failed
    if unreported.any():
        needs = f"It needs {metric.needs}. " if metric.needs else ""
        raise ValueError(
            f"{listing(rows.loc[unreported, method].unique())} reported no {metric.name}. "
            f"{needs}Use another metric, or drop those rows."
        )

    if metric.name == "gap":
        values = values.clip(lower=_GAP_FLOOR)
    if not metric.higher_is_better:
        values = measure = values.fillna(np.inf)
    elif metric.name == "hv_ratio":
        values = values.fillna(0)
        measure = 1 - values
    else:
        values = values.fillna(-np.inf)
        measure = -values
    return Measures(rows.assign(value=values, measure=measure, failed=failed), method, metric)


def _standing(rows: pd.DataFrame) -> pd.Series:
    """Runs by hv_ratio; where that is 0 by igd_plus; where infeasible by violation; then crashes.

    Each of the four takes a stretch of one scale, so that medians and differences keep the order.
    """
    others = rows.reindex(columns=["igd_plus", "violation"]).astype(float)
    is_infeasible = np.isinf(others["igd_plus"])
    distance = others["violation"].where(is_infeasible, others["igd_plus"])
    # Where one run's distance is unknown, it cannot be ordered against any other of its kind.
    kinds = [rows["problem"], is_infeasible, rows["failed"]]
    is_unknown = distance.isna().groupby(kinds).transform("any")
    within_stretch = (1 - 1 / (1 + distance)).mask(is_unknown, 0)

    without_volume = 1 + is_infeasible + within_stretch
    return rows["measure"].where(rows["value"] > 0, without_volume).mask(rows["failed"], 4)
