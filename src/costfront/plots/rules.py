"""Fronts, and the rules on them."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.decisions.confusion import Confusion
from costfront.decisions.labels import labeled_scores
from costfront.decisions.rule import Rule
from costfront.moba.front import Front
from costfront.plots.style import COLORS, add_legend, new_axes


def front(
    found: Front,
    *,
    exact: Front | None = None,
    rule: Rule | Confusion | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A front's rules, over the exact front, with the chosen rule marked.

    Parameters
    ----------
    found, exact : Front
    rule : Rule or Confusion, optional
        A rule of either front. For any other, pass `rule.evaluate(scores, y)`.
    ax : Axes, optional
    """
    chosen = None if rule is None else _objectives(rule, found, exact or found)
    ax = new_axes(ax, "false positive rate, of classified", "false negative rate, of classified")
    drawn = {}
    if exact is not None:
        (drawn[f"exact front ({len(exact):,})"],) = ax.step(
            *exact.F.T,
            where="post",
            color="0.25",
            linewidth=1,
            marker="." if len(exact) < 50 else "",
        )
    (drawn[f"found ({len(found):,})"],) = ax.plot(
        *found.F.T, "o", color=COLORS[0], fillstyle="none", rasterized=len(found) > 2000
    )
    if chosen is not None:
        (drawn["chosen rule"],) = ax.plot(*chosen, "*", color=COLORS[1], markersize=16, mec="black")
    add_legend(ax, drawn.values(), drawn, "upper right")
    return ax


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


def _objectives(rule: Rule | Confusion, *fronts: Front) -> Any:
    if isinstance(rule, Confusion):
        return rule.fpr, rule.fnr
    for candidate in fronts:
        if (match := (candidate.thresholds == (rule.t1, rule.t2)).all(axis=1)).any():
            return candidate.F[match.argmax()]
    raise ValueError(
        "The rule is not on the front, so its error rates are unknown here. "
        "Pass rule=rule.evaluate(scores, y)."
    )


def _view(values: np.ndarray) -> tuple[float, float]:
    moderate = values[np.abs(values) < 1e300]
    least, low, high, most = np.quantile(moderate if moderate.size else [0], [0, 0.02, 0.98, 1])
    if high > low:
        least, most = max(least, low - (high - low)), min(most, high + (high - low))
    pad = 0 if most - least > 1e-12 * abs(most) else max(0.5, 1e-6 * abs(most))
    return least - pad, most + pad
