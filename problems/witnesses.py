"""Solvers that confirm a recorded optimum. None of them takes one of our Newton steps."""

from typing import Any

import numpy as np
import sklearn
from scipy.optimize import Bounds, brentq, minimize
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
    if hasattr(model, "alpha"):
        model.set_params(alpha=strength)
    else:
        model.set_params(C=1 / strength)
    if SKLEARN < (1, 8):
        if problem.l1:
            model.set_params(penalty="elasticnet")
        else:
            model.set_params(l1_ratio=None)
    model.fit(problem.X, problem.y.astype(int))
    return np.append(model.coef_, model.intercept_)


def scikit_learn_method(problem: Any) -> str:
    """The solver of LogisticRegression that suits the problem's penalty."""
    if not problem.l1:
        return "newton-cg"
    return "newton-cd" if SKLEARN >= (1, 10) else "saga"


def split_lbfgsb(problem: Any) -> Any:
    """L-BFGS-B on β = p - q with p, q ≥ 0, where the L1 term is linear. It needs an intercept."""
    X = problem.X
    y = problem.y
    d = problem.n_features
    costs = np.where(y > 0, problem.phi, 1 - problem.phi) / len(y)

    def value_and_gradient(z: Any) -> tuple[float, Any]:
        """At z = (p, q, intercept)."""
        coef = z[:d] - z[d:-1]
        margins = y * (X @ coef + z[-1])
        # The ridge and graph terms together are βᵀQβ.
        Q_coef = problem.lambda_h * coef
        if problem.lambda_g:
            Q_coef = Q_coef + problem.lambda_g * (problem.graph_matrix @ coef)
        value = costs @ np.logaddexp(0, -margins) + coef @ Q_coef + problem.l1 * z[:-1].sum()

        slopes = -costs * y * expit(-margins)
        smooth_gradient = X.T @ slopes + 2 * Q_coef
        gradient = np.r_[problem.l1 + smooth_gradient, problem.l1 - smooth_gradient, slopes.sum()]
        return value, gradient

    # Bounds on β become bounds on its positive part p and its negative part q.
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


def scikit_learn_capped(capped: Any) -> Any:
    """LogisticRegression under other class weights, with Brent's search for those at the cap."""
    plain = capped.problem
    share = np.mean(plain.y > 0)
    cost = plain.phi * share + (1 - plain.phi) * (1 - share)

    def fit(log_mu: float) -> Any:
        # L₊ + μL₋ + P, over `total`, is eq. 14 with these settings.
        total = 1 / share + np.exp(log_mu) / (1 - share)
        penalties = {name: getattr(plain, name) / cost / total for name in ("lambda_h", "l1")}
        return scikit_learn(
            plain.replace(phi=1 / share / total, **penalties), scikit_learn_method(plain)
        )

    return fit(brentq(lambda log_mu: capped.constraint(fit(log_mu)), -6, 6, xtol=1e-7))


def candidates(problem: Any, kind: str) -> dict[str, tuple[Any, dict[str, Any]]]:
    """The solvers to try, in order, with their options."""
    clarabel = {"CLARABEL": ("CLARABEL", {"time_limit": 60})}
    lbfgsb = {"scipy:L-BFGS-B": ("scipy:L-BFGS-B", {})}
    if kind == "capped":
        plain = problem.problem
        if problem.n_features > len(problem.y):  # where Clarabel runs out of time
            return {"scikit-learn": (scikit_learn_capped, {})}
        slsqp = {} if plain.l1 else {"scipy:SLSQP": ("scipy:SLSQP", {})}
        return {"CLARABEL": ("CLARABEL", {"time_limit": 600})} | slsqp
    if kind != "l1" and problem.bounds is not None:
        return lbfgsb | {"scipy:TNC": ("scipy:TNC", {})} | clarabel
    if kind == "coslap":
        exact = {"scipy:trust-exact": ("scipy:trust-exact", {})}
        scs = {"SCS": ("SCS", {"time_limit_secs": 120, "eps": 1e-7})}
        return clarabel | exact | scs | lbfgsb

    logistic_regression = {}
    if not problem.lambda_g and problem.bounds is None:
        method = scikit_learn_method(problem)
        logistic_regression[f"scikit-learn:{method}"] = (scikit_learn, {"method": method})
    if kind == "l1":
        split = {"split L-BFGS-B": (split_lbfgsb, {})}
        if problem.n_features > len(problem.y):  # where Clarabel runs out of time
            return split | logistic_regression
        fista = {"fista": ("fista", {"max_iter": 100_000})}
        if len(problem.y) * problem.n_features > 10**6:
            return split | fista | clarabel
        return split | clarabel | fista
    trust_ncg = {"scipy:trust-ncg": ("scipy:trust-ncg", {})}
    return logistic_regression | lbfgsb | trust_ncg | clarabel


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
