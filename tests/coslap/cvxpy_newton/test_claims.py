"""What "optimal" promises under odd units, or with an inner solver that errs."""

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import CLARABEL

import costfront as cf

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
