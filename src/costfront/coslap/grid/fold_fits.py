"""The fits of a grid's settings on one fold, in an order that lets each start from the last."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from costfront.common.types import BoolArray, FloatArray
from costfront.coslap.graph.edges import Edges
from costfront.coslap.graph.lazy_graph import trace_ratio
from costfront.coslap.grid.batch_newton import PathSolver, path_solver
from costfront.coslap.grid.candidates import Grid, Setting
from costfront.coslap.matrices import own_copy
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.loss import Loss
from costfront.coslap.objective.penalty import Quadratic
from costfront.coslap.objective.rows import Rows

_GRAPH_NUMBERS = 2**22  # in the matrices XᵀLX of one part of the grid: 32 MB


class TrainingSet(NamedTuple):
    """What a fit is given: rows, with their edges where the grid needs a graph."""

    X: FloatArray
    positive: BoolArray
    unlabeled: FloatArray
    edges: Edges | None
    fit_intercept: bool


def divide_grid(grid: Grid, n_features: int) -> list[Grid]:
    """Parts of the grid to fit apart. Each has one k, and as many γs as memory allows."""
    gammas = grid["gamma"]
    most_gammas = max(1, _GRAPH_NUMBERS // n_features**2)
    return [
        grid | {"n_neighbors": [k], "gamma": gammas[first : first + most_gammas]}
        for k in grid["n_neighbors"]
        for first in range(0, len(gammas), most_gammas)
    ]


def fit_settings(
    training: TrainingSet, part: Grid, held_out: FloatArray
) -> Iterator[tuple[list[Setting], FloatArray]]:
    """Fit every setting of a part from `divide_grid`, in batches.

    Each batch gives its settings, and for each a row with the scores of the held-out rows.
    """
    rows = Rows.build(own_copy(training.X), training.fit_intercept)
    signs = 2.0 * training.positive - 1
    if rows.centre is not None:
        held_out = held_out - rows.centre
    ones = np.ones((len(held_out), int(training.fit_intercept)))
    design = np.hstack([held_out, ones]).T.copy()

    (k,) = part["n_neighbors"]
    gammas = np.array(part["gamma"])
    lambda_h = np.array(part["lambda_h"])
    graphs, scales = _graphs(training, k, part["gamma"])
    # Each pair of a γ and a λ_H has one path along λ_G. These are their places in the part.
    pairs = np.array(list(product(range(len(gammas)), range(len(lambda_h)))))

    for phi in part["phi"]:
        weights = np.where(training.positive, phi, 1 - phi) / rows.n
        solver = path_solver(Objective(Loss(rows, signs, weights), Quadratic(1.0)))
        starts = _along_lambda_h(solver, lambda_h)
        for first in range(0, len(pairs), solver.batch_size):
            g, h = pairs[first : first + solver.batch_size].T
            batch = list(zip(gammas[g].tolist(), lambda_h[h].tolist(), strict=True))
            stops = _along_lambda_g(
                solver, part["lambda_g"], starts[h], lambda_h[h], graphs[g], scales[g]
            )
            for lambda_g, fits in stops:
                settings = [(phi, k, gamma, ridge, lambda_g) for gamma, ridge in batch]
                yield settings, fits @ design


def _graphs(training: TrainingSet, k: int, gammas: list[float]) -> tuple[FloatArray, FloatArray]:
    """XᵀLX for each γ, and the λ_G / λ_H that "scale" stands for with it."""
    d = training.X.shape[1]
    edges = training.edges
    if edges is None:
        return np.zeros((1, d, d)), np.zeros(1)
    nodes = np.vstack([training.X, training.unlabeled])
    graphs = np.array([edges.term(nodes, k, gamma).matrix for gamma in gammas])
    unweighted_trace = edges.unweighted_trace(k)
    scales = np.array([trace_ratio(graph.trace(), d, unweighted_trace) for graph in graphs])
    return graphs, scales


def _along_lambda_h(solver: PathSolver, lambda_h: FloatArray) -> FloatArray:
    """The fit without a graph at each λ_H. Each starts from that at the next greater λ_H."""
    fits = np.empty((len(lambda_h), solver.f.rows.n_variables))
    w = None
    for place in np.argsort(-lambda_h):
        w = solver.fit(Quadratic(lambda_h[place]), w)
        fits[place] = w
    return fits


def _along_lambda_g(
    solver: PathSolver,
    values: list[Any],
    starts: FloatArray,
    lambda_h: FloatArray,
    graphs: FloatArray,
    scales: FloatArray,
) -> Iterator[tuple[Any, FloatArray]]:
    """Each λ_G, and a batch's fits there."""
    rising = sorted(value for value in values if value != "scale")
    paths = solver.paths(starts, lambda_h, graphs, np.array(rising))
    yield from zip(rising, paths, strict=True)
    if "scale" in values:  # Each fit has its own λ_G, so multiply its XᵀLX by that and use 1.
        scaled_graphs = (scales * lambda_h)[:, None, None] * graphs
        (fits,) = solver.paths(starts, lambda_h, scaled_graphs, np.ones(1))
        yield "scale", fits
