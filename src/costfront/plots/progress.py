"""Each method's distance from the proven optimum, as it spends its budget."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from costfront._typing import FloatArray
from costfront.plots.methods import (
    FLOOR,
    axis_name,
    each_method,
    name_methods,
    name_of,
    one_problem,
    uncounted,
)
from costfront.plots.style import new_axes, plain_log_ticks
from costfront.studies.analysis.losses import Runs, all_losses, effort_column

_FAR = 1e300  # stands for "nothing yet", since quantiles of infinity are NaN
_MOST_POINTS = 1000


def convergence(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    x: str | None = None,
    problem: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each solver's gap, or each algorithm's distance from the exact front, along its budget.

    The line is the median over the seeds, and the band spans their quartiles. With several
    problems, each seed counts with its mean over them, which for gaps is the geometric mean. A run
    that has ended keeps its last value. Runs that crashed are left out, and the legend counts them.
    If that leaves a method without some problem, the legend says so, for its mean is then over
    other problems than its rivals'.

    Parameters
    ----------
    table : DataFrame
        From `studies.compare_solvers` with `trace`, or `compare_algorithms` with `checkpoints`.
    metric : {"gap", "hv_ratio", "igd_plus"}, optional
        By default the gap for solvers, and 1 - hv_ratio for algorithms.
    x : {"passes", "time", "iteration", "n_evals"}, optional
        By default evaluations, or passes where every solver has them, or else time.
    problem : str, optional
        Draw this problem alone.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> solvers = ["newton", "scipy:L-BFGS-B"]
    >>> table = cf.studies.compare_solvers("coslap/breast-cancer", solvers, trace=True)
    >>> ax = cf.plots.convergence(table, x="passes")
    """
    if "solver" in table and "iteration" not in table:
        raise ValueError("The table has no iterates. Run compare_solvers(..., trace=True).")
    table = table if problem is None else one_problem(table, problem)
    x, runs = effort_column(table, x), all_losses(table, metric)
    if runs.sign < 0 and runs.metric != "hv_ratio":
        raise ValueError(f"The metric must be a distance from the optimum, not {runs.metric}.")
    of_gaps = runs.method == "solver"
    ax, lines = new_axes(ax, axis_name(x), name_of(runs.metric)), []
    shade = min(0.15, 0.5 / runs.rows[runs.method].nunique())  # many bands would hide the lines
    for rows, style in each_method(runs):
        at, losses = _by_seed(
            rows[~rows["failed"] & rows[x].notna()].astype({x: float}), x, of_gaps
        )
        quartiles = np.quantile(losses, [0.25, 0.5, 0.75], axis=0)
        low, median, high = np.where(quartiles < _FAR**0.5, quartiles, np.nan)
        if len(at) < 12:
            style["markevery"] = 1
        lines += ax.plot(at, median, **style)
        ax.fill_between(at, low, high, color=style["color"], alpha=shade, lw=0)
    ax.set_yscale("log")
    if of_gaps:
        ax.set_xscale("log")
        ax.set_ylim(top=min(ax.get_ylim()[1], 1e3))  # a diverging run would squeeze the others
        plain_log_ticks(ax.xaxis)
    plain_log_ticks(ax.yaxis)
    name_methods(ax, runs, lines, _partial(runs) | uncounted(table, x))
    return ax


def _partial(runs: Runs) -> dict[Any, str]:
    """A note for each method whose line stands for only some of the problems."""
    rows, total = runs.rows, runs.rows["problem"].nunique()
    drawn = rows[~rows["failed"]].groupby(runs.method)["problem"].nunique()
    return {name: f"only {n} of {total} problems" for name, n in drawn.items() if n < total}


def _by_seed(rows: pd.DataFrame, x: str, geometric: bool) -> tuple[FloatArray, FloatArray]:
    """Common values of x, and a row of each seed's losses there."""
    at = np.unique(rows[x])
    if len(at) > _MOST_POINTS:
        at = np.geomspace(at[at > 0][0], at[-1], _MOST_POINTS)
    seeds = []
    for _, of_seed in rows.sort_values(x, kind="stable").groupby("seed"):
        curves = [
            np.r_[np.inf, run["loss"]][run[x].searchsorted(at, side="right")]
            for _, run in of_seed.groupby("problem")
        ]
        mean = np.exp(np.log(curves).mean(axis=0)) if geometric else np.mean(curves, axis=0)
        seeds.append(mean.clip(0 if geometric else FLOOR, _FAR))
    return at, np.array(seeds or [at])
