"""The experiments of a solver paper: two methods, written on the oracles alone, against the rivals.

The instances lose their graph term here, so that scikit-learn's solvers can take part. The report
goes to results/solvers.
"""

import argparse

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

import costfront as cf


def subsampled_newton(problem, callback, seed):
    """Inexact Newton steps, with the Hessian of a fifth of the rows and Armijo's line search."""
    random = np.random.default_rng(seed)
    n = len(problem.y)
    x = np.zeros(problem.n_variables)
    value, gradient = problem.value_and_gradient(x)
    while np.linalg.norm(gradient) > 1e-8:
        batch = random.choice(n, n // 5, replace=False)

        def product(v, x=x, batch=batch):
            return problem.hvp(x, v, rows=batch)

        hessian = LinearOperator((len(x), len(x)), product, dtype=float)
        step, _ = cg(hessian, -gradient, rtol=0.1, maxiter=20)
        while True:
            enough = value + 1e-4 * gradient @ step + 1e-15
            new_value, new_gradient = problem.value_and_gradient(x + step)
            if new_value <= enough:
                break
            step /= 2
        x, value, gradient = x + step, new_value, new_gradient
        callback(x)
    return x


def importance_svrg(problem, callback, seed):
    """Proximal SVRG (Xiao and Zhang, 2014), which draws each row by its Lipschitz constant."""
    random = np.random.default_rng(seed)
    constants = problem.row_lipschitz
    n = len(constants)
    step = 1 / constants.mean()
    x = np.zeros(problem.n_variables)
    while True:
        anchor = x
        full = problem.gradient(anchor)
        for i in random.choice(n, n, p=constants / constants.sum()):
            change = problem.gradient(x, rows=[i]) - problem.gradient(anchor, rows=[i])
            x = problem.prox(x - step * (full + change * constants.mean() / constants[i]), step)
        callback(x)
        if np.linalg.norm(x - anchor) <= 1e-7:
            return x


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one instance, briefly")
names = ["breast-cancer", "australian", "cmc", "ecoli3", "german", "haberman", "ionosphere", "pima"]
options = {"seeds": range(4), "time_limit": 2}
if parser.parse_args().quick:
    names = names[:1]
    options = {"rivals": ["newton", "sklearn:saga"], "time_limit": None, "max_passes": 15}

problems = {f"coslap/{name}": cf.get_problem(f"coslap/{name}", lambda_g=0) for name in names}
methods = {"subsampled Newton": subsampled_newton, "importance SVRG": importance_svrg}
cf.benchmark(problems, methods, "results/solvers", **options)
