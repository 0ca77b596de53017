"""What "optimal" and the gap promise, on data that strains the arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import minimize

import costfront as cf
from costfront.coslap.objective.certificate import rounding

import oracles

R = np.random.default_rng(0)
X = R.normal(size=(100, 3))
y = X[:, 0] + 0.5 * R.normal(size=100) > 0


@pytest.mark.parametrize("offset", [1e8, 1e13, 1e14, 1e15])
@pytest.mark.parametrize("seed", [14, 15, 16])
def test_the_gap_covers_the_centring(seed, offset):
    random = np.random.default_rng(seed)
    z = random.normal(size=(200, 1))
    y = z[:, 0] + random.normal(size=200) > 0
    problem = cf.CosLapLRProblem(z + offset, y, fit_intercept=True, lambda_g=0)
    found, column = problem.solve("newton"), problem.X[:, 0]

    def value(scores, coef):
        losses = np.where(y, problem.phi, 1 - problem.phi) * np.logaddexp(0, (1 - 2 * y) * scores)
        return losses.mean() + problem.lambda_h * coef**2

    near = column - offset  # exact, since the two are so close
    best = minimize(lambda x: value(near * x[0] + x[1], x[0]), [0, 0], tol=1e-10).fun
    coef, intercept = Fraction(found.coef[0]), Fraction(found.intercept)
    true = value(np.array([float(Fraction(x) * coef + intercept) for x in column]), found.coef[0])
    assert found.objective == pytest.approx(true, abs=1e-14)
    assert true - best <= found.gap <= true - best + 1e-10
    assert (found.status == "optimal") == (true - best <= 1e-6 * true)


def test_the_objective_is_within_its_allowance_where_columns_cancel():
    problem = cf.CosLapLRProblem(X[:, :2] + 1e12, y, lambda_g=0)
    x = np.array([1.1, -1.1])
    scores = [float((Fraction(a) - Fraction(b)) * Fraction(1.1)) for a, b in problem.X]
    weights = np.where(y, problem.phi, 1 - problem.phi)
    true = np.mean(weights * np.logaddexp(0, -problem.y * scores)) + problem.lambda_h * x @ x
    assert abs(problem.objective(x) - true) <= rounding(
        problem.program.f, oracles.point_of(problem, x)
    )
