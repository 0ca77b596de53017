"""CosLapLR's solvers, search and graph against their peers, on synthetic ships.

A peer runs at the loosest tolerance that is still "optimal".
"""

import warnings
from collections.abc import Callable
from functools import partial

import cvxpy as cp
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import kneighbors_graph

import costfront as cf

from timing import race, report, ships, shrink

SHRINK = shrink(__doc__)
SOLVERS = ["lbfgs", "liblinear", "newton-cg", "newton-cholesky"]  # sag and saga are far slower
warnings.simplefilter("ignore")  # the peers' loose tolerances


def penalty(p: cf.CosLapLRProblem) -> np.ndarray:
    return p.lambda_h * np.eye(p.n_features) + p.lambda_g * p.graph_matrix


def scikit_learn(p: cf.CosLapLRProblem, solver: str, tol: float) -> np.ndarray:
    """With Q the penalty and R = chol(Q)⁻ᵀ, eq. 14 is plain logistic regression on XR."""
    R = np.linalg.inv(np.linalg.cholesky(penalty(p))).T
    model = LogisticRegression(C=0.5 / len(p.y), fit_intercept=False, solver=solver, tol=tol)
    weights = np.where(p.y > 0, p.phi, 1 - p.phi)
    return R @ model.fit(p.X @ R, p.y, weights).coef_[0]


def loosest(peer: Callable, solver: str, problems: list) -> Callable | None:
    """The peer at the loosest tolerance at which it solves all of these problems."""
    for tol in 10.0 ** -np.arange(1, 11):
        tuned = partial(peer, solver=solver, tol=tol)
        if all(problem.solve(tuned).status == "optimal" for problem in problems):
            return tuned
    return None


def cone(n: int, rounds: int) -> None:
    problem = cf.CosLapLRProblem(*ships(n)[:2], phi=0.95)
    work = {solver: partial(problem.solve, solver) for solver in ("newton", "CLARABEL")}
    assert work["newton"]().status == "optimal"
    report(f"One solve, {n:,} rows", race(work, rounds), work["newton"])


def grid(n: int, unlabeled: int, rounds: int) -> None:
    X, y, U = ships(n, unlabeled)
    ours = partial(cf.grid_search, X, y, X_unlabeled=U, fit_intercept=False, progress=False)
    if SHRINK > 1:
        ours = partial(ours, grid={"gamma": 0.5})
    table = ours().table
    train, test = next(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y))
    settings = table.iloc[:, :5].sample(max(100 // SHRINK, 2), random_state=0).to_dict("records")
    sample = [cf.CosLapLRProblem(X[train], y[train], X_unlabeled=U, **own) for own in settings]
    work = {"grid_search": ours}
    for solver in SOLVERS:  # The loop is given its graphs for nothing.
        fit = loosest(scikit_learn, solver, sample)
        if fit:
            work[f"scikit_learn {solver}"] = lambda fit=fit: [X[test] @ fit(p) > 0 for p in sample]
    times = race(work, rounds)
    n_fits = 3 * len(table)
    for peer in times.keys() - {"grid_search"}:  # The peers ran only the sample.
        times[peer] *= n_fits / len(sample)
    report(f"The grid, {n_fits:,} fits, {n:,} + {unlabeled:,} rows", times, ours)


def graph(n: int, rounds: int) -> None:
    X = ships(n)[0]
    ours = partial(cf.knn_laplacian, X)
    work = {
        "knn_laplacian": ours,
        "kneighbors_graph": partial(kneighbors_graph, X, 5, mode="distance"),
    }
    report(f"The graph, {n:,} rows", race(work, rounds), ours)


def extended(n: int, rounds: int) -> None:
    X, y, _ = ships(n)
    problem = cf.CosLapLRProblem(X, y, phi=0.95)
    values = {}

    def solve(**how: str) -> None:
        base = problem.to_cvxpy(reduction="sum")
        coef = base.var_dict["coef"]
        objective = base.objective.expr + n * 1e-3 * cp.norm1(coef)
        mine = cp.Problem(cp.Minimize(objective), [coef[:3] >= 0])
        mine.solve(**how)
        values[mine.solver_stats.solver_name] = mine.status, float(mine.value)

    ours = partial(solve, method="costfront.newton")
    times = race({"costfront.newton": ours, "Clarabel": partial(solve, solver="CLARABEL")}, rounds)
    report(f"L1 and sign constraints, {n:,} rows", times, ours)
    print(" ", values)


if SHRINK > 1:
    cone(200, rounds=1)
    grid(200, 100, rounds=1)
    graph(400, rounds=1)
    extended(400, rounds=1)
else:
    cone(2118, rounds=5)
    cone(21_180, rounds=3)
    grid(2118, 2675, rounds=3)
    grid(21_180, 26_750, rounds=1)
    graph(20_000, rounds=5)
    extended(20_000, rounds=5)
