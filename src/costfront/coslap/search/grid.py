"""The settings of a grid search, and their fits on one fold."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from costfront._checks import check_choice
from costfront._typing import BoolArray, FloatArray
from costfront.coslap.graph.edges import Edges
from costfront.coslap.graph.lazy_graph import trace_ratio
from costfront.coslap.inputs import check_setting
from costfront.coslap.matrices import own_copy
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.loss import Loss
from costfront.coslap.objective.penalty import Quadratic
from costfront.coslap.objective.rows import Rows
from costfront.coslap.search.batch_newton import PathSolver
from costfront.coslap.settings import is_word

PAPER_GRID: dict[str, tuple[float, ...]] = {
    "phi": (0.5, 0.7, 0.9, 0.95, 0.97, 0.99),
    "n_neighbors": (3, 5, 7),
    "gamma": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_h": tuple(2.0**power for power in range(-11, 6, 2)),
    "lambda_g": tuple(2.0**power for power in range(-17, -2, 2)),
}
MAX_SETTINGS = 10**7

Grid = dict[str, list[Any]]
Setting = tuple[Any, ...]  # a value for each name of PAPER_GRID


def check_grid(grid: Mapping[str, Any] | None, balanced: float) -> Grid:
    """The paper's grid with the user's values in place, without repeats."""
    if not isinstance(grid, Mapping | None):
        raise TypeError(f'grid must be a dict such as {{"phi": [0.9, 0.95]}}, got {grid!r}.')
    given: dict[str, Any] = dict(PAPER_GRID)
    for name, values in (grid or {}).items():
        check_choice("grid setting", name, PAPER_GRID)
        several = np.iterable(values) and not isinstance(values, str)
        given[name] = values if several else [values]
    if not 0 < (size := math.prod(map(len, given.values()))) <= MAX_SETTINGS:
        raise ValueError(
            f"The grid has {size:,} settings, and must have from 1 to {MAX_SETTINGS:,}. Give each "
            "name a value or more; search a large range coarsely first."
        )
    return {
        name: list(dict.fromkeys(_check_value(name, value, balanced) for value in values))
        for name, values in given.items()
    }


def _check_value(name: str, value: Any, balanced: float) -> Any:
    if name == "phi" and is_word(value, "balanced"):
        return balanced
    if name == "lambda_g":
        return value if is_word(value, "scale") else check_setting(name, value, 'Or use "scale".')
    return check_setting(name, value)


def divide(grid: Grid, n_features: int) -> list[Grid]:
    """Parts of the grid to fit apart. Each has one k, and as many γs as 32 MB of XᵀLX allows."""
    gammas, most = grid["gamma"], max(1, 2**22 // n_features**2)
    return [
        grid | {"n_neighbors": [k], "gamma": gammas[first : first + most]}
        for k in grid["n_neighbors"]
        for first in range(0, len(gammas), most)
    ]


class Fold(NamedTuple):
    """The training rows, with their edges where the grid needs a graph."""

    X: FloatArray
    positive: BoolArray
    unlabeled: FloatArray
    edges: Edges | None
    fit_intercept: bool


def fit_settings(
    fold: Fold, part: Grid, held_out: FloatArray
) -> Iterator[tuple[list[Setting], FloatArray]]:
    """Fit every setting of a part from `divide`, in batches.

    Each batch gives its settings, and for each a row with the scores of the held-out rows.
    """
    rows, signs = Rows.build(own_copy(fold.X), fold.fit_intercept), 2.0 * fold.positive - 1
    held_out = held_out if rows.centre is None else held_out - rows.centre
    design = np.c_[held_out, np.ones((len(held_out), int(fold.fit_intercept)))].T.copy()
    k = part["n_neighbors"][0]
    gammas, lambda_h = np.array(part["gamma"]), np.array(part["lambda_h"])
    graphs, scales = _graphs(fold, k, part["gamma"])
    pairs = np.array(list(product(range(len(gammas)), range(len(lambda_h)))))
    for phi in part["phi"]:
        loss = Loss(rows, signs, np.where(signs > 0, phi, 1 - phi) / rows.n)
        solver = PathSolver(Objective(loss, Quadratic(1.0)))
        starts = _along_lambda_h(solver, lambda_h)
        for first in range(0, len(pairs), solver.batch_size):
            g, h = pairs[first : first + solver.batch_size].T
            batch = list(zip(gammas[g].tolist(), lambda_h[h].tolist(), strict=True))
            for lambda_g, fits in _along_lambda_g(
                solver, part["lambda_g"], starts[h], lambda_h[h], graphs[g], scales[g]
            ):
                yield [(phi, k, gamma, ridge, lambda_g) for gamma, ridge in batch], fits @ design


def _along_lambda_h(solver: PathSolver, lambda_h: FloatArray) -> FloatArray:
    """The fit without a graph at each λ_H. Each starts from that at the next greater λ_H."""
    fits, last = np.empty((len(lambda_h), solver.f.rows.n_variables)), None
    for place in np.argsort(-lambda_h):
        fits[place] = last = solver.one(Quadratic(lambda_h[place]), last)
    return fits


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
) -> Iterator[tuple[Any, FloatArray]]:
    """Each λ_G, and a batch's fits there."""
    rising = sorted(value for value in values if value != "scale")
    yield from zip(rising, solver.paths(starts, lambda_h, graphs, np.array(rising)), strict=True)
    if "scale" in values:  # Each fit has its own λ_G, so that goes into its graph.
        scaled = (scales * lambda_h)[:, None, None] * graphs
        yield "scale", solver.paths(starts, lambda_h, scaled, np.ones(1))[0]
