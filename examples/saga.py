"""A solver that reads the rows itself: how many passes does SAGA need?

It takes dense or sparse rows, weights, an intercept, the graph, the L1 term and bounds. It leaves
out lazy updates, so a step takes time in proportion to the features even on a sparse row, and to
their square with a graph. A graph on more than 10,000 features is refused.
"""

import argparse

import numpy as np
from scipy import sparse
from scipy.special import expit

import costfront as cf


def saga(problem, callback, seed):
    """Defazio, Bach and Lacoste-Julien's method, which here draws steep rows more often."""
    y, d = problem.y, problem.n_features
    n = len(y)
    A = sparse.csr_array(problem.X)
    if problem.fit_intercept:
        A = sparse.hstack([A, np.ones((n, 1))], format="csr")
    costs = np.where(y > 0, problem.phi, 1 - problem.phi)
    if problem.sample_weight is not None:
        costs *= problem.sample_weight / problem.sample_weight.mean()

    # The penalties' gradient is cheap, so it is taken in full at each step.
    ridge = 2 * problem.lambda_h * (np.arange(problem.n_variables) < d)
    penalty_lipschitz = 2 * problem.lambda_h
    if problem.lambda_g:
        if d > 10_000:
            raise ValueError("A product with so wide a graph term is a pass in itself.")
        graph = 2 * problem.lambda_g * problem.graph_matrix
        penalty_lipschitz += np.linalg.norm(graph, 2)

    # Half of the draws are uniform, and half in proportion to the rows' Lipschitz constants.
    lipschitz = costs * A.power(2).sum(axis=1) / 4
    frequency = (1 + lipschitz / lipschitz.mean()) / 2
    step = 1 / (3 * ((lipschitz / frequency).max() + penalty_lipschitz))

    random = np.random.default_rng(seed)
    x = np.zeros(problem.n_variables)
    slopes = np.zeros(n)  # Row i's last gradient was slopes[i] * A[i].
    average = np.zeros_like(x)
    passes = 1  # for the Lipschitz constants
    while True:
        before = x
        for i in random.choice(n, size=n, p=frequency / n):
            stored = slice(A.indptr[i], A.indptr[i + 1])
            columns, row = A.indices[stored], A.data[stored]
            slope = -costs[i] * y[i] * expit(-y[i] * (row @ x[columns]))
            change = (slope - slopes[i]) * row
            direction = average + ridge * x
            direction[columns] += change / frequency[i]
            if problem.lambda_g:
                direction[:d] += graph @ x[:d]
            x = problem.prox(x - step * direction, step)
            slopes[i] = slope
            average[columns] += change / n
        passes += 1
        callback(x, passes=passes)
        if np.linalg.norm(x - before) < 1e-7 * step * n:
            return x


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="fewer rows, and one seed")
quick = parser.parse_args().quick

ships = cf.datasets.make_ships(100 if quick else 2000, n_detained=30, random_state=0)
X = cf.datasets.make_preprocessor().fit_transform(ships.X).to_numpy()
settings = {"fit_intercept": True, "lambda_h": 0.02 if quick else 2**-9}
problems = {
    "dense": cf.CosLapLRProblem(X, ships.y, **settings),
    "sparse": cf.CosLapLRProblem(
        sparse.csr_array(X * (X > 0)),
        ships.y,
        sample_weight=1 + np.arange(len(X)) % 3,
        l1=0.001,
        lambda_g=0,
        **settings,
    ),
}
seeds = range(1 if quick else 3)
table = cf.studies.compare_solvers(
    problems, {"SAGA": saga, "newton": "newton"}, seeds=seeds, max_passes=300, trace=True
)
last = table.groupby(["problem", "solver", "seed"]).tail(1)
print(last[["problem", "solver", "status", "gap", "passes"]].to_string(index=False))
print("\nPasses to reach a gap of 1e-6, on synthetic ships")
print(cf.studies.summarize(table, metric="passes", tol=1e-6))
