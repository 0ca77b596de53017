"""Inputs on which a solver starts far off, or is asked for every digit."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import costfront as cf


def held_among_huge_margins(seed, size):
    X = np.random.default_rng(seed).normal(size=(30, 3)) * [size, size, 1]
    bounds = [0.2, -np.inf, -np.inf], None
    return cf.CosLapLRProblem(X, np.arange(30) % 2, fit_intercept=True, lambda_g=0, bounds=bounds)


@pytest.mark.parametrize("size", [1e2, 1e4, 1e5, 1e6])
def test_newton_leaves_a_start_that_a_bound_holds_among_huge_margins(size):
    statuses = {held_among_huge_margins(seed, size).solve("newton").status for seed in range(15)}
    assert statuses == {"optimal"}


def test_its_optimum_is_clarabels():
    problem = held_among_huge_margins(0, 1e4)
    assert problem.solve("newton").objective == pytest.approx(401.599, abs=1e-3)
    assert problem.solve("CLARABEL").objective == pytest.approx(401.599, abs=1e-2)


def test_a_tolerance_leaves_scipys_limit_on_iterations_as_it_was():
    X, y = load_breast_cancer(return_X_y=True)
    problem = cf.CosLapLRProblem(scale(X), y, lambda_h=1e-5)
    solution = problem.solve("scipy:SLSQP", tol=1e-13)
    assert solution.gap < 1e-7
    assert problem.objective(np.asarray(solution)) == solution.objective
