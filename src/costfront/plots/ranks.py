"""The methods' mean ranks, and which of them the tests cannot tell apart."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from costfront._checks import check_number
from costfront._typing import BoolArray
from costfront.plots.methods import name_of
from costfront.plots.style import VERBATIM, new_axes
from costfront.studies.analysis.summary import losses_to_rank, rank_methods


def critical_difference(
    table: pd.DataFrame,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
    alpha: float = 0.05,
    ax: Axes | None = None,
) -> Axes:
    """Demšar's diagram of mean ranks. A bar joins methods of which no two differ significantly.

    The test is that of `studies.summarize`: Wilcoxon's, with Holm's correction over all pairs.

    Parameters
    ----------
    table, metric, higher_is_better, tol
        As in `studies.summarize`.
    alpha : float
        The level of the tests.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> algorithms = {"20": cf.paper_nsga2(20), "40": cf.paper_nsga2(40)}
    >>> table = cf.studies.compare_algorithms("moba/pima", algorithms, n_evals=80)
    >>> ax = cf.plots.critical_difference(table)
    """
    alpha = check_number("alpha", alpha, 0, 1, strict=True)
    runs = losses_to_rank(table, metric, higher_is_better, tol)
    (ranks, p_values), blocks = rank_methods(runs), runs.blocks()
    k, bars = len(ranks), _alike(p_values >= alpha)
    half, own_figure = (k + 1) // 2, ax is None
    over = f"{len(blocks)} {blocks.index.name}{'s' * (len(blocks) > 1)}"
    by = name_of(runs.metric).removeprefix("1 - ") + ("" if tol is None else f" to reach {tol:g}")
    ax = new_axes(ax, f"mean rank by {by}, over {over} (1 is best)", "")
    first_label, margin = 0.5 * len(bars) + 1, 0.04 * k
    if own_figure:
        ax.figure.set_size_inches(6.8, 0.9 + 0.26 * (first_label + half))  # type: ignore[union-attr]
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < half
        x, y = 1 - margin if left else k + margin, first_label + (place if left else k - 1 - place)
        ax.plot([rank, rank, x], [0, y, y], color="0.35", linewidth=1, clip_on=False)
        text = f"{name} ({rank:.1f}) " if left else f" {name} ({rank:.1f})"
        ax.text(x, y, text, ha="right" if left else "left", va="center", **VERBATIM)
    for row, (first, last) in enumerate(bars):
        ends = ranks.iloc[first] - margin / 6, ranks.iloc[last] + margin / 6
        ax.plot(ends, [0.5 * row + 0.5] * 2, color="black", linewidth=4, solid_capstyle="round")
    ax.set(xlim=(1 - margin, k + margin), ylim=(first_label + half - 0.5, 0), yticks=[])
    ax.set_xticks(np.arange(1, k + 1, k // 15 + 1))
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.grid(False)
    return ax


def _alike(same: BoolArray) -> list[tuple[int, int]]:
    """The first and last of each longest run of methods within which every pair is alike."""
    bars: list[tuple[int, int]] = []
    for first in range(len(same)):
        last = max(j for j in range(first, len(same)) if same[first : j + 1, first : j + 1].all())
        if last > first and not (bars and bars[-1][1] >= last):
            bars.append((first, last))
    return bars
