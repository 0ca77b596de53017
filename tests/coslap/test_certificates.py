"""What "optimal" and the gap promise, on data that strains the arithmetic or the solver."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL
from scipy.optimize import minimize

import costfront as cf
from costfront.coslap.objective.certificate import rounding

NEWTON = "costfront.newton"
R = np.random.default_rng(0)
X = R.normal(size=(100, 3))
y = X[:, 0] + 0.5 * R.normal(size=100) > 0


@pytest.mark.parametrize("solver", ["CLARABEL", "SCS", "OSQP", "HIGHS"])
@pytest.mark.parametrize("scale", [1e-9, 1e-6, 1e-3, 1e6])
def test_units_do_not_move_the_proximal_answer(scale, solver):
    if solver not in cp.installed_solvers():
        pytest.skip(f"{solver} is not installed")
    best = cf.CosLapLRProblem(X, y, lambda_h=1e-3, lambda_g=0).solve("newton").objective
    assert best == pytest.approx(0.1473, abs=1e-4)
    posed = cf.CosLapLRProblem(scale * X, y, lambda_h=1e-3 * scale**2, lambda_g=0).to_cvxpy()
    assert posed.solve(method=NEWTON, solver=solver) == pytest.approx(best, rel=1e-4)
    assert (posed.status, posed.solver_stats.solver_name) == ("optimal", NEWTON)


@pytest.mark.parametrize("nonneg", [False, True])
def test_units_do_not_move_a_constrained_lasso(nonneg):
    def solve(scale, **how):
        w = cp.Variable(3, nonneg=nonneg)
        loss = cp.sum(cp.logistic(cp.multiply(1 - 2 * y, scale * X @ w))) / 100
        mine = cp.Problem(
            cp.Minimize(loss + 0.01 * scale * cp.norm1(w)), [cp.norm2(scale * w) <= 2]
        )
        return mine.solve(**how), mine.solver_stats.solver_name

    expected, _ = solve(1, solver="SCS", eps=1e-9)
    assert solve(1e-6, method=NEWTON) == (pytest.approx(expected, rel=1e-5), NEWTON)


def test_a_wrong_answer_from_the_inner_solver_is_not_optimal():
    class Ridged(CLARABEL):
        """Solves a model with a ridge of its own, and says nothing."""

        def name(self):
            return "RIDGED"

        def solve_via_data(self, data, *args, **kwargs):
            data["P"] = data["P"] * 1.0
            data["P"].data[data["P"].data < 0.01] *= 20
            return super().solve_via_data(data, *args, **kwargs)

    problem = cf.CosLapLRProblem(X, y, lambda_h=1e-3, lambda_g=0)
    posed = problem.to_cvxpy()
    with pytest.warns(UserWarning, match="a lower one exists"):
        value = posed.solve(method=NEWTON, solver=Ridged())
    assert posed.status == "optimal_inaccurate"
    assert value == pytest.approx(problem.objective(posed.var_dict["coef"].value))
    assert value > 1.01 * problem.solve("newton").objective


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
    assert abs(problem.objective(x) - true) <= rounding(problem._f, problem._point(x))


def test_solves_in_threads_leave_the_warning_filters_alone():
    problem = cf.CosLapLRProblem(X, y)
    runs = [
        lambda: problem.solve("SCS", max_iters=20),
        lambda: problem.solve("scipy:BFGS", callback=lambda x: seen.append(list(warnings.filters))),
        lambda: problem.to_cvxpy().solve(method=NEWTON),
    ]
    seen = []
    for run in runs:  # imports may add filters of their own
        run()
    before = list(warnings.filters)
    seen.clear()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: run(), 6 * runs))
    assert all(filters == before for filters in [*seen, warnings.filters])
