import warnings
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.reductions.solvers.conic_solvers.scs_conif import SCS
from sklearn.datasets import load_breast_cancer

import costfront as cf

from oracles import table

STEPWISE = ["L-BFGS-B", "BFGS", "CG", "SLSQP", "Newton-CG", "Nelder-Mead", "Powell", "dogleg"]
STEPWISE += ["trust-ncg", "trust-krylov", "trust-exact", "trust-constr"]

X, y, U = table(40)
PROBLEMS = {
    "plain": cf.CosLapLRProblem(X, y, X_unlabeled=U),
    "intercept": cf.CosLapLRProblem(X + 3, y, fit_intercept=True),
    "separable": cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=1e-4),
    "collinear": cf.CosLapLRProblem(1e4 * np.c_[X, X[:, 0] + X[:, 1]], y, n_neighbors=3),
    "constant column": cf.CosLapLRProblem(np.c_[X, np.ones(40)], y, fit_intercept=True),
    "wide": cf.CosLapLRProblem(*table(12, 30)[:2]),
    "one positive": cf.CosLapLRProblem(X, np.arange(40) == 0, fit_intercept=True),
    "extreme phi": cf.CosLapLRProblem(X, y, phi=0.999, fit_intercept=True),
    "unscaled": cf.CosLapLRProblem(
        *load_breast_cancer(return_X_y=True), phi=0.5, lambda_h=2**-11, lambda_g=0
    ),
}


@pytest.mark.parametrize(
    "solver", ["CLARABEL", "SCS", "scipy:L-BFGS-B", "scipy:BFGS", "scipy:trust-exact"]
)
@pytest.mark.parametrize("name", PROBLEMS)
def test_solvers_agree_or_say_that_they_fell_short(name, solver):
    best = PROBLEMS[name].solve("newton")
    # The limit only keeps the test quick: the promise holds wherever a solver stops.
    options = {"eps": 1e-8, "max_iters": 3000} if solver == "SCS" else {}
    found = PROBLEMS[name].solve(solver, **options)
    excess = found.objective - best.objective
    assert best.status == "optimal"
    assert -best.gap <= excess <= found.gap <= 1.001 * excess + 1e-9 + 2 * best.gap
    assert (found.status == "optimal") == (found.gap <= 1e-9 + 1e-6 * found.objective)


@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("CLARABEL", {"tol_gap_abs": 1e-9, "tol_feas": 1e-9}),
        ("SCS", {"eps": 1e-9}),
        ("scipy:L-BFGS-B", {}),
        ("scipy:BFGS", {}),
        ("scipy:trust-exact", {}),
    ],
)
def test_each_solver_is_given_the_right_problem(solver, options):
    assert PROBLEMS["intercept"].solve(solver, **options).status == "optimal"


def test_unscaled_breast_cancer():
    newton, cone = (PROBLEMS["unscaled"].solve(solver) for solver in ("newton", "CLARABEL"))
    assert newton.objective == pytest.approx(0.05265137275, abs=1e-10)
    assert cone.objective == pytest.approx(0.05265137275, abs=1e-10 + cone.gap)


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_newton_copes_with_a_timestamp(fit_intercept):
    stamps = 1e9 + 1e4 * np.arange(40)
    solution = cf.CosLapLRProblem(np.c_[X, stamps], y, fit_intercept=fit_intercept).solve("newton")
    assert solution.status == "optimal"


def test_newton_fits_hiva():
    data = cf.datasets.load_dataset("hiva")
    assert data.X.shape == (3845, 1617)
    assert cf.CosLapLRProblem(data.X, data.y, lambda_g=0).solve("newton").status == "optimal"


def test_newton_uses_a_good_start_and_survives_a_bad_one():
    problem = PROBLEMS["plain"]
    assert problem.solve("newton", x0=problem.solve("newton").coef).n_iter == 0
    assert problem.solve("newton", x0=np.full(4, 1e6)).status == "optimal"


