"""Solvers that confirm a recorded optimum. None of them takes one of our Newton steps."""

from typing import Any

import numpy as np
import sklearn
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import costfront as cf

SKLEARN = tuple(map(int, sklearn.__version__.split(".")[:2]))


def scikit_learn(problem: Any, method: str) -> Any:
    """LogisticRegression, for a problem with an intercept and neither a graph nor bounds."""
    penalty = 2 * problem.lambda_h + problem.l1
    model = LogisticRegression(
        l1_ratio=problem.l1 / penalty,
        class_weight={1: problem.phi, -1: 1 - problem.phi},
        solver=method,
        tol=1e-9,
        max_iter=5000,
        random_state=0,
    )
    # Its releases name the penalty's strength and kind differently.
    strength = len(problem.y) * penalty
    model.set_params(**{"alpha": strength} if hasattr(model, "alpha") else {"C": 1 / strength})
    if SKLEARN < (1, 8):
        model.set_params(**{"penalty": "elasticnet"} if problem.l1 else {"l1_ratio": None})
    model.fit(problem.X, problem.y.astype(int))
    return np.append(model.coef_, model.intercept_)


def split_lbfgsb(problem: Any) -> Any:
    """L-BFGS-B on β = p - q with p, q ≥ 0, where the L1 term is linear. It needs an intercept."""
    X, y, d = problem.X, problem.y, problem.n_features
    costs = np.where(y > 0, problem.phi, 1 - problem.phi) / len(y)

    def value_and_gradient(z: Any) -> tuple[float, Any]:
        coef = z[:d] - z[d:-1]
        margins = y * (X @ coef + z[-1])
        push = problem.lambda_h * coef
        if problem.lambda_g:
            push = push + problem.lambda_g * (problem.graph_matrix @ coef)
        slopes = -costs * y * expit(-margins)
        smooth = X.T @ slopes + 2 * push
        value = costs @ np.logaddexp(0, -margins) + coef @ push + problem.l1 * z[:-1].sum()
        return value, np.r_[problem.l1 + smooth, problem.l1 - smooth, slopes.sum()]

    lower, upper = problem.bounds or (np.full(d, -np.inf), np.full(d, np.inf))
    low = np.r_[np.maximum(lower, 0), np.maximum(-upper, 0), -np.inf]
    high = np.r_[np.maximum(upper, 0), np.maximum(-lower, 0), np.inf]
    z = minimize(
        value_and_gradient,
        np.clip(0, low, high),
        method="L-BFGS-B",
        jac=True,
        bounds=Bounds(low, high),
        options={"ftol": 1e-14, "gtol": 1e-10},
    ).x
    return np.append(z[:d] - z[d:-1], z[-1])


def candidates(problem: Any, kind: str) -> dict[str, tuple[Any, dict[str, Any]]]:
    """The solvers to try, in order, with their options."""
    clarabel = {"CLARABEL": ("CLARABEL", {"time_limit": 60})}
    lbfgsb = {"scipy:L-BFGS-B": ("scipy:L-BFGS-B", {})}
    if kind == "coslap":
        exact = {"scipy:trust-exact": ("scipy:trust-exact", {})}
        return clarabel | exact | {"SCS": ("SCS", {"time_limit_secs": 120, "eps": 1e-7})} | lbfgsb
    method = "newton-cg" if not problem.l1 else "newton-cd" if SKLEARN >= (1, 10) else "saga"
    plain = not problem.lambda_g and problem.bounds is None
    theirs = {f"scikit-learn:{method}": (scikit_learn, {"method": method})} if plain else {}
    if kind == "l1":
        wide = problem.n_features > len(problem.y)  # where Clarabel runs out of time
        return {"split L-BFGS-B": (split_lbfgsb, {})} | (theirs if wide else clarabel | theirs)
    return theirs | lbfgsb | {"scipy:trust-ncg": ("scipy:trust-ncg", {})} | clarabel


def confirm(problem: Any, kind: str) -> dict[str, float]:
    """The objectives of the first two solvers whose answers are optimal, or of fewer."""
    reached = {}
    for name, solver in candidates(problem, kind).items():
        run = cf.studies.compare_solvers(problem, [solver], progress=False).iloc[0]
        if run["status"] == "optimal":
            reached[name] = float(run["objective"])
        if len(reached) == 2:
            break
    return reached
