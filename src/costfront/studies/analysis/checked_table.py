"""The check that every table of a study passes before it is ranked, tested or drawn.

It refuses runs under different protocols and runs that stand twice, and marks copies of one run.
A table may lack columns, as those of earlier releases do. A setting that it does not record is
taken to agree with any other.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NoReturn

import numpy as np
import pandas as pd

from costfront.common.checks import listing
from costfront.common.tables import as_pandas
from costfront.common.types import BoolArray, FloatArray, IntArray, Table

MethodColumn = Literal["solver", "algorithm"]

_PROTOCOL = {
    "algorithm": ["form", "budget", "reference"],
    "solver": ["max_passes", "time_limit", "repeats"],
}
_LIMITS = ("max_passes", "time_limit")  # in which NaN means that there was none
_OUTCOME = ["objective", "gap", "n_iter"]  # of a solver's iterate
_FIRST_ITERATES = 5  # by which a solver that takes no seed shows that it repeats itself


@dataclass(frozen=True)
class Study:
    """A table's rows, each run's together and in order, with these columns for certain.

    `seed`; `run`, which numbers the runs from 0; `checksum`, which copies of one run share;
    `is_last`; `is_traced`, for a row that says what had been spent by then; `cut_short`; and
    `is_random`, which is False for a method that is known to draw no random numbers.
    """

    rows: pd.DataFrame
    method: MethodColumn  # the column that names the methods

    @property
    def of_solvers(self) -> bool:
        return self.method == "solver"

    @cached_property
    def starts(self) -> IntArray:
        """The position of each run's first row."""
        return _starts(self.rows["run"].to_numpy())

    def numbers(self, column: str) -> FloatArray:
        """A column as floats, which are NaN where the table does not have it."""
        return _numbers(self.rows, column)

    def at_same_checkpoints(self) -> "Study":
        """Only the rows at the checkpoints that all runs of their problem have.

        An algorithm that is scored less often would seem to reach every target later. Runs that
        share no checkpoint before their budget are refused.
        """
        if self.of_solvers or not self.rows["is_traced"].any():
            return self
        n_evals = self.numbers("n_evals")
        runs = self.rows.iloc[self.starts]
        problems = pd.factorize(runs["problem"])[0]
        digests = pd.factorize(np.add.reduceat(pd.util.hash_array(n_evals), self.starts))[0]
        if _first_mixed(problems, digests) is None:
            return self

        of_row = problems[self.rows["run"]]
        n_scored = self.rows.groupby([of_row, n_evals], dropna=False)["run"].transform("size")
        is_shared = n_scored.to_numpy() == np.bincount(problems)[of_row]
        has_no_curve = np.add.reduceat(is_shared.astype(int), self.starts) < 2
        problem = _first_mixed(problems, np.where(has_no_curve, digests, -1))
        if problem is not None:
            of_run = np.split(n_evals, self.starts[1:])
            spelled = [", ".join(f"{each:g}" for each in at) for at in of_run]
            _refuse_mixed(runs, self.method, problem, "checkpoints", pd.Series(spelled, runs.index))
        return Study(self.rows[is_shared].reset_index(drop=True), self.method)


