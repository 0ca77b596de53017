"""A rule, over the scores that it divides."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.decisions.labels import labeled_scores
from costfront.decisions.rule import Rule
from costfront.plots.style import COLORS, add_legend, new_axes


def scores(
    scores: ArrayLike,
    y: ArrayLike,
    *,
    rule: Rule | None = None,
    pos_label: Any = None,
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
        Its band between `t1` and `t2` is hatched.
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
    values, positive, labels = labeled_scores(scores, y, pos_label, rule.labels if rule else None)
    low, high = _view(values)
    clipped = ((values < low) | (values > high)).sum()
    note = f" ({clipped:,} beyond the ends are in the outer bins)" if clipped else ""
    ax = new_axes(ax, f"score{note}", "share of the class")
    edges = np.linspace(low, high, bins + 1)
    drawn: dict[str, Any] = {}
    looks: list[dict[str, Any]] = [{"fill": True, "alpha": 0.4}, {"linewidth": 1.8}]
    for k, (name, rows) in enumerate({"negative": ~positive, "positive": positive}.items()):
        share = np.histogram(values[rows].clip(low, high), edges)[0] / max(rows.sum(), 1)
        drawn[f"{name}: {labels[k]}"] = ax.stairs(share, edges, color=COLORS[k], **looks[k])
    if rule is not None:
        t1, t2 = np.clip([rule.t1, rule.t2], low, high)
        drawn["rejected"] = ax.axvspan(t1, t2, fill=False, hatch="//", edgecolor="0.45")
    add_legend(ax, drawn.values(), drawn, "outside")
    return ax


def _view(values: np.ndarray) -> tuple[float, float]:
    moderate = values[np.abs(values) < 1e300]
    least, low, high, most = np.quantile(moderate if moderate.size else [0], [0, 0.02, 0.98, 1])
    if high > low:
        least, most = max(least, low - (high - low)), min(most, high + (high - low))
    pad = 0 if most - least > 1e-12 * abs(most) else max(0.5, 1e-6 * abs(most))
    return least - pad, most + pad
