"""Ranks and paired tests, from a comparison's table alone."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from costfront._checks import listing
from costfront._typing import FloatArray
from costfront.studies.analysis.losses import EFFORTS, Runs, run_losses, solvers_without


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

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = {"one step": ("newton", {"max_iter": 1}), "all steps": "newton"}
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers)
    >>> cf.studies.summarize(table, metric="gap")["mean_rank"].to_dict()
    {'all steps': 1.0, 'one step': 2.0}
    """
    runs = losses_to_rank(table, metric, higher_is_better, tol)
    ranks, p_values = rank_methods(runs)
    groups = runs.rows.groupby(runs.method)
    columns = {
        "runs": groups.size(),
        "failed": groups["failed"].sum(),
        runs.metric: runs.metric_of(runs.blocks().median()),
        "mean_rank": ranks,
        "p_value": pd.Series(p_values[0], ranks.index),
    }
    return pd.DataFrame(columns).loc[ranks.index].rename_axis(runs.method)


def losses_to_rank(
    table: pd.DataFrame, metric: str | None, higher: bool | None, tol: float | None
) -> Runs:
    """A row per run. A solver whose effort is unknown is refused, and not ranked last."""
    runs = run_losses(table, metric, higher, tol)
    if tol is not None and (unknown := solvers_without(table, runs.metric)):
        raise ValueError(
            f"{listing(unknown)} reported no {runs.metric}. Rank by time, or drop those rows."
        )
    return runs


def rank_methods(runs: Runs) -> tuple[pd.Series, FloatArray]:
    """The mean ranks, best first, and in that order a matrix of each pair's corrected p-value."""
    blocks = runs.blocks()
    ranks = blocks.rank(axis=1).mean().sort_values(kind="stable")
    values = blocks[ranks.index].to_numpy(float)
    if runs.metric in (*EFFORTS, "gap") and runs.sign > 0:  # These differ by factors.
        values = np.log(values.clip(1e-300))
    # A failure becomes one number beyond all others.
    far = 1e6 * np.abs(values).max(initial=1, where=np.isfinite(values))
    values, p_values = values.clip(-far, far), np.ones((len(ranks), len(ranks)))
    pairs = combinations(values.T, 2)
    upper = np.triu_indices(len(ranks), 1)
    p_values[upper] = p_values.T[upper] = _holm(np.array([_p_value(a - b) for a, b in pairs]))
    return ranks, p_values


def _p_value(differences: FloatArray) -> float:
    return float(wilcoxon(differences[differences != 0]).pvalue) if differences.any() else 1.0


def _holm(p_values: FloatArray) -> FloatArray:
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)]