def check_table(table: Table) -> Study:
    """The study that a table holds, if its runs can be compared."""
    frame = as_pandas(table)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            "Expected the table of compare_solvers or compare_algorithms, got a "
            f"{type(frame).__name__}."
        )
    method = _method_column(frame)
    needed = ["problem", method, "status" if method == "solver" else "seed"]
    missing = [name for name in needed if name not in frame]
    if missing or frame.empty:
        lack = f"the columns {listing(missing)}" if missing else "rows"
        raise ValueError(f"The table lacks {lack}. Pass one from compare_{method}s.")

    rows = frame.reset_index(drop=True)
    problems = _number_names(rows, "problem")
    methods = _number_names(rows, method)
    seeds = _numbers(rows, "seed")
    rows["is_random"] = _is_random(rows, seeds)
    rows["seed"] = np.nan_to_num(seeds).astype(np.int64)
    cells = pd.factorize(problems * (methods.max() + 1) + methods)[0]
    runs = pd.factorize(cells * len(rows) + pd.factorize(rows["seed"])[0])[0]
    rows["run"] = runs
    _check_one_protocol(rows, method, problems)

    if method == "solver":
        step = _numbers(rows, "iteration")
    else:  # A run without checkpoints was scored at its budget.
        step = _numbers(rows, "n_evals")
        step = np.where(np.isnan(step), _numbers(rows, "budget"), step)
        rows["n_evals"] = step
    rows["is_traced"] = ~np.isnan(step)

    if (np.diff(runs) < 0).any() or _is_repeat(runs, step).any():
        order = np.lexsort([step, runs])
        rows = rows.iloc[order].reset_index(drop=True)
        _check_each_run_once(rows, method, _is_repeat(runs[order], step[order]))
    rows["is_last"] = np.diff(rows["run"].to_numpy(), append=-1) != 0

    if method == "solver":
        return Study(_with_solver_columns(rows), method)
    return Study(_with_algorithm_columns(rows), method)


def _method_column(table: pd.DataFrame) -> MethodColumn:
    if "algorithm" in table and "solver" in table and table["algorithm"].isna().any():
        raise ValueError("The table mixes solvers and algorithms. Keep the rows of one study.")
    return "algorithm" if "algorithm" in table else "solver"


def _numbers(rows: pd.DataFrame, name: str) -> FloatArray:
    if name not in rows:
        return np.full(len(rows), np.nan)
    return rows[name].to_numpy(float, na_value=np.nan)


def _starts(runs: IntArray) -> IntArray:
    return np.flatnonzero(np.diff(runs, prepend=-1))


def _number_names(rows: pd.DataFrame, column: str) -> IntArray:
    """Number a column's names in the order of their first rows."""
    if isinstance(rows[column].dtype, pd.CategoricalDtype):  # whose unused names would be groups
        rows[column] = rows[column].astype(object)
    codes, _ = pd.factorize(rows[column])
    if codes.min() < 0:
        raise ValueError(
            f"The {column}'s name is missing in {np.count_nonzero(codes < 0):,} rows. pandas reads "
            "a name such as None, NA or null from a CSV file as missing. Read it with "
            'keep_default_na=False, na_values=[""], or choose another name.'
        )
    return codes


def _is_random(rows: pd.DataFrame, seeds: FloatArray) -> BoolArray:
    """Where the table does not say, a run is taken to be random if it was given a seed."""
    recorded = _numbers(rows, "is_random")
    return np.where(np.isnan(recorded), ~np.isnan(seeds), recorded != 0)


def _check_one_protocol(rows: pd.DataFrame, method: str, problems: IntArray) -> None:
    for setting in rows.columns.intersection(_PROTOCOL[method]):
        values = rows[setting]
        if setting in _LIMITS:
            # Either column tells a run that had no limit from one whose limits were not recorded.
            is_recorded = rows.reindex(columns=["repeats", "versions"]).notna().any(axis=1)
            values = values.astype(object).mask(values.isna() & is_recorded, "None")
        problem = _first_mixed(problems, pd.factorize(values)[0])
        if problem is not None:
            _refuse_mixed(rows, method, problem, setting, values)


def _first_mixed(problems: IntArray, values: IntArray) -> int | None:
    """The first row of a problem whose rows differ in a value. Both are numbered; -1 is unknown."""
    if values.max() <= 0:
        return None
    known = np.flatnonzero(values >= 0)
    one_value = np.empty(problems.max() + 1, dtype=np.int64)
    one_value[problems[known]] = values[known]
    differing = known[values[known] != one_value[problems[known]]]
    return int(differing[0]) if len(differing) else None


