"""The problem in cvxpy."""

import cvxpy as cp
import numpy as np

from costfront._typing import Matrix
from costfront.coslap.graph.quadratic_form import GraphTerm, MatrixTerm
from costfront.coslap.matrices import psd_factor
from costfront.coslap.objective.function import Objective


def formulate(f: Objective, X: Matrix) -> cp.Problem:
    """f in the variables `coef` and `intercept`, given the rows X before any centring."""
    d, (lambda_h, lambda_g, graph) = X.shape[1], f.quadratic
    coef = cp.Variable(d, name="coef")
    scores = X @ coef
    if f.rows.has_intercept:
        scores = scores + cp.Variable(name="intercept")
    objective = f.loss.weights @ cp.logistic(cp.multiply(-f.loss.signs, scores))
    if lambda_h:
        objective = objective + lambda_h * cp.sum_squares(coef)
    if graph is not None:
        objective = objective + _graph_penalty(coef, lambda_g, graph)
    constraints = []
    if f.separable is not None:
        l1, lower, upper = f.separable.keep(slice(d))
        if l1.any():
            objective = objective + float(l1[0]) * cp.norm1(coef)
        for sign, bound in ((-1, lower), (1, upper)):
            if len(held := np.flatnonzero(np.isfinite(bound))):
                constraints.append(sign * coef[held] <= sign * bound[held])
    return cp.Problem(cp.Minimize(objective), constraints)


def _graph_penalty(coef: cp.Variable, lambda_g: float, graph: GraphTerm) -> cp.Expression:
    """λ_G βᵀXᵀLXβ. A sum of squares is convex as it stands; a test of a rounded matrix can fail."""
    if isinstance(graph, MatrixTerm):
        return cp.sum_squares(psd_factor(lambda_g * graph.matrix) @ coef)
    return cp.quad_form(graph.nodes @ coef, lambda_g * graph.laplacian, assume_PSD=True)
