"""The random cost matrices of the MOBA paper's Table 3."""

import numpy as np

from costfront._checks import check_choice, check_count
from costfront.decisions.costs import Costs

_GAINS = {"tp": (-10, 0), "tn": (-10, 0)}
COST_MODELS = {
    "CM1": _GAINS | {"fp": (0, 50), "fn": (0, 50), "rp": (1, 1), "rn": (1, 1)},
    "CM2": _GAINS | {"fp": (0, 100), "fn": (0, 50), "rp": (1, 1), "rn": (1, 1)},
    "CM3": _GAINS | {"fp": (0, 50), "fn": (0, 100), "rp": (1, 1), "rn": (1, 1)},
    "CM4": _GAINS | {"fp": (0, 50), "fn": (0, 50), "rp": (0, 30), "rn": (0, 30)},
}


def draw_costs(model: str, n_matrices: int = 1000, *, seed: int | None = 0) -> list[Costs]:
    """Cost matrices from "CM1", "CM2", "CM3" or "CM4", each cost uniform and drawn on its own."""
    ranges = COST_MODELS[check_choice("cost model", model, COST_MODELS)]
    low, high = np.transpose(list(ranges.values()))
    size = check_count("n_matrices", n_matrices), len(ranges)
    draws = np.random.default_rng(seed).uniform(low, high, size)
    return [Costs(**dict(zip(ranges, row, strict=True))) for row in draws.tolist()]
