"""The problem in cvxpy."""

from itertools import pairwise

import cvxpy as cp
import numpy as np
from scipy import sparse

from costfront.common.types import FloatArray, Matrix
from costfront.coslap.graph.factors import laplacian_factor
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm
from costfront.coslap.matrices import absolute, n_stored, psd_factor, shift_rows
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.penalty import Separable
from costfront.coslap.posing.cvxpy_internals import through_variable

_MANY_ENTRIES = 3_000_000  # cvxpy takes about 130 bytes for each while it compiles


def formulate(f: Objective, X: Matrix, scale: float) -> cp.Problem:
    """scale × f in the variables `coef` and `intercept`, given the rows X before any centring."""
    coef, intercept = _variables(f)
    lambda_h, lambda_g, graph = f.quadratic
    l1 = _l1_weight(f)

    objective = loss_expression(f, X, coef, intercept, scale)
    if lambda_h:
        objective = objective + scale * lambda_h * cp.sum_squares(coef)
    if graph is not None:
        objective = objective + scale * _graph_penalty(coef, lambda_g, graph)
    if l1:
        objective = objective + scale * l1 * cp.norm1(coef)
    return cp.Problem(cp.Minimize(objective), _bounds(coef, f.separable))


def formulate_with_parameters(
    f: Objective, X: Matrix, scale: float, graph: GraphTerm
) -> cp.Problem:
    """As `formulate`, with each of the three penalties weighed by a parameter set to f's value."""
    coef, intercept = _variables(f)
    lambda_h = cp.Parameter(name="lambda_h", nonneg=True, value=f.quadratic.lambda_h)
    lambda_g = cp.Parameter(name="lambda_g", nonneg=True, value=f.quadratic.lambda_g)
    l1 = cp.Parameter(name="l1", nonneg=True, value=_l1_weight(f))

    # G = XᵀLX grows with the edges. Scaled to a trace of 1, βᵀGβ is of the other terms' size.
    trace = max(float(graph.diagonal.sum()), 1.0)
    objective = (
        loss_expression(f, X, coef, intercept, scale)
        + scale * lambda_h * cp.sum_squares(coef)
        + scale * trace * lambda_g * _graph_penalty(coef, 1 / trace, graph)
        + scale * l1 * cp.norm1(coef)
    )
    return cp.Problem(cp.Minimize(objective), _bounds(coef, f.separable))


def _variables(f: Objective) -> tuple[cp.Variable, cp.Variable | None]:
    coef = cp.Variable(f.rows.d, name="coef")
    return coef, cp.Variable(name="intercept") if f.rows.has_intercept else None


def _l1_weight(f: Objective) -> float:
    if f.separable is None:
        return 0.0
    return float(f.separable.l1[0])  # the same for every coefficient


def loss_expression(
    f: Objective, X: Matrix, coef: cp.Variable, intercept: cp.Variable | None, scale: float
) -> cp.Expression:
    """scale × Σ uᵢ log(1 + exp(-yᵢ(βᵀxᵢ + b)))."""
    f.meter.was_bypassed = True
    flips = -f.loss.signs
    weights = scale * f.loss.weights
    common = np.zeros(f.rows.d)
    if n_stored(X) > _MANY_ENTRIES:
        X, common = _split_common(X)
        X, flips, weights = _merge_repeats(X, flips, weights)

    # The signs go into the rows here, since cvxpy needs more memory for that product.
    exponents = (sparse.diags_array(flips) @ X) @ coef
    if common.any():
        exponents = exponents + flips * through_variable(common[None, :] @ coef)[0]
    if intercept is not None:
        exponents = exponents + flips * intercept
    return weights @ cp.logistic(exponents)


def _merge_repeats(
    X: Matrix, signs: FloatArray, weights: FloatArray
) -> tuple[Matrix, FloatArray, FloatArray]:
    """Sparse rows that repeat with the same sign, once each and with their weights added up."""
    if not sparse.issparse(X):
        return X, signs, weights
    seen: dict[tuple[float, bytes, bytes], int] = {}
    first_copy = np.empty(len(signs), dtype=int)
    for i, (start, stop) in enumerate(pairwise(X.indptr)):
        row = signs[i], X.indices[start:stop].tobytes(), X.data[start:stop].tobytes()
        first_copy[i] = seen.setdefault(row, i)
    kept = np.unique(first_copy)
    return X[kept], signs[kept], np.bincount(first_copy, weights)[kept]


def _split_common(X: Matrix) -> tuple[Matrix, FloatArray]:
    """X as sparser rows plus one common row, of the values that fill most of a column."""
    n, d = X.shape
    common = np.zeros(d)
    for j in np.flatnonzero((absolute(X) > 0).sum(axis=0) > n / 2):
        column = X[:, [j]]
        if sparse.issparse(column):
            column = column.toarray()
        median = np.median(column)  # a value that fills most of a column is its median
        if np.count_nonzero(column == median) > n / 2:
            common[j] = median
    if not common.any():
        return X, common
    return sparse.csr_array(shift_rows(X, common)), common


def _bounds(coef: cp.Variable, separable: Separable | None) -> list[cp.Constraint]:
    """One constraint for the finite lower bounds, and one for the finite upper bounds."""
    if separable is None:
        return []
    constraints = []
    for sign, bound in ((-1, separable.lower), (1, separable.upper)):
        bounded = np.flatnonzero(np.isfinite(bound[: coef.size]))
        if len(bounded):
            constraints.append(sign * coef[bounded] <= sign * bound[bounded])
    return constraints


def _graph_penalty(coef: cp.Variable, weight: float, graph: GraphTerm) -> cp.Expression:
    """weight × βᵀXᵀLXβ. A sum of squares is convex as it stands; a rounded matrix may not be."""
    if isinstance(graph, MatrixTerm):
        triangle = np.linalg.qr(psd_factor(weight * graph.matrix), mode="r")  # half the entries
        return cp.sum_squares(sparse.csr_array(triangle) @ coef)
    # Multiplied out, the factor times X would hold each row once for each of its edges.
    scores = through_variable(graph.nodes @ coef)
    return cp.sum_squares((np.sqrt(weight) * laplacian_factor(graph)) @ scores)
