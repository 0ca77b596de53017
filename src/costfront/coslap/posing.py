"""From rows and settings to the function that is minimised."""

import numpy as np

from costfront._typing import FloatArray
from costfront.coslap.graph.lazy_graph import LazyGraph
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.loss import Loss
from costfront.coslap.objective.penalty import Quadratic, Separable
from costfront.coslap.objective.rows import Rows
from costfront.coslap.settings import Settings


def pose(
    rows: Rows,
    y: FloatArray,
    sample_weight: FloatArray | None,
    graph: LazyGraph,
    settings: Settings,
) -> Objective:
    """Eq. 14, with the L1 term and the bounds. The graph is built only if λ_G > 0."""
    weights = np.where(y > 0, settings.phi / rows.n, (1 - settings.phi) / rows.n)
    if sample_weight is not None:
        weights *= sample_weight / sample_weight.mean()
    loss = Loss(rows, y, weights)

    graph_term = graph.build() if settings.lambda_g else None
    quadratic = Quadratic(settings.lambda_h, settings.lambda_g, graph_term)
    return Objective(loss, quadratic, _separable_term(rows, settings))


def _separable_term(rows: Rows, settings: Settings) -> Separable | None:
    """The L1 term and the bounds over all variables, or None where there are neither."""
    if not settings.l1 and settings.bounds is None:
        return None
    l1 = np.zeros(rows.n_variables)
    lower = np.full(rows.n_variables, -np.inf)
    upper = np.full(rows.n_variables, np.inf)
    l1[: rows.d] = settings.l1
    if settings.bounds is not None:
        lower[: rows.d], upper[: rows.d] = settings.bounds
    return Separable(l1, lower, upper)
