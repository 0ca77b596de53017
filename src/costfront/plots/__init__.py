"""Figures. Each function draws on `ax`, or on a new figure, and returns its `Axes`."""

from costfront.plots.capacity import gains
from costfront.plots.comparisons.attainment import attainment
from costfront.plots.comparisons.convergence import convergence
from costfront.plots.comparisons.profiles import data_profile, ecdf, performance_profile
from costfront.plots.comparisons.ranks import critical_difference
from costfront.plots.fronts import front
from costfront.plots.papers import pareto, reject_curves
from costfront.plots.rules import scores

__all__ = [
    "attainment",
    "convergence",
    "critical_difference",
    "data_profile",
    "ecdf",
    "front",
    "gains",
    "pareto",
    "performance_profile",
    "reject_curves",
    "scores",
]