def _refuse_mixed(
    rows: pd.DataFrame, method: str, row: int, setting: str, values: pd.Series
) -> NoReturn:
    problem = rows["problem"].iloc[row]
    known = rows[[method]].assign(value=values)[rows["problem"] == problem].dropna()
    by_value = known.drop_duplicates().groupby("value", sort=False)[method]
    found = [
        f"{listing(own)} with {setting}={str(value).removesuffix('.0')}" for value, own in by_value
    ]
    remedy = "in one study" if setting == "reference" else f"with the same {setting}"
    raise ValueError(
        f"The runs of {listing([problem])} cannot be compared: {'; '.join(found)}. Run them all "
        f"{remedy}, or keep the rows of one."
    )


def _is_repeat(runs: IntArray, step: FloatArray) -> BoolArray:
    """For each row after the first, whether it continues a run without being a later step."""
    return (np.diff(runs) == 0) & ~(np.diff(step) > 0)


def _check_each_run_once(rows: pd.DataFrame, method: str, is_repeat: BoolArray) -> None:
    if is_repeat.any():
        raise ValueError(
            "The table holds the same problem and seed twice for "
            f"{listing(rows[method].iloc[1:][is_repeat].unique())}. Give each {method} its own "
            "name and each run its own seed, or drop the repeated rows."
        )


def _with_algorithm_columns(rows: pd.DataFrame) -> pd.DataFrame:
    last = rows.loc[rows["is_last"], rows.columns.intersection(["problem", "algorithm", "n_evals"])]
    mixed = _first_mixed(pd.factorize(last["problem"])[0], pd.factorize(last["n_evals"])[0])
    if mixed is not None:
        _refuse_mixed(last, "algorithm", mixed, "n_evals", last["n_evals"])

    # One evaluation may be left over, since a point with its gradients costs two.
    is_short = _numbers(rows, "n_evals_made") < _numbers(rows, "n_evals") - 1
    rows["cut_short"] = is_short[rows["is_last"]][rows["run"]]
    rows["checksum"] = _or_unique(_numbers(rows, "checksum"), rows)
    return rows


def _with_solver_columns(rows: pd.DataFrame) -> pd.DataFrame:
    # Where a run has one row, that is its answer, which took all of its iterations.
    is_only = ~rows["run"].duplicated(keep=False)
    rows["iteration"] = np.where(is_only, _numbers(rows, "n_iter"), _numbers(rows, "iteration"))
    time = _numbers(rows, "time")
    rows["time"] = np.where(np.isnan(time), _numbers(rows, "solve_time"), time)
    if "passes" in rows and "pass_count" in rows:  # Too low a count would win.
        rows["passes"] = rows["passes"].mask(rows["pass_count"] == "lower bound")
    rows["cut_short"] = False
    rows["checksum"] = _or_unique(_solver_checksums(rows), rows)
    return rows


def _solver_checksums(rows: pd.DataFrame) -> FloatArray:
    """Runs that agree in every digit of their iterates did the same, whatever the clock says."""
    if not all(name in rows for name in _OUTCOME):
        return np.full(len(rows), np.nan)
    outcome = pd.DataFrame({name: _numbers(rows, name) for name in [*_OUTCOME, "passes"]})

    # The clock may end copies of one run at different iterates. So those of a solver that takes no
    # seed are known by their first iterates alone, and without a trace not at all.
    is_timed = ~rows["is_random"] & (_numbers(rows, "time_limit") > 0)
    nears_limit = _numbers(rows, "solve_time") > _numbers(rows, "time_limit") / 2
    is_early = rows["is_traced"] & (rows["iteration"] <= _FIRST_ITERATES)
    is_ignored = is_timed & ~is_early & (rows["is_traced"] | nears_limit)
    outcome["n_iter"] = outcome["n_iter"].mask(is_timed)

    of_row = pd.util.hash_pandas_object(outcome, index=False).mask(is_ignored, 0) % 2**32
    of_run = of_row.groupby(rows["run"]).transform("sum")
    # Crashes of a random solver may have different causes, so they are no copies.
    return of_run.mask(outcome["gap"].isna() & rows["is_random"]).to_numpy(float)


def _or_unique(checksum: FloatArray, rows: pd.DataFrame) -> FloatArray:
    """A run of which nothing is known is a copy of no other."""
    return np.where(np.isnan(checksum), -1 - rows["run"], checksum)
