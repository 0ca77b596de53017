"""Opening the problems that release 0.1 pickled, as their whole `__dict__`."""

from typing import Any

import numpy as np

from costfront.common.types import FloatArray, IntArray
from costfront.decisions.labels import Labels
from costfront.moba.core.nsga2 import SortThresholds

_SortThresholds = SortThresholds


class Cuts:
    """The distinct scores, and how many of each class lay below each cut between them."""

    values: FloatArray
    pos: IntArray
    neg: IntArray
    labels: Labels


class _Log:
    """A callback that histories held. Opening one drops it."""


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    """Today's state of a `MOBAProblem`, from that of release 0.1."""
    cuts = state["_cuts"]
    counts = np.column_stack([np.diff(cuts.neg), np.diff(cuts.pos)])
    arguments = {
        "scores": np.repeat(cuts.values, counts.sum(axis=1)),
        "y": np.repeat(np.tile(cuts.labels, len(counts)), counts.ravel()),
        "max_reject_pos": state["_caps"][0],
        "max_reject_neg": state["_caps"][1],
        "pos_label": cuts.labels.positive,
        "confidence": state["_confidence"],
    }
    derived = {"_cuts", "_caps", "_confidence", "_limits", "_exact", "_reach", "_quantiles"}
    others = {name: value for name, value in state.items() if name not in derived}
    if isinstance(others.get("callback"), _Log):
        others["callback"] = None
    return {"arguments": arguments, "attributes": others}
