"""Fronts of every kind: in the plane for two objectives, in parallel coordinates for more."""

from collections.abc import Sized
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from costfront.common.checks import listing
from costfront.common.types import FloatArray
from costfront.coslap.classwise.front import OBJECTIVES, TradeoffFront
from costfront.decisions.confusion import Confusion
from costfront.decisions.multiclass import MulticlassConfusion
from costfront.decisions.rule import BaseRule, Rule
from costfront.moba.core.front import BaseFront
from costfront.moba.multiclass.front import MulticlassFront
from costfront.plots.style import COLORS, add_legend, name_ticks, new_axes

_MAX_VECTOR_RULES = 2000  # More are drawn as pixels, or the file gets slow to open.
_MAX_DOTTED_RULES = 49  # A longer exact front is a plain line.
_MAX_LARGE_MARKERS = 199
_REJECT_RATE_ID = "reject-rate"  # marks the points whose colour scale later fronts share


class _Backdrop(NamedTuple):
    F: FloatArray
    label: str


def front(
    found: BaseFront[Any] | TradeoffFront,
    *,
    exact: BaseFront[Any] | TradeoffFront | FloatArray | None = None,
    rule: BaseRule | Confusion | MulticlassConfusion | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A front's rules, over the exact front, with the chosen rule marked.

    With two objectives a rule is a point, coloured by its reject rate. With more it is a line
    through each class's error rate (parallel coordinates). The models of a trade-off problem are
    points too, and each further call on the same axes takes another colour.

    Parameters
    ----------
    found : Front, GroupedFront, MulticlassFront or TradeoffFront
        The rules to show, such as those that `problem.solve` returns.
    exact : front or ndarray, optional
        What to draw behind them: `problem.exact_front()`, or `problem.outer_front()`, which is
        labelled as a bound.
    rule : rule or confusion, optional
        A rule of either front. For any other, pass what its `evaluate` returns.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> problem = cf.get_problem("moba/pima")
    >>> found = problem.front([[0.3, 0.4]])  # one rule, from its two thresholds
    >>> ax = cf.plots.front(found, exact=problem.exact_front(), rule=found[0])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['exact front (...)', 'found (1)', 'chosen rule']
    """
    if isinstance(found, TradeoffFront):
        if rule is not None:
            raise ValueError("A trade-off front holds models, and no rules. Drop rule.")
        return _draw_models(found, _backdrop(exact, 2), ax)
    fronts: list[Any] = (
        [found] if exact is None or isinstance(exact, np.ndarray) else [found, exact]
    )
    if not all(isinstance(given, BaseFront) for given in fronts):
        raise TypeError("Expected a Front. problem.front(X) makes one from thresholds.")
    names = _objective_names(found)
    others = _objective_names(fronts[-1])
    if others != names:
        raise ValueError(
            f"The fronts have different objectives: {listing(names)} and {listing(others)}. "
            "Pass fronts for the same classes."
        )
    behind = _backdrop(exact, len(names))
    chosen = None
    if rule is not None:
        chosen = _objectives(rule, fronts)
        if len(chosen) != len(names):
            raise ValueError(
                f"The rule has {len(chosen)} objectives and the front has {len(names)}. "
                "Pass a rule for the same classes."
            )
    if len(names) == 2:
        return _draw_in_plane(found, behind, chosen, ax)
    return _draw_in_parallel_coordinates(found, behind, chosen, ax)


def _backdrop(exact: Any, n_obj: int) -> _Backdrop | None:
    if exact is None:
        return None
    if isinstance(exact, BaseFront | TradeoffFront):
        return _Backdrop(exact.F, _label("exact front", exact))
    if exact.shape[1:] != (n_obj,):
        raise ValueError(
            f"exact has shape {exact.shape}, and the front has {n_obj} objectives. Pass "
            "problem.exact_front() or problem.outer_front()."
        )
    return _Backdrop(exact, "proven bound")


def _draw_in_plane(found: Any, behind: _Backdrop | None, chosen: Any, ax: Axes | None) -> Axes:
    first, second = _objective_names(found)
    ax = new_axes(ax, f"{first}, of classified", f"{second}, of classified")
    drawn = {}
    if behind is not None:
        marker = "." if len(behind.F) <= _MAX_DOTTED_RULES else ""
        (steps,) = ax.step(*behind.F.T, where="post", color="0.25", linewidth=1, marker=marker)
        drawn[behind.label] = steps

    size = 6 if len(found) <= _MAX_LARGE_MARKERS else 4
    rasterized = len(found) > _MAX_VECTOR_RULES
    # The rims are drawn first, under all the coloured points, so that none hides a colour.
    (rims,) = ax.plot(
        *found.F.T, "o", color="0.35", fillstyle="none", markersize=size, rasterized=rasterized
    )
    drawn[_label("found", found)] = rims
    _colour_by_rejection(ax, found, s=size**2, rasterized=rasterized)
    if chosen is not None:
        (drawn["chosen rule"],) = ax.plot(
            *chosen, "*", color=COLORS[1], markersize=16, mec="black", zorder=3
        )
    add_legend(ax, drawn.values(), drawn, "upper right")
    return ax


def _draw_models(found: TradeoffFront, behind: _Backdrop | None, ax: Axes | None) -> Axes:
    ax = new_axes(ax, *OBJECTIVES)
    if behind is not None:
        ax.plot(*behind.F.T, color="0.25", linewidth=1, label=behind.label)
    earlier = sum(line.get_marker() == "o" for line in ax.lines)
    look: dict[str, Any] = {"color": COLORS[earlier % len(COLORS)], "markersize": 4}
    ax.plot(*found.F.T, "o", label=_label("found", found), **look)
    add_legend(ax, *ax.get_legend_handles_labels(), "upper right")
    return ax


def _colour_by_rejection(ax: Axes, found: Any, **look: Any) -> None:
    """Fronts on the same axes share one scale and one bar."""
    rates = found.confusion.reject_rate
    earlier = [points.norm for points in ax.collections if points.get_gid() == _REJECT_RATE_ID]
    norm: Any = earlier[0] if earlier else Normalize(0, 0.01)
    norm.vmax = max(norm.vmax, rates.max())
    x, y = found.F.T
    points = ax.scatter(x, y, c=rates, cmap="viridis", norm=norm, lw=0, zorder=2.5, **look)
    if not earlier:
        points.set_gid(_REJECT_RATE_ID)
        ax.figure.colorbar(points, ax=ax, label="reject rate")


def _draw_in_parallel_coordinates(
    found: Any, behind: _Backdrop | None, chosen: Any, ax: Axes | None
) -> Axes:
    ax = new_axes(ax, "true class", "error rate, of classified")
    name_ticks(ax, found.classes)
    ax.grid(axis="x", color="0.2", alpha=0.6)
    drawn = {}
    if behind is not None:
        drawn[behind.label] = _draw_rules(ax, behind.F, "0.68", 2)
    drawn[_label("found", found)] = _draw_rules(ax, found.F, COLORS[0], 1)
    if chosen is not None:
        (drawn["chosen rule"],) = ax.plot(
            chosen, "*-", color=COLORS[1], linewidth=2.5, markersize=14, mec="black", zorder=3
        )
    ax.autoscale_view()
    add_legend(ax, drawn.values(), drawn, "outside")
    return ax


def _draw_rules(ax: Axes, F: FloatArray, color: str, width: float) -> Line2D:
    """Draw a line per rule, and return an opaque one for the legend."""
    # Many rules share a segment. Drawn once each, they cannot pile up into a solid block.
    n_intervals = F.shape[1] - 1
    segments = []
    for k in range(n_intervals):
        for left, right in np.unique(F[:, k : k + 2], axis=0):
            segments.append([(k, left), (k + 1, right)])
    per_interval = len(segments) / n_intervals
    opacity = float(np.clip(3 / np.sqrt(per_interval), 0.02, 0.9))
    look: dict[str, Any] = {"color": color, "linewidth": width}
    lines = LineCollection(segments, alpha=opacity, rasterized=len(F) > _MAX_VECTOR_RULES, **look)
    ax.add_collection(lines)
    return Line2D([], [], **look)


def _label(name: str, rules: Sized) -> str:
    return f"{name} ({len(rules):,})"


def _objective_names(rules: BaseFront[Any]) -> list[str]:
    if isinstance(rules, MulticlassFront):
        return [f"error rate of class {label}" for label in rules.classes]
    return ["false positive rate", "false negative rate"]


def _objectives(rule: Any, fronts: list[BaseFront[Any]]) -> Any:
    if isinstance(rule, Confusion):
        return rule.fpr, rule.fnr
    if isinstance(rule, MulticlassConfusion):
        return rule.error_rates
    if not isinstance(rule, BaseRule):
        raise TypeError(f"Expected a rule, such as front.best(), or its confusion, got {rule!r}.")
    return _look_up(rule, fronts)


def _look_up(rule: Any, fronts: list[BaseFront[Any]]) -> FloatArray:
    """The objectives that one of the fronts holds for a rule."""
    thresholds = np.ravel((rule.t1, rule.t2) if isinstance(rule, Rule) else rule.thresholds)
    for rules in fronts:
        is_same_kind = len(rules) and isinstance(rule, type(rules[0]))
        if is_same_kind and rules.thresholds.shape[1] == len(thresholds):
            match = (rules.thresholds == thresholds).all(axis=1)
            if match.any():
                return rules.F[match.argmax()]
    raise ValueError(
        "The rule is not on the front, so its error rates are unknown here. "
        "Pass rule=rule.evaluate(scores, y), with the groups if it has any."
    )
