"""What runs are scored against where we have proven no front: a sample of it, or the best found."""

import numpy as np

from costfront.common.types import FloatArray
from costfront.multiobjective.dominance import efficient
from costfront.multiobjective.indicators import ReferenceFront
from costfront.studies.runner.runs import Row

KNOWN = "known front"
_ROUNDING = 1e-12  # A front that is narrower than this share of its values has no width.


def reference_for(
    rows: list[Row], sample: FloatArray | None, n_var: int, budget: int
) -> tuple[ReferenceFront | None, str]:
    """The front for all runs of one problem, and a label that tells it from any other front."""
    found = [row["F"] for row in rows if len(row["F"])]
    final = [row["F"] for row in rows if len(row["F"]) and row["n_evals"] == budget]
    if sample is not None:
        label = KNOWN
        front = sample
    elif final:
        label = "best found"
        front = np.vstack(final)
        front = front[efficient(front)]
    else:
        return None, "best found (none)"

    # Objectives are measured in widths of the front. Where it has none, as when they do not
    # conflict, the spread of the runs stands in, so that no score depends on the problem's units.
    # One objective with a known optimum keeps its units, and so IGD+ is the usual error.
    width = _width(front)
    if sample is None or front.shape[1] > 1:
        for others in (final, found):
            if not width.all():
                width = np.where(width > 0, width, _width(np.vstack([front, *others])))

    reference = ReferenceFront(front, width, complete=sample is None)
    return reference, f"{label} ({reference.checksum(n_var)})"


def _width(F: FloatArray) -> FloatArray:
    width = np.ptp(F, axis=0)
    return np.where(width > _ROUNDING * np.abs(F).max(axis=0), width, 0)
