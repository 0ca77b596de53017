"""The one door through which a study's table is ranked, tested or drawn.

It refuses runs under different protocols and runs that stand twice, and marks copies of one run.
A table may lack columns, as those of release 0.3 do. What it does not record is unknown, and is
held against nothing.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from costfront.common.checks import listing
from costfront.common.conditions import warn
from costfront.common.tables import as_pandas

_PROTOCOL = {
    "algorithm": ["form", "budget", "reference"],
    "solver": ["max_passes", "time_limit", "repeats"],
}
_LIMITS = ("max_passes", "time_limit")  # in which NaN means that there was none
_OUTCOME = ["objective", "gap", "n_iter"]  # of a solver's iterate


class Study(NamedTuple):
    """A table's rows, each run's in order, with these columns for certain.

    `seed`; `run`, a number for each run; `checksum`, which copies of one run share; `is_last`;
    `is_traced`, for a row that says what had been spent by then; and `cut_short`.
    """

    rows: pd.DataFrame
    method: str  # the column that names the methods: "solver" or "algorithm"

    @property
    def of_solvers(self) -> bool:
        return self.method == "solver"


def check_table(table: Any) -> Study:
    """The study that a table holds, if its runs can be compared."""
    table = as_pandas(table)
    method = _method_column(table)
    table = _without_cut_plans(table)
    needed = ["problem", method, "status" if method == "solver" else "seed"]
    missing = [name for name in needed if name not in table]
    if missing or table.empty:
        lack = f"the columns {listing(missing)}" if missing else "rows"
        raise ValueError(f"The table lacks {lack}. Pass one from compare_{method}s.")

    rows = table.reset_index(drop=True)
    rows = rows.astype(dict.fromkeys(("problem", method), object))  # and not `category`
    rows["seed"] = _column(rows, "seed").fillna(0).astype(np.int64)
    rows["run"] = rows.groupby(["problem", method, "seed"], sort=False).ngroup()
    _check_one_protocol(rows, method)

    step = _column(rows, "iteration")
    if method == "algorithm":  # A run without checkpoints was scored at its budget.
        step = rows["n_evals"] = _column(rows, "n_evals").fillna(_column(rows, "budget"))
    rows["is_traced"] = step.notna()
    _check_each_run_once(rows, step, method)
    rows = rows.iloc[np.lexsort([step, rows["run"]])].reset_index(drop=True)
    rows["is_last"] = ~rows["run"].duplicated(keep="last")

    if method == "solver":
        return Study(_with_solver_columns(rows), method)
    return Study(_with_algorithm_columns(rows), method)


def _method_column(table: Any) -> str:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(
            "Expected the table of compare_solvers or compare_algorithms, got a "
            f"{type(table).__name__}."
        )
    if "algorithm" in table and "solver" in table and table["algorithm"].isna().any():
        raise ValueError("The table mixes solvers and algorithms. Keep the rows of one study.")
    return "algorithm" if "algorithm" in table else "solver"


def _column(rows: pd.DataFrame, name: str) -> pd.Series:
    """A column as floats, which are NaN where the table does not have it."""
    return rows.get(name, pd.Series(np.nan, rows.index)).astype(float)


def _without_cut_plans(table: pd.DataFrame) -> pd.DataFrame:
    """A run that planned for a longer budget would lose unfairly where it is cut short."""
    is_cut = _column(table, "planned_for") > _column(table, "budget")
    if is_cut.any():
        warn(
            f"The runs of {listing(table.loc[is_cut, 'algorithm'].unique())} are left out, since "
            "they planned for a longer budget. Run them at yours: they are in costfront.studies."
            "rivals."
        )
    return table[~is_cut]


def _check_one_protocol(rows: pd.DataFrame, method: str) -> None:
    # Either column tells a run that had no limit from one whose limits were not recorded.
    is_recorded = rows.reindex(columns=["repeats", "versions"]).notna().any(axis=1)
    for setting in rows.columns.intersection(_PROTOCOL[method]):
        values = rows[setting].astype(object)
        if setting in _LIMITS:
            values = values.mask(values.isna() & is_recorded, "None")
        _check_shared(rows, method, setting, values)


def _check_shared(rows: pd.DataFrame, method: str, setting: str, values: pd.Series) -> None:
    """All runs of a problem have the same value, where it is known."""
    known = rows[["problem", method]].assign(value=values).dropna().drop_duplicates()
    mixed = known.groupby("problem", sort=False)["value"].nunique() > 1
    if not mixed.any():
        return
    problem = mixed.idxmax()
    by_value = known[known["problem"] == problem].groupby("value", sort=False)[method]
    found = [f"{listing(own)} with {setting}={_shown(value)}" for value, own in by_value]
    remedy = "in one study" if setting == "reference" else f"with the same {setting}"
    raise ValueError(
        f"The runs of {problem!r} cannot be compared: {'; '.join(found)}. Run them all {remedy}, "
        "or keep the rows of one."
    )


def _shown(value: Any) -> str:
    return str(value).removesuffix(".0")


def _check_each_run_once(rows: pd.DataFrame, step: pd.Series, method: str) -> None:
    has_several_rows = rows["run"].duplicated(keep=False)
    repeated = rows[["run"]].assign(step=step).duplicated() | (has_several_rows & step.isna())
    if repeated.any():
        raise ValueError(
            "The table holds the same problem and seed twice for "
            f"{listing(rows.loc[repeated, method].unique())}. Give each {method} its own name and "
            "each run its own seed, or drop the repeated rows."
        )


def _with_algorithm_columns(rows: pd.DataFrame) -> pd.DataFrame:
    last = rows["n_evals"].where(rows["is_last"])
    _check_shared(rows, "algorithm", "n_evals", last)
    # One evaluation may be left over, since a point with its gradients costs two.
    is_short = _column(rows, "n_evals_made") < last - 1
    return rows.assign(
        checksum=_or_unique(_column(rows, "checksum"), rows),
        cut_short=is_short.groupby(rows["run"]).transform("any"),
    )


def _with_solver_columns(rows: pd.DataFrame) -> pd.DataFrame:
    # Where a run has one row, that is its answer, which took all of its iterations.
    is_only = ~rows["run"].duplicated(keep=False)
    rows["iteration"] = _column(rows, "iteration").mask(is_only, _column(rows, "n_iter"))
    rows["time"] = _column(rows, "time").fillna(_column(rows, "solve_time"))
    if "passes" in rows and "pass_count" in rows:  # Too low a count would win.
        rows["passes"] = rows["passes"].mask(rows["pass_count"] == "lower bound")

    # Runs that agree in every digit of every iterate did the same, whatever the clock says.
    checksum = pd.Series(np.nan, rows.index)
    if all(name in rows for name in _OUTCOME):
        outcome = rows[_OUTCOME].astype(float).assign(passes=_column(rows, "passes"))
        of_row = pd.util.hash_pandas_object(outcome, index=False) % 2**32
        checksum = of_row.groupby(rows["run"]).transform("sum").where(outcome["gap"].notna())
    return rows.assign(checksum=_or_unique(checksum, rows), cut_short=False)


def _or_unique(checksum: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """A run of which nothing is known is a copy of no other."""
    return checksum.astype(float).fillna(-1 - rows["run"])


def check_same_checkpoints(study: Study) -> None:
    """An algorithm that is scored less often would seem to reach every target later."""
    rows = study.rows
    if study.of_solvers or not rows["is_traced"].any():
        return
    checkpoints = rows.groupby("run")["n_evals"].agg(lambda at: ", ".join(f"{x:g}" for x in at))
    _check_shared(rows, "algorithm", "checkpoints", rows["run"].map(checkpoints))
