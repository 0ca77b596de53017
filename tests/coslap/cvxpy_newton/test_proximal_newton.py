import warnings

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solution import Solution
from cvxpy.transforms.partial_optimize import partial_optimize
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import costfront as cf
from costfront.coslap.cvxpy_newton import proximal_newton

from oracles import table

NEWTON = "costfront.newton"

# How near a plain solve comes to its own tolerances is the cone solver's affair.
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate. Try another")


def plain(problem):
    """Clarabel's value, and how far it can be trusted."""
    value = problem.solve(solver="CLARABEL")
    tolerance = 1e-4 if problem.status == "optimal_inaccurate" else 1e-6
    return pytest.approx(value, abs=tolerance, rel=tolerance)


def base(seed=0, **settings):
    X, y, U = table(120, 5, seed=seed)
    posed = cf.CosLapLRProblem(X, y, X_unlabeled=U, **settings).to_cvxpy()
    return posed.objective.expr, posed.var_dict["coef"]


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_clarabel_on_random_extensions(seed):
    random = np.random.default_rng(seed)
    objective, coef = base(seed, fit_intercept=bool(seed % 2))
    slack = cp.Variable(nonneg=True)
    terms = [
        0.01 * cp.norm1(coef),
        0.02 * cp.norm2(coef[:2]),
        0.01 * cp.exp(coef[0]),
        cp.huber(coef[1]),
    ]
    limits = [
        coef[:2] >= -0.1,
        cp.norm2(coef) <= 0.6,
        random.normal(size=5) @ coef == 0.2,
        coef[0] <= slack,
    ]
    objective += 0.01 * slack + sum(term for term in terms if random.random() < 0.5)
    mine = cp.Problem(cp.Minimize(objective), [c for c in limits if random.random() < 0.6])
    value, found = mine.solve(method=NEWTON), coef.value.copy()
    assert (mine.status, mine.solver_stats.solver_name, mine.value) == ("optimal", NEWTON, value)
    assert mine.solver_stats.num_iters >= 1
    assert all(np.max(limit.violation()) < 1e-7 for limit in mine.constraints)
    assert value == plain(mine)
    assert_allclose(coef.value, found, atol=2e-3)


@pytest.mark.parametrize(("scale", "weight"), [(1, 1), (1e-3, 1), (1e3, 1e-6)])
def test_the_duals_satisfy_the_optimality_conditions(scale, weight):
    X, y, _ = table(120, 5)
    problem = cf.CosLapLRProblem(scale * X, y, lambda_h=scale**2 / 512, gamma=0.5 / scale)
    posed = problem.to_cvxpy()
    coef = posed.var_dict["coef"]
    cap, total = scale * coef <= 0.4, scale * cp.sum(coef) == 1
    mine = cp.Problem(weight * posed.objective, [cap, total])
    mine.solve(method=NEWTON)
    assert mine.solver_stats.solver_name == NEWTON
    assert cap.dual_value.max() > 0.01 * weight
    duals = (cap.dual_value + total.dual_value) / weight
    assert_allclose(problem.gradient(coef.value) / scale + duals, 0, atol=1e-5)


def test_infeasible_is_infeasible_and_leaves_no_stale_values():
    objective, coef = base()
    cp.Problem(cp.Minimize(objective)).solve(method=NEWTON)
    mine = cp.Problem(cp.Minimize(objective), [coef >= 1, cp.sum(coef) <= 0])
    assert mine.solve(method=NEWTON) == np.inf
    assert (mine.status, coef.value) == ("infeasible", None)
    assert mine.solver_stats.solver_name == NEWTON


def test_a_likelihood_with_a_parameter_and_a_matrix_variable():
    X, y, _ = table(80, 3)
    B, weight = cp.Variable((3, 2)), cp.Parameter(nonneg=True)
    Z = X @ B
    fit = cp.sum(cp.multiply(np.c_[y, X[:, 1] > 0], Z) - cp.logistic(Z)) / 80
    mine = cp.Problem(cp.Maximize(fit - weight * cp.sum(cp.abs(B))))
    for weight.value in (0.01, 0.1):
        value = mine.solve(method=NEWTON)
        assert mine.solver_stats.solver_name == NEWTON
        assert value == plain(mine)


