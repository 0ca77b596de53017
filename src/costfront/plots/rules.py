"""A rule, over the scores that it divides."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.common.types import FloatArray, Label
from costfront.decisions.labels import labeled_scores
from costfront.decisions.rule import Rule
from costfront.plots.style import COLORS, add_legend, new_axes

_LARGEST_SCORE = 1e300  # Differences of larger ones could overflow.


def scores(
    scores: ArrayLike,
    y: ArrayLike,
    *,
    rule: Rule | None = None,
    pos_label: Label = None,
    bins: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """Each class's scores as a histogram, with the band that a rule rejects.

    Infinite scores, and wild ones that would squeeze the others together, join the outer bins.

    Parameters
    ----------
    scores : array-like of shape (n,)
        A classifier's scores, where higher means more likely positive.
    y : array-like of shape (n,)
        The true labels, of two classes.
    rule : Rule, optional
        Its band between `t1` and `t2` is hatched, and the axis reaches both. Of a `GroupedRule`,
        pass one group's rule, with that group's scores.
    pos_label : optional
        The positive class. By default it is the rule's, or else as in `MOBAProblem`.
    bins : int
        The number of bars for each class.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> y = ["clear", "clear", "detained", "detained"]
    >>> rule = cf.Rule(0.3, 0.7)
    >>> ax = cf.plots.scores([0.1, 0.6, 0.4, 0.9], y, rule=rule, pos_label="detained")
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['negative: clear', 'positive: detained', 'rejected']
    """
    if not isinstance(rule, Rule | None):
        raise TypeError(
            f"Expected a Rule, with one pair of thresholds, got a {type(rule).__name__}. Pass "
            "front.best() or, of a GroupedRule, one group's rule[group] with that group's scores."
        )
    rule_labels = None if rule is None else rule.labels
    values, positive, labels = labeled_scores(scores, y, pos_label, rule_labels)
    low, high = _range_to_show(values)
    thresholds = np.empty(0) if rule is None else _moderate(np.array([rule.t1, rule.t2]))
    if thresholds.size:
        low, high = _widened(low, high, thresholds, values, bins)
    n_beyond = np.count_nonzero((values < low) | (values > high))
    xlabel = "score"
    if n_beyond:
        xlabel += f" ({n_beyond:,} beyond the ends are in the outer bins)"
    ax = new_axes(ax, xlabel, "share of the class")
    edges = np.linspace(low, high, bins + 1)

    def histogram(of_class: FloatArray, **style: Any) -> Any:
        counts, _ = np.histogram(of_class.clip(low, high), edges)
        return ax.stairs(counts / max(len(of_class), 1), edges, **style)

    drawn = {
        f"negative: {labels[0]}": histogram(
            values[~positive], color=COLORS[0], fill=True, alpha=0.4
        ),
        f"positive: {labels[1]}": histogram(values[positive], color=COLORS[1], linewidth=1.8),
    }
    if rule is not None:
        ends = np.r_[low, high, thresholds]
        t1, t2 = np.clip([rule.t1, rule.t2], ends.min(), ends.max())
        drawn["rejected"] = ax.axvspan(t1, t2, fill=False, hatch="//", edgecolor="0.45")
        ax.update_datalim([(t1, 0), (t2, 0)])  # matplotlib 3.9 leaves a span out of its limits
        ax.autoscale_view()
    add_legend(ax, drawn.values(), drawn, "outside")
    return ax


def _moderate(values: FloatArray) -> FloatArray:
    return values[np.abs(values) < _LARGEST_SCORE]


def _widened(
    low: float, high: float, thresholds: FloatArray, values: FloatArray, bins: int
) -> tuple[float, float]:
    """The range, taken a bin past the thresholds as far as there are scores.

    Otherwise a score that joins an outer bin could be drawn on the wrong side of a threshold.
    """
    bin_width = np.ptp(np.r_[low, high, thresholds]) / max(bins - 2, 1)
    wanted = [thresholds.min() - bin_width, thresholds.max() + bin_width]
    least, most = np.clip(wanted, values.min(), values.max())
    return min(low, least), max(high, most)


def _range_to_show(values: FloatArray) -> tuple[float, float]:
    """The range of the scores, but no further from their central 96% than that is wide."""
    moderate = _moderate(values)
    if not moderate.size:
        moderate = np.zeros(1)
    least, low, high, most = np.quantile(moderate, [0, 0.02, 0.98, 1])
    width = high - low
    if width > 0:
        least = max(least, low - width)
        most = min(most, high + width)
    if most - least > 1e-12 * abs(most):
        return least, most
    # The scores are equal but for rounding, and the bins need some width.
    padding = max(0.5, 1e-6 * abs(most))
    return least - padding, most + padding
