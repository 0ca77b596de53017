"""The random cost matrices of the MOBA paper's Table 3."""

import numpy as np

from costfront.common.checks import check_choice, check_count
from costfront.decisions.costs import Costs

# The range of each cost.
_RIGHT_ANSWERS = {"tp": (-10, 0), "tn": (-10, 0)}
COST_MODELS = {
    "CM1": _RIGHT_ANSWERS | {"fp": (0, 50), "fn": (0, 50), "rp": (1, 1), "rn": (1, 1)},
    "CM2": _RIGHT_ANSWERS | {"fp": (0, 100), "fn": (0, 50), "rp": (1, 1), "rn": (1, 1)},
    "CM3": _RIGHT_ANSWERS | {"fp": (0, 50), "fn": (0, 100), "rp": (1, 1), "rn": (1, 1)},
    "CM4": _RIGHT_ANSWERS | {"fp": (0, 50), "fn": (0, 50), "rp": (0, 30), "rn": (0, 30)},
}


def draw_costs(model: str, n_matrices: int = 1000, *, seed: int | None = 0) -> list[Costs]:
    """Random cost matrices, from one of the MOBA paper's four cost models.

    Each cost is uniform and drawn on its own. A right answer always costs between -10 and 0.

    Parameters
    ----------
    model : {"CM1", "CM2", "CM3", "CM4"}
        In CM1 an error costs between 0 and 50, and a rejection costs 1. In CM2 a false positive
        costs up to 100, and in CM3 a false negative does. In CM4 a rejection costs from 0 to 30.
    n_matrices : int
        How many to draw.
    seed : int or None
        The seed of the draws.

    Returns
    -------
    list of Costs

    Examples
    --------
    >>> from costfront.studies import draw_costs
    >>> [(0 <= costs.fn <= 100, costs.rp) for costs in draw_costs("CM3", 2)]
    [(True, 1.0), (True, 1.0)]
    """
    ranges = COST_MODELS[check_choice("cost model", model, COST_MODELS)]
    low, high = np.transpose(list(ranges.values()))
    n_matrices = check_count("n_matrices", n_matrices)
    draws = np.random.default_rng(seed).uniform(low, high, (n_matrices, len(ranges)))
    return [Costs(**dict(zip(ranges, row, strict=True))) for row in draws.tolist()]
