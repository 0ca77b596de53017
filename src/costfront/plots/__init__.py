"""Figures. Each function draws on `ax`, or on a new figure, and returns its `Axes`."""

from costfront.plots.comparisons import convergence, performance_profile
from costfront.plots.fronts import front
from costfront.plots.papers import pareto, reject_curves
from costfront.plots.rules import scores

__all__ = ["convergence", "front", "pareto", "performance_profile", "reject_curves", "scores"]
