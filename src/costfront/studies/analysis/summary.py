"""A comparison's table, summed up in a row per method."""

import pandas as pd

from costfront._checks import listing
from costfront.studies.analysis.effort import measure_runs, solvers_without
from costfront.studies.analysis.measures import Measures
from costfront.studies.analysis.statistics import mean_ranks, pairwise_p_values


def summarize(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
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
    return pd.DataFrame(columns).loc[methods].rename_axis(measures.method_column)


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
