"""Read a study's table: how well each run ended, and what it spent to reach an accuracy."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from costfront._checks import check_choice, check_number, listing

GAP_FLOOR = 1e-12  # Smaller gaps are rounding, and tie.
EFFORTS = ("solve_time", "n_iter", "passes", "time", "iteration")
_HIGHER_IS_BETTER = ("hv_ratio", "recall", "feasible_share")


class Runs(NamedTuple):
    """A table's rows with the columns `loss` (lower is better) and `failed`."""

    rows: pd.DataFrame
    method: str  # the column that names it
    metric: str
    sign: int = 1  # -1 where the loss is minus the metric

    def metric_of(self, loss: Any) -> Any:
        if self.sign > 0:
            return loss
        return 1 - loss if self.metric == "hv_ratio" else 0 - loss  # -loss could print as -0.0

    def blocks(self) -> pd.DataFrame:
        """A column of losses per method, and a row per problem, or per seed if there is one."""
        rows = self.rows
        block = "problem" if rows["problem"].nunique() > 1 else "seed"
        losses = rows.groupby([block, self.method])["loss"].median().unstack()
        losses = losses[rows[self.method].unique()]
        if losses.isna().any(axis=None):
            row, column = np.argwhere(losses.isna())[0]
            raise ValueError(
                f"{losses.columns[column]!r} has no run on the {block} {losses.index[row]!r}, so "
                "the methods cannot be paired. Run it, or drop that part of the table."
            )
        return losses


def method_column(table: pd.DataFrame) -> str:
    """Whether a table compares solvers or algorithms."""
    return "algorithm" if "algorithm" in table else "solver"


def run_losses(
    table: pd.DataFrame, metric: str | None, higher: bool | None, tol: float | None
) -> Runs:
    """A row per run: how it ended or, with `tol`, what it spent to come that near the optimum."""
    if tol is None:
        return final_losses(table, metric, higher)
    if higher:
        raise ValueError("With tol the metric is what a run spends, so higher is never better.")
    x = metric or ("time" if method_column(table) == "solver" else None)
    runs = efforts_to_reach(all_losses(table), effort_column(table, x), tol)
    return runs._replace(rows=runs.rows.assign(failed=np.isinf(runs.rows["loss"])))


def final_losses(table: pd.DataFrame, metric: str | None, higher: bool | None = None) -> Runs:
    """A row per run, as it ended."""
    method = method_column(table)
    rows, metric = _checked(table, metric or ("solve_time" if method == "solver" else "hv_ratio"))
    if "n_evals" in rows:
        budget = rows.groupby(["problem", method])["n_evals"].transform("max")
        if (budget.groupby(rows["problem"]).nunique() > 1).any():
            raise ValueError("The algorithms had different budgets. Keep the rows of one n_evals.")
        rows = rows[~(rows["n_evals"] < budget)]
    if "iteration" in rows:
        iteration = rows["iteration"].astype(float)
        last = iteration.groupby([rows["problem"], rows[method], rows["seed"]]).transform("max")
        rows = rows[~(iteration < last)]
    return _with_losses(rows, method, metric, higher)


def all_losses(table: pd.DataFrame, metric: str | None = None) -> Runs:
    """Every row, with its distance from the optimum as the loss. Only a crash counts as failed."""
    method = method_column(table)
    rows, metric = _checked(table, metric or ("gap" if method == "solver" else "hv_ratio"))
    runs = _with_losses(rows, method, metric, None)
    return runs._replace(rows=runs.rows.assign(failed=rows[metric].isna()))


def effort_column(table: pd.DataFrame, x: str | None) -> str:
    """The column that says what had been spent at each row."""
    if method_column(table) == "algorithm":
        if "n_evals" not in table:
            raise ValueError(
                "The table has no n_evals. Run compare_algorithms(..., checkpoints=20)."
            )
        return check_choice("x", x or "n_evals", ["n_evals"])
    if x is None:
        counted = "passes" in table and not (table["passes"].isna() & table["gap"].notna()).any()
        x = "passes" if counted else "time"
    twins = [("time", "solve_time"), ("iteration", "n_iter"), ("passes",)]
    check_choice("x", x, EFFORTS)
    if not (found := [name for names in twins if x in names for name in names if name in table]):
        raise ValueError(f"The table has no {x}. Run compare_solvers(..., trace=True).")
    return found[0]


def solvers_without(table: pd.DataFrame, x: str) -> list[Any]:
    """The solvers that gave answers but no x, as a cone solver gives no passes."""
    if "gap" not in table:
        return []
    counts = table[table["gap"].notna()].groupby("solver")[x].count()
    return list(counts.index[counts == 0])


def efforts_to_reach(runs: Runs, x: str, tol: float) -> Runs:
    """A row per run, whose loss is what it spent to get within `tol`: infinite if it never did."""
    rows, tol = runs.rows, check_number("tol", tol, 0, strict=True)
    distance = rows["gap"].astype(float) if runs.metric == "gap" else rows["loss"]
    spent = rows[x].astype(float).where((distance <= tol) & ~rows["failed"]).fillna(np.inf)
    by_run = rows.assign(loss=spent).groupby(["problem", runs.method, "seed"], sort=False)
    return Runs(by_run.agg({"loss": "min", "failed": "any"}).reset_index(), runs.method, x)


def _checked(table: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, str]:
    method = method_column(table)
    needed = ["problem", method, "status" if method == "solver" else "seed"]
    needed += [metric] * (metric in (*EFFORTS, *_HIGHER_IS_BETTER, "gap", "igd_plus"))
    if (missing := [name for name in needed if name not in table]) or table.empty:
        lack = f"the columns {listing(missing)}" if missing else "rows"
        raise ValueError(f"The table lacks {lack}. Pass one from compare_{method}s.")
    numeric = [*table.select_dtypes(["number", "bool"]), *needed[3:]]
    check_choice("metric", metric, dict.fromkeys(map(str, numeric)))
    return table.assign(seed=table.get("seed", 0)).reset_index(drop=True), metric


def _with_losses(rows: pd.DataFrame, method: str, metric: str, higher: bool | None) -> Runs:
    values = rows[metric].astype(float)
    failed = rows["status"] != "optimal" if method == "solver" else values.isna()
    if (unknown := values.isna() & ~failed).any():
        raise ValueError(
            f"{listing(rows.loc[unknown, method].unique())} reported no {metric}. "
            "Use another metric, or drop those rows."
        )
    if metric in EFFORTS:  # Quickly wrong is not quick.
        values = values.mask(failed)
    elif metric == "gap":
        values = values.clip(lower=GAP_FLOOR)
    sign = -1 if (metric in _HIGHER_IS_BETTER if higher is None else higher) else 1
    shortfall = metric == "hv_ratio" and sign < 0
    loss = (1 - values).fillna(1) if shortfall else (sign * values).fillna(np.inf)
    return Runs(rows.assign(loss=loss, failed=failed), method, metric, sign)