@pytest.mark.parametrize(
    ("solver", "limit"),
    [
        ("newton", {"max_iter": 1}),
        ("CLARABEL", {"max_iter": 1}),
        ("SCS", {"max_iters": 10}),
        (SCS(), {"max_iters": 10}),
        ("scipy:TNC", {"maxfun": 2}),
        ("scipy:COBYLA", {"maxiter": 8}),
        ("scipy:Powell", {"maxfev": 3}),
        ("scipy:Nelder-Mead", {"maxfev": 3}),
        *[(f"scipy:{method}", {"maxiter": 1}) for method in STEPWISE],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stop_at_a_limit_is_named(solver, limit):
    solution = PROBLEMS["intercept"].solve(solver, **limit)
    assert solution.status == "user_limit"
    assert solution.gap > 1e-6


def test_a_limit_is_named_however_near_the_answer_it_falls():
    problem = PROBLEMS["intercept"]
    for limit in range(1, problem.solve("CLARABEL").n_iter):
        assert problem.solve("CLARABEL", max_iter=limit).status in ("user_limit", "optimal")


@pytest.mark.parametrize(
    ("solver", "loose"),
    [("newton", {"tol": 10}), ("SCS", {"eps": 10}), ("scipy:BFGS", {"tol": 10})],
)
def test_a_loose_tolerance_is_no_limit(solver, loose):
    assert PROBLEMS["intercept"].solve(solver, **loose).status in ("optimal_inaccurate", "optimal")


def test_a_function_is_scored_by_the_problem():
    def nudged(problem, by):
        return problem.solve("newton").coef + by

    problem = PROBLEMS["plain"]
    assert problem.solve(nudged, by=1e-5).status == "optimal"
    poor = problem.solve(nudged, by=5e-3)
    assert (poor.solver, poor.status) == ("nudged", "optimal_inaccurate")
    assert poor.objective == problem.objective(poor.coef)


@pytest.mark.parametrize("answer", [None, np.zeros(3), np.full(4, np.nan), "text"])
def test_an_unusable_answer_raises(answer):
    with pytest.raises(cp.SolverError, match="no usable point"):
        PROBLEMS["plain"].solve(lambda problem: answer)


def test_solver_instances():
    class Mine(SCS):
        def name(self):
            return "MINE"

    assert PROBLEMS["plain"].solve(SCS(), eps=1e-8).status == "optimal"
    assert PROBLEMS["plain"].solve(Mine()).solver == "MINE"


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        ("OSQP", "exponential cone. Installed solvers that can: .*CLARABEL"),
        ("newtn", "Choose from newton, .*CLARABEL"),
        ("scipy:LBFGS", "L-BFGS-B"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(solver, message):
    with pytest.raises(ValueError, match=message):
        PROBLEMS["plain"].solve(solver)


@pytest.mark.parametrize("solver", ["newton", "scipy:TNC", *(f"scipy:{m}" for m in STEPWISE)])
def test_a_misspelt_option_is_not_swallowed(solver):
    with pytest.raises(TypeError, match="max_itr"):
        PROBLEMS["plain"].solve(solver, max_itr=3)


def test_a_forgotten_intercept_is_named():
    with pytest.raises(cp.SolverError, match="4 coefficients, then the intercept"):
        PROBLEMS["intercept"].solve(lambda problem: np.zeros(4))


def test_solves_in_threads_leave_the_warning_filters_alone():
    problem = cf.CosLapLRProblem(X, y)
    runs = [
        lambda: problem.solve("SCS", max_iters=20),
        lambda: problem.solve("scipy:BFGS", callback=lambda x: seen.append(list(warnings.filters))),
        lambda: problem.to_cvxpy().solve(method="costfront.newton"),
    ]
    seen = []
    for run in runs:  # imports may add filters of their own
        run()
    before = list(warnings.filters)
    seen.clear()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: run(), 6 * runs))
    assert all(filters == before for filters in [*seen, warnings.filters])
