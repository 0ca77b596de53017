"""How does a stochastic primal-dual method fare on the capped fit, beside Clarabel and "newton"?

It saves capped.png: each solver's proven gap against time.
"""

import numpy as np

import costfront as cf


def primal_dual(problem, callback, seed, epochs=100, batch=64):
    """Descend in the variables and ascend in the multiplier, and report the running mean."""
    random = np.random.default_rng(seed)
    n = len(problem.y)
    x = mean = np.zeros(problem.n_variables)
    multiplier = 1.0
    for k in range(1, epochs * n // batch):
        rows = random.integers(n, size=batch)
        step = 1 / np.sqrt(k + 10)
        slope = problem.gradient(x, rows=rows) + multiplier * problem.constraint_gradient(x, rows)
        multiplier = max(multiplier + step * problem.constraint(x, rows=rows), 0)
        x = problem.prox(x - step * slope, step)
        mean = mean + 2 * (x - mean) / (k + 1)
        callback(mean)
    return mean


solvers = ["newton", "CLARABEL", primal_dual]
table = cf.studies.compare_solvers(
    "capped/page-blocks0", solvers, seeds=[0], trace=True, progress=False
)
last = table.groupby("solver", sort=False).tail(1)
print(last[["solver", "status", "gap", "violation", "passes", "time"]].to_string(index=False))
cf.plots.convergence(table).figure.savefig("capped.png", dpi=120)
