"""A look that survives grey print and colour blindness, and labels that stay text."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator

from costfront.common.types import Label

# Okabe and Ito's palette, with grey in place of its faint yellow, and then some of Tol's.
_OKABE_ITO = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
COLORS = (*_OKABE_ITO, "#777777", "#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#8C6D31")
_MARKERS = "os^DvPX<>*hpd8"
_STRONG_COLORS = ("#000000", "#E4002B", "#0033CC", "#7A00CC")  # for the methods that stand out
_DASHES = ("-", "--", "-.", ":")
_MARKER_SPACING = 0.12  # as a share of the axes' diagonal
_CROWDED_TICKS = 50  # characters, past which level labels would run together
FIGURE_WIDTH = 6.8  # inches

# Neither mathtext nor LaTeX may read a user's $, _ or %.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}


def line_style(index: int) -> dict[str, Any]:
    """Series differ in colour, marker and dashes at once."""
    return {
        "color": COLORS[index % len(COLORS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "markersize": 5,
    }


def staggered_style(index: int, count: int) -> dict[str, Any]:
    """The style of one of `count` long lines, whose markers take turns so that all can be seen."""
    offset = _MARKER_SPACING * index / count
    style = line_style(index) | {"markevery": (offset, _MARKER_SPACING)}
    round_of_dashes = index // len(_DASHES)
    if round_of_dashes % 2:  # the dashes repeat, and small shapes look alike
        style |= {"markerfacecolor": "white", "markersize": 6.5}
    return style


def method_style(
    name: Label, drawn: Sequence[Label], attrs: Mapping[Hashable, Any]
) -> dict[str, Any]:
    """The style of a method's line, among those that are drawn.

    A report lists all its methods in a table's `attrs`, and which are the user's. Each then has
    the same look in every figure, and the user's stand out.
    """
    yours = attrs.get("yours", [])
    others = [each for each in attrs.get("methods", drawn) if each not in yours]
    if name in yours:
        k = yours.index(name)
        strong = {"color": _STRONG_COLORS[k % len(_STRONG_COLORS)], "linestyle": "-", "zorder": 4}
        return staggered_style(k, len(yours)) | strong | {"linewidth": 2.8, "markersize": 7}
    k = others.index(name)
    if not yours:
        return staggered_style(k, len(others))
    style = staggered_style(k, len(others)) | {"linewidth": 1.2}
    colors = [color for color in COLORS if color not in _STRONG_COLORS]
    return style | {"color": colors[k % len(colors)], "markersize": style["markersize"] - 1}


def plain_log_ticks(axis: Axis) -> None:
    """Ticks such as 0.2 and 500 on a short log axis, where matplotlib's 2 x 10⁻¹ run together."""
    low, high = sorted(axis.get_view_interval())
    is_long = high > 100 * low
    needs_exponents = low < 1e-4 or high > 1e5
    if is_long or needs_exponents:
        return
    axis.set_major_formatter("{x:g}")
    if high > 2.5 * low:
        steps = (1, 2, 5) if high > 10 * low else (1, 1.5, 2, 3, 5, 7)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_minor_formatter("")
    else:  # So short an axis may hold no major tick.
        axis.set_minor_formatter("{x:g}")


def new_axes(
    ax: Axes | None, xlabel: str, ylabel: str, size: tuple[float, float] = (FIGURE_WIDTH, 4)
) -> Axes:
    """The given axes or those of a new figure of this size, labelled."""
    if ax is None:
        _, ax = plt.subplots(figsize=size, layout="constrained")
    ax.set_xlabel(xlabel, **VERBATIM)
    ax.set_ylabel(ylabel, **VERBATIM)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    return ax


def name_ticks(ax: Axes, names: Iterable[Label]) -> None:
    """A name at each of x = 0, 1, ..., slanted where they would run together."""
    labels = [str(name) for name in names]
    slant: dict[str, Any] = {}
    if len(labels) * max(map(len, labels)) > _CROWDED_TICKS:
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(labels)), labels, **VERBATIM, **slant)


def add_legend(
    ax: Axes, handles: Iterable[Artist], labels: Iterable[Label], loc: Any = "best"
) -> None:
    """A legend whose labels are set afterwards, since matplotlib drops those that start with _."""
    handles = list(handles)
    place: dict[str, Any] = {"loc": loc}
    if loc == "outside":
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    legend = ax.legend(handles, ["label"] * len(handles), fontsize="small", handlelength=3, **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **VERBATIM)
