"""How well each run did by a metric, and in what order that puts the runs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from costfront.common.checks import check_number, listing
from costfront.common.types import BoolArray, FloatArray
from costfront.coslap.solution import proves_optimal
from costfront.studies.analysis.checked_table import Study
from costfront.studies.analysis.metrics import StudyMetric, find_metric

ALGORITHM_TOL = 0.1  # the 1 - hv_ratio at which an algorithm's cost is read by default
_GAP_FLOOR = 1e-12  # Smaller gaps are rounding, and tie.


@dataclass(frozen=True)
class Measures:
    """A study's rows with more columns.

    `value` is the metric, or the worst that there is for a run without one. `measure` orders the
    runs, the least first. `failed` marks a run that crashed, or did not reach the accuracy.

    A cost `is_bracketed` if some iterates before it were not seen, as between reruns. Where either
    of two runs is so, one is cheaper only if its `most` is below the other's `least`. `least` is
    the cost of the last row before the first accurate one, if that is bracketed. `most` is the cost
    from which the run stayed accurate, since a rerun may miss a brief dip below the tolerance.
    """

    rows: pd.DataFrame
    method: str
    metric: StudyMetric
    accuracy: str | None = None  # at which a cost was read

    @property
    def words(self) -> str:
        """What is compared, for a caption."""
        if self.accuracy is None:
            return self.metric.words
        return f"{self.metric.words} to reach {self.accuracy}"

    @cached_property
    def methods(self) -> list[Any]:
        """In the table's order."""
        return list(self.rows[self.method].unique())

    def assign(self, **columns: Any) -> Self:
        """A copy with these columns set."""
        return replace(self, rows=self.rows.assign(**columns))

    def ordered_by(self, measure: pd.Series) -> Self:
        """A copy with another `measure`, which is exact."""
        return self.assign(measure=measure, least=measure, most=measure, is_bracketed=False)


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
    if found.name == "anytime":
        rows = rows.assign(anytime=_anytime_scores(study))
    measures = _measure(rows, study.method, found)
    if found.name == "hv_ratio" and found.higher_is_better:
        return measures.ordered_by(_standing(measures.rows))
    return measures


def _anytime_scores(study: Study) -> FloatArray:
    """Each run's mean hv_ratio over its budget. A checkpoint's value holds until the next."""
    study = study.at_same_checkpoints()
    n_evals = study.numbers("n_evals")
    is_last = study.rows["is_last"].to_numpy()
    held_for = np.where(is_last, 0, np.diff(n_evals, append=0))
    areas = np.add.reduceat(study.numbers("hv_ratio") * held_for, study.starts)
    return areas / n_evals[is_last]


def measures_to_rank(
    study: Study, metric: str | None, higher_is_better: bool | None, tol: float | None
) -> Measures:
    """As `measure_runs`, but refuse to rank a solver last because its cost is unknown."""
    measures = measure_runs(study, metric, higher_is_better, tol)
    unknown = uncounted(study, measures.metric)
    if unknown:
        raise ValueError(
            f"{listing(unknown)} reported no {measures.metric.name}, or only a lower bound. Rank "
            "by time, or drop those rows."
        )
    return measures


def uncounted(study: Study, metric: StudyMetric) -> list[Any]:
    """The solvers that gave answers but not this cost, as a cone solver gives no passes."""
    if not (study.of_solvers and metric.is_cost):
        return []
    rows = study.rows
    has_answer = rows["gap"].notna() if "gap" in rows else rows["status"] == "optimal"
    return list(rows.loc[has_answer & rows[metric.spent_in].isna(), "solver"].unique())


