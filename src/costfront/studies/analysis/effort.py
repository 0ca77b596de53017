"""What each run spent to reach an accuracy: its time, passes, iterations or evaluations."""

from typing import Any

import numpy as np
import pandas as pd

from costfront._checks import check_choice, check_number
from costfront.studies.analysis.comparable import check_same_checkpoints, has_details
from costfront.studies.analysis.measures import (
    EFFORTS,
    Measures,
    distances_from_optimum,
    final_measures,
    method_column,
)

# The columns that can stand for each effort: a trace's, or failing that the whole run's.
_COLUMNS = {
    "time": ("time", "solve_time"),
    "solve_time": ("time", "solve_time"),
    "iteration": ("iteration", "n_iter"),
    "n_iter": ("iteration", "n_iter"),
    "passes": ("passes",),
}


def measure_runs(
    table: pd.DataFrame, metric: str | None, higher_is_better: bool | None, tol: float | None
) -> Measures:
    """A row per run: how it ended or, with `tol`, what it spent to come that near the optimum."""
    if tol is None:
        return final_measures(table, metric, higher_is_better)
    if higher_is_better:
        raise ValueError("With tol the metric is what a run spends, so higher is never better.")
    if not metric and method_column(table) == "solver":
        metric = "time"
    efforts = efforts_to_reach(distances_for_targets(table), effort_column(table, metric), tol)
    return efforts.assign(failed=np.isinf(efforts.rows["measure"]))


def distances_for_targets(table: pd.DataFrame) -> Measures:
    """Every row's distance from the optimum, where it is fair to ask who came near it first."""
    distances = distances_from_optimum(table)
    if "n_evals" in table and has_details(table, "algorithm"):
        check_same_checkpoints(distances.rows)
    return distances


def effort_column(table: pd.DataFrame, x: str | None) -> str:
    """The column that says what had been spent at each row."""
    if method_column(table) == "algorithm":
        if "n_evals" not in table:
            raise ValueError(
                "The table has no n_evals. Run compare_algorithms(..., checkpoints=20)."
            )
        return check_choice("x", x or "n_evals", ["n_evals"])

    if x is None:
        all_counted = "passes" in table and table.loc[table["gap"].notna(), "passes"].notna().all()
        x = "passes" if all_counted else "time"
    for column in _COLUMNS[check_choice("x", x, EFFORTS)]:
        if column in table:
            return column
    raise ValueError(f"The table has no {x}. Run compare_solvers(..., trace=True).")


def efforts_to_reach(distances: Measures, x: str, tol: float) -> Measures:
    """A row per run, measured by the x that it spent to get within `tol`, or else infinity."""
    tol = check_number("tol", tol, 0, strict=True)
    rows = distances.rows
    distance = rows["measure"]
    if distances.metric == "gap":  # Its measure has a floor, which tol may lie below.
        distance = rows["gap"].astype(float)
    reached = (distance <= tol) & ~rows["failed"]
    spent = rows[x].astype(float).where(reached).fillna(np.inf)

    method = distances.method_column
    by_run = rows.assign(measure=spent).groupby(["problem", method, "seed"], sort=False)
    first_reached = by_run.agg({"measure": "min", "failed": "any"}).reset_index()
    return Measures(first_reached, method, x)


def solvers_without(table: pd.DataFrame, x: str) -> list[Any]:
    """The solvers that gave answers but no x, as a cone solver gives no passes."""
    if "gap" not in table:
        return []
    counts = table[table["gap"].notna()].groupby("solver")[x].count()
    return list(counts.index[counts == 0])
