"""What inspecting the highest scores first would find."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from costfront._checks import check_share
from costfront.moba.binary.roc import Cuts
from costfront.plots.style import add_legend, new_axes, staggered_style


def gains(
    scores: ArrayLike | Mapping[Any, ArrayLike],
    y: ArrayLike,
    *,
    capacity: float | None = None,
    pos_label: Any = None,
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
        The positive class, or "minority" for the rarer one; by default the greater label.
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
    share = None if capacity is None else check_share("capacity", capacity)
    curves: list[tuple[Any, Any, Any, dict[str, Any]]] = []  # name, inspected, found, style
    for k, (name, values) in enumerate(models.items()):
        cuts = Cuts.build(values, y, pos_label)
        n, found = cuts.n_pos + cuts.n_neg, cuts.n_pos - cuts.pos[::-1]
        style = staggered_style(k, len(models))
        curves.append((name, found + cuts.n_neg - cuts.neg[::-1], found, style))
    faint: dict[str, Any] = {"color": "0.5", "linewidth": 1}
    curves.append(("at random", [0, n], [0, cuts.n_pos], faint | {"linestyle": "--"}))
    curves.append(("at best", [0, cuts.n_pos, n], [0, cuts.n_pos, cuts.n_pos], faint))
    ax = new_axes(ax, "cases inspected", f"positives found (class {cuts.labels.positive})")
    lines = [ax.plot(inspected, found, **style)[0] for _, inspected, found, style in curves]
    names = [str(name) for name, *_ in curves]
    if share is not None:
        count = round(share * n)
        names = [f"{name}: {np.interp(count, x, found):,.0f}" for name, x, found, _ in curves]
        lines.append(ax.axvline(count, color="black", linestyle=":"))
        names.append(f"capacity of {count:,}")
    add_legend(ax, lines, names, "lower right")
    if share is not None and (legend := ax.get_legend()):
        legend.set_title("found within capacity", prop=legend.prop)
    return ax
