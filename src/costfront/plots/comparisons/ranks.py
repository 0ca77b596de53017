"""The methods' mean ranks, and which of them the tests cannot tell apart."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from costfront.common.checks import check_number
from costfront.common.types import FloatArray, Table
from costfront.plots.comparisons.labels import run_notes, with_notes
from costfront.plots.style import FIGURE_WIDTH, VERBATIM, new_axes
from costfront.studies.analysis.checked_table import check_table
from costfront.studies.analysis.measures import measures_to_rank
from costfront.studies.analysis.statistics import friedman_p_value, nemenyi_distance
from costfront.studies.analysis.verdicts import ALPHA, Ranking

# The vertical axis counts lines of text, downwards from the axis of ranks.
_BAR_SPACING = 0.5
_INCHES_PER_LINE = 0.26
_INCHES_FOR_AXIS = 1.1


def critical_difference(
    table: Table,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    tol: float | None = None,
    alpha: float = ALPHA,
    ax: Axes | None = None,
) -> Axes:
    """Demšar's diagram of mean ranks. A bar joins methods of which no two differ significantly.

    Two methods differ if Friedman's test finds that some do, and their mean ranks lie further apart
    than Nemenyi's critical difference. The axis names both figures.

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
    measures = measures_to_rank(check_table(table), metric, higher_is_better, tol)
    ranking = Ranking(measures)
    ranks = ranking.mean_ranks
    plural = "s" if ranking.n_blocks > 1 else ""
    blocks = f"{ranking.n_blocks} {ranking.block}{plural}"
    xlabel = f"mean rank by {measures.words}, over {blocks} (1 is best)"

    distance = np.inf
    if len(ranks) > 1:
        p_value = friedman_p_value(ranking.ranks.to_numpy())
        xlabel += f"\nFriedman's p = {p_value:.2g}"
        if p_value < alpha:
            distance = nemenyi_distance(len(ranks), ranking.n_blocks, alpha)
            xlabel += f", critical difference {distance:.2f}"
    bars = _alike_spans(ranks.to_numpy(), distance)

    # The bars come first. Below them the better half is named on the left, the rest on the right.
    n_methods = len(ranks)
    n_left = (n_methods + 1) // 2
    first_line = _BAR_SPACING * len(bars) + 1
    n_lines = first_line + n_left
    margin = 0.04 * n_methods
    size = FIGURE_WIDTH, _INCHES_FOR_AXIS + _INCHES_PER_LINE * n_lines
    ax = new_axes(ax, xlabel, "", size)

    runs_of = measures.rows.groupby(measures.method)
    for place, (method, rank) in enumerate(ranks.items()):
        name = with_notes(method, run_notes(runs_of.get_group(method), ("cut_short",)))
        is_yours = method in measures.rows.attrs.get("yours", [])
        look: dict[str, Any] = VERBATIM | {
            "va": "center",
            "weight": "bold" if is_yours else "normal",
        }
        if place < n_left:
            x = 1 - margin
            y = first_line + place
            ax.text(x, y, f"{name} ({rank:.1f}) ", ha="right", **look)
        else:
            x = n_methods + margin
            y = first_line + (n_methods - 1 - place)
            ax.text(x, y, f" {name} ({rank:.1f})", ha="left", **look)
        ax.plot([rank, rank, x], [0, y, y], color="0.35", linewidth=1 + is_yours, clip_on=False)
    for row, (first, last) in enumerate(bars, start=1):
        ends = ranks.iloc[first] - margin / 6, ranks.iloc[last] + margin / 6
        y = _BAR_SPACING * row
        ax.plot(ends, [y, y], color="black", linewidth=4, solid_capstyle="round")

    ax.set(xlim=(1 - margin, n_methods + margin), ylim=(n_lines - 0.5, 0), yticks=[])
    tick_step = n_methods // 15 + 1
    ax.set_xticks(np.arange(1, n_methods + 1, tick_step))
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.grid(False)
    return ax


def _alike_spans(rising: FloatArray, distance: float) -> list[tuple[int, int]]:
    """The first and last of each longest span of methods whose ranks lie within a distance."""
    spans = []
    covered_to = 0
    for first, rank in enumerate(rising):
        last = int(rising.searchsorted(rank + distance, "right")) - 1
        if last > max(first, covered_to):  # neither one method, nor part of the span before
            spans.append((first, last))
            covered_to = last
    return spans
