"""A comparison's table, summed up in a row per method."""

import numpy as np
import pandas as pd

from costfront._checks import check_number, listing
from costfront._conditions import warn
from costfront.studies.analysis.effort import measure_runs, solvers_without
from costfront.studies.analysis.measures import Measures
from costfront.studies.analysis.statistics import mean_ranks, pairwise_p_values

# For each metric, the columns whose greatest value on a problem is all that a run could spend.
_LIMITS = {
    "solve_time": ["time_limit"],
    "time": ["time_limit"],
    "passes": ["max_passes"],
    "n_evals": ["n_evals"],
    "first_feasible": ["n_evals", "budget"],
}


def summarize(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
    shift: float | None = None,
) -> pd.DataFrame:
    """A row per solver or algorithm, the best first.

    Methods are paired by problem, on their median over the seeds; with one problem, by seed.
    Each run counts as it ended. One that failed ranks last, and where the metric is time,
    iterations or passes, so does one that is not "optimal". Gaps below 10⁻¹² tie.

    Parameters
    ----------
    table : DataFrame
        From `compare_solvers` or `compare_algorithms`, or read back from their CSV.
    metric : str, optional
        Any numeric column, your own included. By default "solve_time" for solvers and "hv_ratio"
        for algorithms.
    higher_is_better : bool, optional
        By default true for "hv_ratio", "recall" and "feasible_share", and false for all others.
    tol : float, optional
        Rank by what a run had spent when its gap, or 1 - hv_ratio, first was at most this. The
        metric is then "time", "passes", "iteration" or "n_evals", and a run that never got there
        has failed. The table needs `trace` or `checkpoints`.
    shift : float, optional
        Add shifted_mean: exp(mean(log(metric + shift))) - shift, in which each problem weighs the
        same. A failed run counts as the table's time_limit, max_passes or budget, whichever bounds
        the metric. Where there is none, its method's mean is infinite, and a warning says so.

    Returns
    -------
    DataFrame
        runs, failed, the median of the metric, mean_rank, and p_value: Wilcoxon's signed-rank
        test against the first row, with Holm's correction over all pairs of methods.
        Times, iterations, passes and gaps are compared as ratios, and the rest as differences.

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = {"one step": ("newton", {"max_iter": 1}), "all steps": "newton"}
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers)
    >>> cf.studies.summarize(table, metric="gap")["mean_rank"].to_dict()
    {'all steps': 1.0, 'one step': 2.0}
    """
    measures = measures_to_rank(table, metric, higher_is_better, tol)
    ranks = mean_ranks(measures)
    methods = ranks.index
    against_best = pairwise_p_values(measures, methods)[0]
    by_method = measures.rows.groupby(measures.method_column)
    columns = {
        "runs": by_method.size(),
        "failed": by_method["failed"].sum(),
        measures.metric: measures.to_metric(measures.paired().median()),
        "mean_rank": ranks,
        "p_value": pd.Series(against_best, methods),
    }
    if shift is not None:
        columns["shifted_mean"] = _shifted_means(measures, table, check_number("shift", shift, 0))
    return pd.DataFrame(columns).loc[methods].rename_axis(measures.method_column)


def _shifted_means(measures: Measures, table: pd.DataFrame, shift: float) -> pd.Series:
    rows = measures.rows
    metric = measures.metric
    values = measures.to_metric(rows["measure"])
    for column in _LIMITS.get(metric, []):
        if column in table:
            limits = table.groupby("problem")[column].max().astype(float).fillna(np.inf)
            values = values.mask(np.isinf(values), rows["problem"].map(limits))
    if (values + shift <= 0).any():
        raise ValueError(
            f"A geometric mean needs {metric} + shift above 0, but {metric} goes down to "
            f"{values.min():g}. Pass a larger shift, or another metric."
        )

    methods = rows[measures.method_column]
    if np.isinf(values).any():
        warn(
            f"The shifted mean of {listing(methods[np.isinf(values)].unique())} is infinite: the "
            f"table has no limit on {metric} at which to count a run without a finite value. "
            "For time or passes, run the study with that limit and details=True."
        )
    by_problem = np.log(values + shift).groupby([methods, rows["problem"]]).agg(_plain_mean)
    return np.exp(by_problem.groupby(level=0).agg(_plain_mean)) - shift


def _plain_mean(values: pd.Series) -> float:
    """pandas' grouped mean is a compensated sum, which some versions turn from inf into NaN."""
    return values.to_numpy().mean()


def measures_to_rank(
    table: pd.DataFrame, metric: str | None, higher_is_better: bool | None, tol: float | None
) -> Measures:
    """A row per run. A solver whose effort is unknown is refused, and not ranked last."""
    measures = measure_runs(table, metric, higher_is_better, tol)
    if tol is not None:
        uncounted = solvers_without(table, measures.metric)
        if uncounted:
            raise ValueError(
                f"{listing(uncounted)} reported no {measures.metric}. "
                "Rank by time, or drop those rows."
            )
    return measures
