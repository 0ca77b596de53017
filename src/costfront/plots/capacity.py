"""What inspecting the highest scores first would find."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront.common.checks import check_share
from costfront.common.types import Label
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import one_line
from costfront.plots.style import add_legend, new_axes, staggered_style

_FAINT: dict[str, Any] = {"color": "0.5", "linewidth": 1}


class _Curve(NamedTuple):
    name: Any
    inspected: Any
    found: Any
    style: dict[str, Any]


def gains(
    scores: ArrayLike | Mapping[Any, ArrayLike],
    y: ArrayLike,
    *,
    capacity: float | None = None,
    pos_label: Label = None,
    ax: Axes | None = None,
) -> Axes:
    """The positives found against the cases inspected, from the highest score down.

    Cases with equal scores are inspected in random order, so the curve is straight across them.

    Parameters
    ----------
    scores : array-like of shape (n,), or dict
        Higher means more likely positive. A dict draws several models under their labels.
    y : array-like of shape (n,)
    capacity : float, optional
        The share of cases that can be inspected. It is marked, and the legend gives what is found.
    pos_label : optional
        The positive class, or "minority" for the rarer one. By default labels such as 0 and 1, or
        yes and no, say which it is. Of others it is one with under 45% of the rows, or the last.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import costfront as cf
    >>> ax = cf.plots.gains([0.9, 0.7, 0.4, 0.1], [1, 0, 1, 0], capacity=0.25)
    >>> ax.lines[0].get_ydata().tolist()
    [0, 1, 1, 2, 2]
    """
    models = scores if isinstance(scores, Mapping) else {"by score": scores}
    if not models:
        raise ValueError("scores is an empty dict. Pass one model's scores or more.")
    if capacity is not None:
        capacity = check_share("capacity", capacity)

    curves = []
    for k, (name, values) in enumerate(models.items()):
        line, labels = one_line(values, y, pos_label)
        # Read from the top, the curve's negatives are the positives that have been found.
        from_top = Roc.of(line).mirrored()
        inspected = from_top.pos + from_top.neg
        curves.append(_Curve(name, inspected, from_top.neg, staggered_style(k, len(models))))
    n_pos, n_neg = line.class_sizes
    n = n_pos + n_neg
    curves.append(_Curve("at random", [0, n], [0, n_pos], _FAINT | {"linestyle": "--"}))
    curves.append(_Curve("at best", [0, n_pos, n], [0, n_pos, n_pos], _FAINT))

    ax = new_axes(ax, "cases inspected", f"positives found (class {labels.positive})")
    handles = [ax.plot(curve.inspected, curve.found, **curve.style)[0] for curve in curves]
    if capacity is None:
        add_legend(ax, handles, [str(curve.name) for curve in curves], "lower right")
        return ax

    count = round(capacity * n)
    names = [f"{c.name}: {np.interp(count, c.inspected, c.found):,.0f}" for c in curves]
    handles.append(ax.axvline(count, color="black", linestyle=":"))
    names.append(f"capacity of {count:,}")
    add_legend(ax, handles, names, "lower right")
    if legend := ax.get_legend():
        legend.set_title("found within capacity", prop=legend.prop)
    return ax
