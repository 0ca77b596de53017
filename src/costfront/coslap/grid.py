"""The settings of a grid search, and their fits on one fold."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from costfront._checks import check_choice
from costfront._typing import BoolArray, FloatArray, IntArray
from costfront.coslap.graph import Edges
from costfront.coslap.inputs import check_setting
from costfront.coslap.laplacian import trace_ratio
from costfront.coslap.loss import Loss
from costfront.coslap.objective import Objective
from costfront.coslap.penalty import Quadratic
from costfront.coslap.rows import Rows, own_copy
from costfront.coslap.solvers.batch import PathSolver

PAPER_GRID: dict[str, tuple[float, ...]] = {
    "phi": (0.5, 0.7, 0.9, 0.95, 0.97, 0.99),
    "n_neighbors": (3, 5, 7),
    "gamma": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_h": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_g": tuple(2.0**power for power in range(-17, -2, 2)),
}
MAX_SETTINGS = 10**7

Grid = dict[str, list[Any]]


def check_grid(grid: Mapping[str, Any] | None, balanced: float) -> Grid:
    """The paper's grid with the user's values in place, without repeats."""
    if not isinstance(grid, Mapping | None):
        raise TypeError(f'grid must be a dict such as {{"phi": [0.9, 0.95]}}, got {grid!r}.')
    given: dict[str, Any] = dict(PAPER_GRID)
    for name, values in (grid or {}).items():
        check_choice("grid setting", name, PAPER_GRID)
        given[name] = [values] if np.isscalar(values) else values
    if not 0 < (size := math.prod(map(len, given.values()))) <= MAX_SETTINGS:
        raise ValueError(
            f"The grid has {size:,} settings, and must have from 1 to {MAX_SETTINGS:,}. Give each "
            "name a value or more; search a large range coarsely first."
        )
    words = {("phi", "balanced"): balanced, ("lambda_g", "scale"): "scale"}

    def checked(name: str, value: Any) -> Any:
        known = isinstance(value, str) and (name, value) in words
        return words[name, value] if known else check_setting(name, value)

    return {name: list(dict.fromkeys(checked(name, v) for v in given[name])) for name in given}


class Fold(NamedTuple):
    """The training rows, with their edges where the grid needs a graph."""

    X: FloatArray
    positive: BoolArray
    unlabeled: FloatArray
    edges: Edges | None
    fit_intercept: bool


def fit_settings(
    fold: Fold, grid: Grid, k: int, gammas: IntArray, held_out: FloatArray
) -> Iterator[tuple[IntArray, FloatArray]]:
    """Fit every setting that has the grid's k-th n_neighbors and one of these γs, in batches.

    Each batch gives the settings' row numbers in the table, and a row of held-out scores for each.
    """
    rows, signs = Rows.build(own_copy(fold.X), fold.fit_intercept), 2.0 * fold.positive - 1
    held_out = held_out if rows.centre is None else held_out - rows.centre
    design = np.c_[held_out, np.ones((len(held_out), int(fold.fit_intercept)))].T.copy()
    graphs, scales = _graphs(fold, grid["n_neighbors"][k], [grid["gamma"][g] for g in gammas])
    lambda_h, shape = np.array(grid["lambda_h"]), [len(values) for values in grid.values()]
    pairs = np.divmod(np.arange(len(graphs) * len(lambda_h)), len(lambda_h))
    for p, phi in enumerate(grid["phi"]):
        loss = Loss(rows, signs, np.where(signs > 0, phi, 1 - phi) / rows.n)
        solver, start = PathSolver(Objective(loss, Quadratic(1.0))), None
        starts = np.empty((len(lambda_h), rows.n_variables))
        for ridge in np.argsort(-lambda_h):
            starts[ridge] = start = solver.one(Quadratic(lambda_h[ridge]), start)
        for first in range(0, len(pairs[0]), solver.batch_size):
            g, h = (side[first : first + solver.batch_size] for side in pairs)
            batch = starts[h], lambda_h[h], graphs[g], scales[g]
            for stop, W in _along_lambda_g(solver, grid["lambda_g"], *batch):
                yield np.ravel_multi_index((p, k, gammas[g], h, stop), shape), W @ design


def _graphs(fold: Fold, k: int, gammas: list[float]) -> tuple[FloatArray, FloatArray]:
    """XᵀLX for each γ, and the λ_G / λ_H that "scale" stands for with it."""
    d, edges = fold.X.shape[1], fold.edges
    if edges is None:
        return np.zeros((1, d, d)), np.zeros(1)
    nodes, lengths = np.vstack([fold.X, fold.unlabeled]), edges.distance[edges.rank < k]
    graphs = np.array([edges.term(nodes, k, gamma).matrix for gamma in gammas])
    unweighted = float(lengths @ lengths)
    return graphs, np.array([trace_ratio(graph.trace(), d, unweighted) for graph in graphs])


def _along_lambda_g(
    solver: PathSolver,
    values: list[Any],
    starts: FloatArray,
    lambda_h: FloatArray,
    graphs: FloatArray,
    scales: FloatArray,
) -> Iterator[tuple[int, FloatArray]]:
    """Each λ_G's place among the values, and a batch's fits there."""
    places = sorted((i for i, v in enumerate(values) if v != "scale"), key=values.__getitem__)
    fits = solver.paths(starts, lambda_h, graphs, np.array([values[i] for i in places]))
    yield from zip(places, fits, strict=True)
    if "scale" in values:  # Each fit has its own λ_G, so that goes into its graph.
        scaled = (scales * lambda_h)[:, None, None] * graphs
        yield values.index("scale"), solver.paths(starts, lambda_h, scaled, np.ones(1))[0]