def costs_to_reach(study: Study, cost: StudyMetric, tol: float | None) -> Measures:
    """What each run had spent when it first was accurate enough, or else infinity."""
    study = study.at_same_checkpoints()
    is_accurate, accuracy = accurate_rows(study, tol)
    first = first_costs(study, cost, is_accurate)
    rows = study.rows[study.rows["is_last"]].assign(value=first, failed=np.isinf(first))
    measures = Measures(rows, study.method, cost, accuracy).ordered_by(rows["value"])
    if not study.of_solvers:  # Algorithms are all seen at the same checkpoints.
        return measures
    return measures.assign(**_brackets(study, cost, is_accurate, first))


def first_costs(study: Study, cost: StudyMetric, is_accurate: BoolArray) -> FloatArray:
    """For each run, the cost of its first accurate row, or infinity."""
    if study.of_solvers:
        _check_stopped_by_itself(study.rows[is_accurate & ~study.rows["is_traced"]], cost)
    spent = study.numbers(str(cost.spent_in))
    return np.minimum.reduceat(np.where(is_accurate & (spent >= 0), spent, np.inf), study.starts)


def _brackets(
    study: Study, cost: StudyMetric, is_accurate: BoolArray, first: FloatArray
) -> dict[str, Any]:
    """The columns `is_bracketed`, `least` and `most`, as `Measures` explains them."""
    starts = study.starts
    run = study.rows["run"].to_numpy()
    spent = study.numbers(str(cost.spent_in))
    row = np.arange(len(run))
    ends = np.append(starts[1:], len(run))
    first_accurate = np.minimum.reduceat(np.where(is_accurate, row, ends[run]), starts)
    last_inaccurate = np.maximum.reduceat(np.where(is_accurate, starts[run] - 1, row), starts)

    follows_a_gap = np.diff(study.numbers("iteration"), prepend=np.nan) > 1
    follows_a_gap[starts] = False
    is_bracketed = np.logical_or.reduceat(follows_a_gap & (row <= first_accurate[run]), starts)

    least = np.where(is_bracketed & np.isfinite(first), spent[first_accurate - 1], first)
    stays_from = last_inaccurate + 1
    most = np.where(stays_from < ends, spent[np.minimum(stays_from, ends - 1)], np.inf)
    return {"is_bracketed": is_bracketed, "least": least, "most": np.fmax(most, first)}


def accurate_rows(study: Study, tol: float | None) -> tuple[BoolArray, str]:
    """Which rows are within the accuracy, and that accuracy in words."""
    rows = study.rows
    if tol is None and study.of_solvers:
        of_iterate = proves_optimal(study.numbers("gap"), study.numbers("objective"))
        return np.where(rows["is_traced"], of_iterate, rows["status"] == "optimal"), "optimal"

    tol = check_number("tol", ALGORITHM_TOL if tol is None else tol, 0, strict=True)
    if study.of_solvers:
        return study.numbers(find_metric(study, "gap").name) <= tol, f"a gap of {tol:g}"
    lacking = 1 - study.numbers(find_metric(study, "hv_ratio").name)
    return lacking <= tol, f"an hv_ratio of {1 - tol:.10g}"


def _check_stopped_by_itself(answers: pd.DataFrame, cost: StudyMetric) -> None:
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
    if name in ("recall", "feasible_share", "anytime"):
        raise ValueError(f"The metric must be a distance from the optimum, not {name}.")
    found = find_metric(study, name, higher_is_better=name == "hv_ratio")
    return _measure(study.rows, study.method, found).assign(failed=study.rows[name].isna())


def _measure(rows: pd.DataFrame, method: str, metric: StudyMetric) -> Measures:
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
    elif metric.name in ("hv_ratio", "anytime"):
        values = values.fillna(0)
        measure = 1 - values
    else:
        values = values.fillna(-np.inf)
        measure = -values
    return Measures(rows.assign(value=values, failed=failed), method, metric).ordered_by(measure)


def _standing(rows: pd.DataFrame) -> pd.Series:
    """Runs by hv_ratio; where that is 0 by igd_plus; where infeasible by violation; then crashes.

    These four kinds of run get values in [0, 1), [1, 2), [2, 3] and 4. On that one scale, medians
    and differences keep the order.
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
