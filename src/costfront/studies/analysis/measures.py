"""Read a study's table: how well each run did, as a measure of which less is always better."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from costfront._checks import check_choice, listing
from costfront.studies.analysis.comparable import (
    check_distinct_runs,
    check_same_settings,
    has_details,
)

EFFORTS = ("solve_time", "n_iter", "passes", "time", "iteration")
_HIGHER_IS_BETTER = ("hv_ratio", "recall", "feasible_share")
_OUR_METRICS = (*EFFORTS, *_HIGHER_IS_BETTER, "gap", "igd_plus")
_HOW_TO_GET = dict.fromkeys(["recall", "feasible_share"], "It needs keep_fronts=True. ")
_GAP_FLOOR = 1e-12  # Smaller gaps are rounding, and tie.


@dataclass(frozen=True)
class Measures:
    """A table's rows with two more columns, `measure` and `failed`.

    The measure is the metric itself where lower is better. Otherwise it is 1 - hv_ratio, or minus
    any other metric.
    """

    rows: pd.DataFrame
    method_column: str
    metric: str
    higher_is_better: bool = False

    def assign(self, **columns: Any) -> Self:
        """A copy with these columns set."""
        return replace(self, rows=self.rows.assign(**columns))

    def to_metric(self, measure: Any) -> Any:
        """The value of the metric that a measure stands for."""
        if not self.higher_is_better:
            return measure
        if self.metric == "hv_ratio":
            return 1 - measure
        return 0 - measure  # -measure could print as -0.0

    def paired(self) -> pd.DataFrame:
        """Medians: a column per method, and a row per problem, or with one problem per seed."""
        block = "problem" if self.rows["problem"].nunique() > 1 else "seed"
        return self.medians_by(block)

    def medians_by(self, block: str) -> pd.DataFrame:
        """Medians: a column per method, and a row per problem or per seed, with none missing."""
        medians = self.rows.groupby([block, self.method_column])["measure"].median().unstack()
        medians = medians[self.rows[self.method_column].unique()]
        if medians.isna().any(axis=None):
            row, column = np.argwhere(medians.isna())[0]
            missing = medians.index.tolist()[row]  # NumPy's own integer prints as np.int64(4)
            raise ValueError(
                f"{medians.columns[column]!r} has no run on the {block} {missing!r}, so "
                "the methods cannot be paired. Run it, or drop that part of the table, as "
                f"table[table[{block!r}].isin(mine[{block!r}])] does."
            )
        return medians


def method_column(table: pd.DataFrame) -> str:
    """Whether a table compares solvers or algorithms."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            "Expected the table of compare_solvers or compare_algorithms, got a "
            f"{type(table).__name__}."
        )
    return "algorithm" if "algorithm" in table else "solver"


def final_measures(
    table: pd.DataFrame, metric: str | None = None, higher_is_better: bool | None = None
) -> Measures:
    """A row per run, as it ended."""
    method = method_column(table)
    metric = metric or {"solver": "solve_time", "algorithm": "hv_ratio"}[method]
    rows = _checked_rows(table, metric)

    # Rows are dropped by `<`, which keeps a failed run whose count is missing.
    if "n_evals" in rows:
        budget = rows.groupby(["problem", method])["n_evals"].transform("max")
        if (budget.groupby(rows["problem"]).nunique() > 1).any():
            raise ValueError("The algorithms had different budgets. Keep the rows of one n_evals.")
        rows = rows[~(rows["n_evals"] < budget)]
    if "iteration" in rows:
        iteration = rows["iteration"].astype(float)
        last = iteration.groupby([rows["problem"], rows[method], rows["seed"]]).transform("max")
        rows = rows[~(iteration < last)]
    return _measure(rows, metric, higher_is_better)


def distances_from_optimum(table: pd.DataFrame, metric: str | None = None) -> Measures:
    """Every iterate or checkpoint of every run. Only a crash counts as failed."""
    metric = metric or {"solver": "gap", "algorithm": "hv_ratio"}[method_column(table)]
    rows = _checked_rows(table, metric)
    return _measure(rows, metric, None).assign(failed=rows[metric].isna())


def _checked_rows(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A copy of the table that has a seed in every row, and a fresh index."""
    method = method_column(table)
    needed = ["problem", method, "status" if method == "solver" else "seed"]
    if metric in _OUR_METRICS:
        needed.append(metric)
    missing = [name for name in needed if name not in table]
    if missing or table.empty:
        lack = f"the columns {listing(missing)}" if missing else "rows"
        raise ValueError(f"The table lacks {lack}. Pass one from compare_{method}s.")
    if metric == "first_feasible" and metric not in table:
        raise ValueError(
            "The table has no first_feasible. Run compare_algorithms(..., details=True)."
        )
    if metric not in _OUR_METRICS:
        numeric = table.select_dtypes(["number", "bool"]).columns
        check_choice("metric", metric, dict.fromkeys(map(str, numeric)))
    rows = table.assign(seed=table.get("seed", 0)).reset_index(drop=True)
    if not has_details(rows, method):
        return rows

    check_same_settings(rows, method)
    if method == "algorithm":
        if "n_evals" in rows:  # A run without checkpoints was scored at its budget.
            rows["n_evals"] = rows["n_evals"].fillna(rows["budget"])
        check_distinct_runs(rows)
    return rows


def _measure(rows: pd.DataFrame, metric: str, higher_is_better: bool | None) -> Measures:
    method = method_column(rows)
    values = rows[metric].astype(float)
    if metric == "first_feasible" and "n_evals" in rows:  # The table may end before the runs did.
        values = values.mask(values > rows["n_evals"])

    if method == "solver":
        failed = rows["status"] != "optimal"
    elif metric in _OUR_METRICS and "hv_ratio" in rows:
        # After a concat, a run that went well may lack a time or a recall.
        failed = values.isna() & rows["hv_ratio"].isna()
    else:
        failed = values.isna()
    unreported = values.isna() & ~failed
    if unreported.any():
        raise ValueError(
            f"{listing(rows.loc[unreported, method].unique())} reported no {metric}. "
            f"{_HOW_TO_GET.get(metric, '')}Use another metric, or drop those rows."
        )
    if metric in EFFORTS:  # Quickly wrong is not quick.
        values = values.mask(failed)
    elif metric == "gap":
        values = values.clip(lower=_GAP_FLOOR)

    # A run without a value gets the worst that there is.
    if higher_is_better is None:
        higher_is_better = metric in _HIGHER_IS_BETTER
    if not higher_is_better:
        measure = values.fillna(np.inf)
    elif metric == "hv_ratio":
        measure = (1 - values).fillna(1)
    else:
        measure = (-values).fillna(np.inf)
    return Measures(rows.assign(measure=measure, failed=failed), method, metric, higher_is_better)
