"""The problem in cvxpy."""

import cvxpy as cp
import numpy as np

from costfront._typing import Matrix
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm
from costfront.coslap.matrices import psd_factor
from costfront.coslap.objective.function import Objective
from costfront.coslap.objective.penalty import Separable


def formulate(f: Objective, X: Matrix) -> cp.Problem:
    """f in the variables `coef` and `intercept`, given the rows X before any centring."""
    d = X.shape[1]
    coef = cp.Variable(d, name="coef")
    lambda_h, lambda_g, graph = f.quadratic

    objective = _loss(f, X, coef)
    constraints = []
    if lambda_h:
        objective = objective + lambda_h * cp.sum_squares(coef)
    if graph is not None:
        objective = objective + _graph_penalty(coef, lambda_g, graph)
    if f.separable is not None:
        separable = f.separable.keep(slice(d))
        l1 = float(separable.l1[0])  # the same for every coefficient
        if l1:
            objective = objective + l1 * cp.norm1(coef)
        constraints = _bounds(coef, separable)
    return cp.Problem(cp.Minimize(objective), constraints)


def _loss(f: Objective, X: Matrix, coef: cp.Variable) -> cp.Expression:
    """Σ uᵢ log(1 + exp(-yᵢ(βᵀxᵢ + b)))."""
    scores = X @ coef
    if f.rows.has_intercept:
        scores = scores + cp.Variable(name="intercept")
    return f.loss.weights @ cp.logistic(cp.multiply(-f.loss.signs, scores))


def _bounds(coef: cp.Variable, separable: Separable) -> list[cp.Constraint]:
    """One constraint for the finite lower bounds, and one for the finite upper bounds."""
    constraints = []
    for sign, bound in ((-1, separable.lower), (1, separable.upper)):
        bounded = np.flatnonzero(np.isfinite(bound))
        if len(bounded):
            constraints.append(sign * coef[bounded] <= sign * bound[bounded])
    return constraints


def _graph_penalty(coef: cp.Variable, lambda_g: float, graph: GraphTerm) -> cp.Expression:
    """λ_G βᵀXᵀLXβ. A sum of squares is convex as it stands; a test of a rounded matrix can fail."""
    if isinstance(graph, MatrixTerm):
        return cp.sum_squares(psd_factor(lambda_g * graph.matrix) @ coef)
    return cp.quad_form(graph.nodes @ coef, lambda_g * graph.laplacian, assume_PSD=True)
