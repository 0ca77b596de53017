"""Bring your own solver: how does accelerated gradient descent do?"""

import numpy as np

import costfront as cf


def nesterov(problem: cf.CosLapLRProblem, steps: int = 2000) -> np.ndarray:
    """A solver takes the problem and returns its vector of variables."""
    x = ahead = np.zeros(problem.n_variables)
    step = 1 / np.linalg.norm(problem.hessian(x), 2)  # the curvature is greatest at 0
    for k in range(steps):
        gradient = problem.gradient(ahead)
        before = x
        x = ahead - step * gradient
        ahead = x + k / (k + 3) * (x - before)
        if np.linalg.norm(gradient) < 1e-6:
            break
    return x


suite = cf.list_problems("coslap").query("rows * features < 50_000")
table = cf.studies.compare_solvers(
    suite, [nesterov, "CLARABEL", "scipy:L-BFGS-B", "newton"], repeats=2
)
print(table.query("solver == 'nesterov'")[["problem", "status", "gap", "solve_time"]])
print(cf.studies.summarize(table))
cf.plots.performance_profile(table).figure.savefig("profile.png", dpi=150)
print("Saved profile.png")