# A name: the problem, and who solves it. With "CLARABEL", Clarabel is compared with itself.
OTHERS = {
    "no logistic": (lambda f, x: (cp.sum_squares(x - 1), []), "CLARABEL"),
    "in a constraint": (lambda f, x: (cp.norm1(x), [f <= 0.25]), "CLARABEL"),
    "under a maximum": (lambda f, x: (cp.maximum(f, cp.abs(x[0] - 1)), []), "CLARABEL"),
    "unbounded": (lambda f, x: (f + cp.Variable(), []), "CLARABEL"),
    "w**1 alone": (lambda f, x: (cp.sum(cp.logistic(x**1) - x / 3), []), "CLARABEL"),
    "w**1 beside the loss": (lambda f, x: (f + cp.logistic(cp.sum(x**1)), []), NEWTON),
    "curved argument": (lambda f, x: (f + cp.logistic(cp.norm2(x - 1)), []), NEWTON),
    "no gradient": (lambda f, x: (f + 0.01 * cp.norm_inf(x), []), NEWTON),
    "a domain": (lambda f, x: (f + 0.01 * cp.sum(cp.inv_pos(x)), []), NEWTON),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_problems_get_the_plain_answer(name):
    pose, solver = OTHERS[name]
    objective, constraints = pose(*base())
    mine = cp.Problem(cp.Minimize(objective), constraints)
    # Tolerances that any step meets, so that the path does not hang on Clarabel's last digits.
    value = mine.solve(method=NEWTON, solver="CLARABEL", tol_feas=1e-7, tol_gap_abs=1e-7)
    assert mine.solver_stats.solver_name == solver
    assert value == plain(mine)


def test_partial_optimize_gets_a_plain_solve():
    # No ridge term: cvxpy 1.10 itself fails on partial_optimize beside a quadratic.
    (X, y, _), coef = table(120, 5), cp.Variable(5)
    objective = cp.sum(cp.logistic(cp.multiply(1 - 2 * y, X @ coef))) / 120
    bound = cp.Variable(5)
    inner = cp.Problem(cp.Minimize(cp.sum(bound)), [bound >= coef, bound >= -coef])
    mine = cp.Problem(cp.Minimize(objective + 0.01 * partial_optimize(inner, opt_vars=[bound])))
    value = mine.solve(method=NEWTON)
    assert mine.solver_stats.solver_name != NEWTON
    assert value == plain(cp.Problem(cp.Minimize(objective + 0.01 * cp.norm1(coef))))


def test_a_diagonal_variable():
    X, D = table(120, 5)[0], cp.Variable((5, 5), diag=True)
    mine = cp.Problem(cp.Minimize(cp.sum(cp.logistic(X @ cp.diag(D)))))
    value = mine.solve(method=NEWTON)
    assert mine.solver_stats.solver_name == NEWTON
    assert value == plain(mine)


def test_a_curved_argument_agrees_with_a_smooth_solver():
    X, y, _ = table(120, 5)
    problem = cf.CosLapLRProblem(X, y)
    posed = problem.to_cvxpy()
    term = 0.1 * cp.logistic(cp.norm2(posed.var_dict["coef"] - 1))
    best = minimize(
        lambda x: problem.objective(x) + 0.1 * np.logaddexp(0, np.linalg.norm(x - 1)), np.zeros(5)
    )
    value = cp.Problem(cp.Minimize(posed.objective.expr + term)).solve(method=NEWTON)
    assert value == pytest.approx(best.fun, abs=1e-5)


def test_a_problem_that_is_not_convex_raises():
    objective, coef = base()
    with pytest.raises(cp.DCPError):
        cp.Problem(cp.Minimize(objective - cp.norm1(coef))).solve(method=NEWTON)


def test_a_badly_scaled_problem_is_not_called_infeasible():
    X, y, _ = table(200, 3)
    w = cp.Variable(3)
    margins = cp.multiply(2 * y - 1, (X * [1e6, 1, 1]) @ w)
    mine = cp.Problem(cp.Minimize(cp.sum(cp.logistic(-margins))), [w[0] >= 1])
    # At w = (1, 0, 0) the loss is all but linear, and the other weights can change it but little.
    expected = np.logaddexp(0, -1e6 * (2 * y - 1) * X[:, 0]).sum()
    assert mine.solve(method=NEWTON) == pytest.approx(expected, rel=0.05)
    assert mine.status in ("optimal", "optimal_inaccurate")


@pytest.mark.parametrize(("offset", "solver"), [(0, NEWTON), (1.7e9, "CLARABEL")])
def test_a_nearly_constant_column_gets_a_plain_solve_and_a_constant_one_does_not(offset, solver):
    X, y, _ = table(200, 3)
    problem = cf.CosLapLRProblem(
        np.c_[X + np.array([offset, 0, 0]), np.ones(200)], y, lambda_g=0, fit_intercept=True
    )
    mine = problem.to_cvxpy()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        value = mine.solve(method=NEWTON, solver="CLARABEL")
    assert mine.solver_stats.solver_name == solver
    if solver == NEWTON:
        assert value == pytest.approx(problem.solve("newton").objective, rel=1e-6)


def test_a_beaten_point_is_called_inaccurate_at_the_users_line(monkeypatch):
    objective, coef = base()
    mine = cp.Problem(cp.Minimize(objective))
    false_optimum = Solution("optimal", 0.0, {coef.id: np.ones(5)}, {}, {})
    monkeypatch.setattr(proximal_newton, "iterate", lambda *_: (false_optimum, 1))
    with pytest.warns(cf.CostfrontWarning, match="a lower one exists") as caught:
        value = mine.solve(method=NEWTON)
    assert [warning.filename for warning in caught] == [__file__]
    assert mine.status == mine.solution.status == "optimal_inaccurate"
    assert value == mine.value == objective.value
    assert coef.value.tolist() == [1] * 5


def test_enforce_dpp_speaks_of_the_users_problem():
    objective, coef = base()
    weight = cp.Parameter(nonneg=True, value=0.1)
    mine = cp.Problem(cp.Minimize(objective + weight * cp.norm1(coef)))
    value = mine.solve(method=NEWTON, enforce_dpp=True)
    assert mine.solver_stats.solver_name == NEWTON
    assert value == plain(mine)

    not_dpp = cp.Problem(cp.Minimize(objective + weight * weight * cp.norm1(coef)))
    with pytest.raises(cp.error.DPPError):
        not_dpp.solve(method=NEWTON, enforce_dpp=True)


def test_options_by_position_and_a_solver_path():
    mine = cp.Problem(cp.Minimize(base()[0]))
    assert mine.solve("CLARABEL", False, method=NEWTON) == plain(mine)
    assert mine.solve(method=NEWTON, solver_path=[("CLARABEL", {"max_iter": 99})]) == plain(mine)
