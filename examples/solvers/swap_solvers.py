"""Which solver reaches the optimum of a badly scaled problem, and does one of your own?"""

import numpy as np

import costfront as cf


def plain_newton(problem, steps=20):
    """A solver takes the problem and returns its vector of variables."""
    x = np.zeros(problem.n_variables)
    for _ in range(steps):
        x -= np.linalg.solve(problem.hessian(x), problem.gradient(x))
    return x


problem = cf.get_problem("coslap/breast-cancer-unscaled")
print(problem)
for solver, options in [
    ("CLARABEL", {}),
    ("SCS", {"max_iters": 200}),  # stopped early, and the status says so
    ("scipy:L-BFGS-B", {}),
    ("fista", {"max_iter": 2000}),
    ("newton", {}),
    (plain_newton, {}),
]:
    print(problem.solve(solver, **options))
