"""The algorithms of the published runs, for you to rerun.

NSGA-II and GDE3 are pymoo's, with its defaults. The others are our own short implementations, with
the same settings on every problem. Each is a function `algorithm(task, seed)` for any pymoo problem
of real variables with bounds. All are *anytime*: none looks at its budget, so the start of a long
run is a short run.
"""

from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.nsga2 import NSGA2

from costfront.studies.rivals.coordinates import (
    archive_search,
    coordinate_search,
    corner_search,
    memory_search,
)
from costfront.studies.rivals.populations import ccmo, competitive_swarm, random_search
from costfront.studies.rivals.quasi_newton import finite_difference_search, gradient_search
from costfront.studies.rivals.strategies import cma_es, evolution_strategy

RIVALS = {
    "NSGA-II": NSGA2(),
    "GDE3": GDE3(),
    "CCMO": ccmo,
    "random search": random_search,
    "coordinate search": coordinate_search,
    "corner search": corner_search,
    "memory search": memory_search,
    "archive search": archive_search,
    "evolution strategy": evolution_strategy,
    "CMA-ES": cma_es,
    "competitive swarm": competitive_swarm,
    "finite differences": finite_difference_search,
}
#: For the problems that have gradients.
GRADIENT_RIVALS = {"gradient search": gradient_search}

__all__ = [
    "GRADIENT_RIVALS",
    "RIVALS",
    "archive_search",
    "ccmo",
    "cma_es",
    "competitive_swarm",
    "coordinate_search",
    "corner_search",
    "evolution_strategy",
    "finite_difference_search",
    "gradient_search",
    "memory_search",
    "random_search",
]
