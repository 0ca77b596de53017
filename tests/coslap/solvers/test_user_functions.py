"""A function that runs in a study also runs in `solve` and in the estimators."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import costfront as cf

rng = np.random.default_rng(0)
X = rng.normal(size=(40, 3))
Y = X[:, 0] + rng.normal(size=40) > 0
PROBLEM = cf.CosLapLRProblem(X, Y, fit_intercept=True)


def descent(problem, callback, seed, steps=3):
    x = np.random.default_rng(seed).normal(size=problem.n_variables)
    x += np.random.normal(size=len(x))  # noqa: NPY002
    for step in range(steps):
        x -= problem.gradient(x) / problem.lipschitz
        callback(x, passes=step + 1)
    return x


def full_newton(problem, callback, seed, steps):
    x = np.zeros(problem.n_variables)
    for _ in range(steps):
        x -= np.linalg.solve(problem.hessian(x), problem.gradient(x))
        callback(x)
    return x


def test_solve_gives_what_a_study_gives():
    table = cf.studies.compare_solvers(PROBLEM, (descent, {"steps": 5}), seeds=[0, 7])
    solutions = [
        PROBLEM.solve((descent, {"steps": 5})),
        PROBLEM.solve((descent, {"steps": 1}), steps=5, seed=7),
    ]
    assert [solution.objective for solution in solutions] == table["objective"].tolist()
    assert [solution.n_iter for solution in solutions] == [5, 5]


def test_a_solver_that_never_returns_is_ended():
    def endless(problem, callback):
        while True:
            callback(np.ones(4))

    solution = PROBLEM.solve(endless)
    assert (solution.status, solution.n_iter) == ("user_limit", 10_000)
    assert solution.objective == PROBLEM.objective(np.ones(4))


@pytest.mark.parametrize("estimator", [cf.CosLapLR, cf.KernelCosLapLR])
@pytest.mark.parametrize("solver", [(full_newton, {"steps": 10}), ("newton", {"tol": 1e-12})])
def test_the_estimators_take_a_studys_solver(estimator, solver):
    model = clone(estimator(solver=solver, lambda_h=0.1)).fit(X, Y)
    reference = estimator(solver="newton", lambda_h=0.1).fit(X, Y)
    assert model.decision_function(X) == pytest.approx(reference.decision_function(X), abs=1e-4)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_a_solution_stands_for_its_vector(fit_intercept):
    problem = cf.CosLapLRProblem(X, Y, fit_intercept=fit_intercept)
    solution = problem.solve("newton", max_iter=1)
    x = np.append(solution.coef, solution.intercept)[: problem.n_variables]
    for use in (
        problem.objective,
        problem.gradient,
        problem.hessian,
        problem.gap,
        lambda x: problem.hvp(x, x),
        lambda x: problem.prox(x, 1),
        lambda x: problem.solve("newton", x0=x, max_iter=1).coef,
        lambda x: problem.solve("scipy:CG", x0=x, maxiter=1).coef,
        lambda x: problem.solve(lambda problem: x).objective,
    ):
        assert_array_equal(use(solution), use(x))


def test_an_intercept_is_neither_dropped_nor_given_twice():
    solution = PROBLEM.solve("newton")
    with pytest.raises(ValueError, match="has an intercept"):
        cf.CosLapLRProblem(X, Y).gap(solution)
    with pytest.raises(ValueError, match="twice"):
        PROBLEM.gap(solution, 1.0)
