"""A comparison's table, summed up in a row per method."""

import numpy as np
import pandas as pd

from costfront.common.checks import check_number, listing
from costfront.common.conditions import warn
from costfront.common.types import Label, Table
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.measures import Measures, measures_to_rank
from costfront.studies.analysis.verdicts import ALPHA, SIGNS, Cells, Ranking, check_against

# For each metric, the column whose greatest value on a problem is all that a run could spend.
_LIMITS = {
    "solve_time": "time_limit",
    "time": "time_limit",
    "passes": "max_passes",
    "n_evals": "n_evals",
    "first_feasible": "n_evals",
}


def summarize(
    table: Table,
    *,
    metric: str | None = None,
    against: Label = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
    shift: float | None = None,
) -> pd.DataFrame:
    """A row per solver or algorithm, the best first.

    Methods are paired by problem, on their median over the seeds; with one problem, by the
    seeds that they all have, and the median is then over those.
    Copies of one run, as a method that draws nothing gives, count as one. A run that failed ranks
    last. Runs whose hv_ratio is 0 are ordered by igd_plus, and infeasible ones by violation.

    Parameters
    ----------
    table : DataFrame
        From `compare_solvers` or `compare_algorithms`, or read back from their CSV.
    metric : str, optional
        Any numeric column. By default time for solvers, and "hv_ratio" for algorithms.
        "anytime" is an algorithm's mean hv_ratio over its budget, from its checkpoints. A cost
        ("time", "passes", "iteration" or "n_evals") is what a run had spent when it first reached
        the accuracy `tol`, and a run that never did has failed. Gaps below 10⁻¹² tie.
    against : str, optional
        The method that the others are set against. By default that of the first row.
    higher_is_better : bool, optional
        The direction of a column of your own, for which it is required.
    tol : float, optional
        The gap, or 1 - hv_ratio, at which a cost is read. By default it is the gap that makes a
        solver "optimal", or 0.1. Giving it makes the default metric a cost.
    shift : float, optional
        Add shifted_mean: exp(mean(log(metric + shift))) - shift, in which each problem weighs the
        same. A failed run counts as the table's time_limit, max_passes or budget, whichever bounds
        the metric. Where there is none, its method's mean is infinite, and a warning says so.

    Returns
    -------
    DataFrame
        runs, failed, the median of the metric, mean_rank, and p_value: Wilcoxon's signed-rank
        test against `against`. Holm's correction covers the tests shown if you named `against`,
        and otherwise all pairs. Where no outcome could reach 5%, p_value is missing, and
        problems_needed (or seeds_needed) says how many it would take. wins, ties and losses count
        the signs +, ≈ and - of `results_table`. A cost adds its accuracy, and cut_short counts any
        runs that left evaluations unused.

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = {"one step": ("newton", {"max_iter": 1}), "all steps": "newton"}
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers)
    >>> cf.studies.summarize(table, metric="gap")["mean_rank"].to_dict()
    {'all steps': 1.0, 'one step': 2.0}
    """
    measures = measures_to_rank(check_table(table), metric, higher_is_better, tol)
    ranking = Ranking(measures)
    methods = ranking.mean_ranks.index.tolist()
    rival = check_against(against, methods)
    p_values, n_needed = ranking.p_values(rival, was_named=against is not None)

    cells = Cells(measures)
    problems = measures.rows["problem"].unique()
    tallies = {}
    for method in methods:
        signs = [cells.sign(problem, method, rival, ALPHA) for problem in problems]
        tallies[method] = [signs.count(sign) for sign in SIGNS]

    by_method = measures.rows.groupby(measures.method)
    columns = {
        "runs": by_method.size(),
        "failed": by_method["failed"].sum(),
        measures.metric.name: ranking.medians("value").median(),
        "mean_rank": ranking.mean_ranks,
        "p_value": p_values,
        **pd.DataFrame(tallies, ["wins", "ties", "losses"]).T,
    }
    if ranking.n_blocks < n_needed:
        block = "problem" if ranking.all_draw_nothing else ranking.block  # Seeds would add nothing.
        columns[f"{block}s_needed"] = pd.Series(n_needed, methods)
    if measures.rows["cut_short"].any():
        columns["cut_short"] = by_method["cut_short"].sum()
    if measures.accuracy is not None:
        columns["accuracy"] = pd.Series(measures.accuracy, methods)
    if shift is not None:
        columns["shifted_mean"] = _shifted_means(measures, check_number("shift", shift, 0))
    return pd.DataFrame(columns).loc[methods].rename_axis(measures.method)


def _shifted_means(measures: Measures, shift: float) -> pd.Series:
    rows = measures.rows
    metric = measures.metric.name
    values = rows["value"]
    if _LIMITS.get(metric) in rows:
        limits = rows.groupby("problem")[_LIMITS[metric]].transform("max").astype(float)
        values = values.mask(np.isinf(values), limits.fillna(np.inf))
    if (values + shift <= 0).any():
        raise ValueError(
            f"A geometric mean needs {metric} + shift above 0, but {metric} goes down to "
            f"{values.min():g}. Pass a larger shift, or another metric."
        )

    methods = rows[measures.method]
    if np.isinf(values).any():
        warn(
            f"The shifted mean of {listing(methods[np.isinf(values)].unique())} is infinite: the "
            f"table has no limit on {metric} at which to count a run without a finite value. "
            "For time or passes, run the study with that limit."
        )
    by_problem = np.log(values + shift).groupby([methods, rows["problem"]]).agg(_plain_mean)
    return np.exp(by_problem.groupby(level=0).agg(_plain_mean)) - shift


def _plain_mean(values: pd.Series) -> float:
    """pandas' grouped mean is a compensated sum, which some versions turn from inf into NaN."""
    return values.to_numpy().mean()
