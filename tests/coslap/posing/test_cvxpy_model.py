"""However a problem is posed in cvxpy, it is the same problem."""

import pickle
import time

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

import costfront as cf
from costfront.coslap.posing import cvxpy_model as formulation
from costfront.studies.runner.clock import Clock, no_alarm
from costfront.studies.solvers.trace import Tracer

rng = np.random.default_rng(0)
X = rng.normal(size=(30, 4))
Y = X[:, 0] + rng.normal(size=30) > 0
WIDE = sparse.csr_array(rng.normal(size=(30, 520)) * (rng.random((30, 520)) < 0.05))
WEIGHTS = rng.uniform(0, 5, 30)
W = np.triu(rng.random((30, 30)) < 0.2, k=1) * rng.random((30, 30))
W[:, -1] = 0  # a node without edges
L = csgraph.laplacian(W + W.T)
NORMALISED = csgraph.laplacian(W + W.T, normed=True)
CASES = {
    "dense": (X, {"fit_intercept": True}),
    "sparse": (sparse.csr_array(X), {}),
    "l1": (X, {"l1": 0.02, "lambda_h": 0, "lambda_g": 0}),
    "bounds": (X, {"bounds": (-0.05, 0.3), "fit_intercept": True}),
    "weights": (X, {"sample_weight": WEIGHTS}),
    "wide graph": (WIDE, {}),
    "no edges": (WIDE, {"laplacian": 0 * L, "lambda_g": 0.01}),
    "grounded": (WIDE, {"laplacian": L + np.eye(30), "lambda_g": 0.01}),
    "normalised": (WIDE, {"laplacian": NORMALISED, "lambda_g": 0.01}),
    "single precision": (WIDE, {"laplacian": NORMALISED.astype(np.float32), "lambda_g": 0.01}),
    "iterated": (WIDE, {"laplacian": L @ L, "lambda_g": 0.01}),
}
PLAIN = cf.CosLapLRProblem(X, Y)
# Whether Clarabel reaches its own last digits depends on the processor. The values are checked.
ANY_STATUS = pytest.mark.filterwarnings("ignore:Solution may be inaccurate. Try another")


@pytest.fixture(params=CASES)
def problem(request):
    rows, settings = CASES[request.param]
    return cf.CosLapLRProblem(rows, Y, **settings)


@ANY_STATUS
@pytest.mark.parametrize(
    ("reduction", "parameters"), [("mean", False), ("sum", False), ("mean", True), ("sum", True)]
)
def test_every_form_has_the_same_optimum(problem, reduction, parameters):
    n = len(Y) if problem.sample_weight is None else WEIGHTS.sum()
    expected = problem.solve("newton").objective * {"mean": 1, "sum": n}[reduction]
    posed = problem.to_cvxpy(reduction=reduction, parameters=parameters)
    assert posed.solve("CLARABEL", enforce_dpp=True) == pytest.approx(expected, rel=1e-6)
    assert set(posed.var_dict) <= {"coef", "intercept"}
    assert bool(posed.constraints) == (problem.bounds is not None)


@ANY_STATUS
def test_parameters_change_the_problem_as_replace_does(problem):
    posed = problem.to_cvxpy(reduction="mean", parameters=True)
    posed.solve("CLARABEL")
    settings = {"lambda_h": 0.01, "lambda_g": 0.003, "l1": 0.005}
    for name, value in settings.items():
        posed.param_dict[name].value = value
    expected = problem.replace(**settings).solve("newton").objective
    assert posed.solve("CLARABEL") == pytest.approx(expected, rel=1e-6)


def test_a_wide_graph_stays_small_for_a_solver_without_a_quadratic_objective():
    problem = cf.CosLapLRProblem(WIDE, Y, n_neighbors=20)
    posed = problem.to_cvxpy()
    data, _, _ = posed.get_problem_data("SCS", solver_opts={"use_quad_obj": False})
    assert "P" not in data
    assert data["A"].nnz < 5 * WIDE.nnz  # multiplied out, the graph term alone is over 20 times
    assert problem.solve("CLARABEL", use_quad_obj=False).status == "optimal"


@ANY_STATUS
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("how", [{"solver": "CLARABEL"}, {"method": "costfront.newton"}])
def test_large_rows_are_posed_without_what_they_repeat(layout, how, monkeypatch):
    rows = np.c_[X, np.where(X > 1, 0.0, 2.0), np.where(X < -1, 3.0, -0.5)]
    rows = layout(np.r_[rows, rows[:10], rows[:5]])
    problem = cf.CosLapLRProblem(rows, np.r_[Y, Y[:10], ~Y[:5]], fit_intercept=True)
    whole = problem.to_cvxpy().get_problem_data("CLARABEL")[0]["A"].nnz
    monkeypatch.setattr(formulation, "_MANY_ENTRIES", 0)
    posed = problem.to_cvxpy()
    assert posed.get_problem_data("CLARABEL")[0]["A"].nnz < whole - 50
    assert posed.solve(**how) == pytest.approx(problem.solve("newton").objective, rel=1e-6)


def test_an_unknown_reduction_is_refused():
    with pytest.raises(ValueError, match=r"reduction.*mean.*sum"):
        PLAIN.to_cvxpy(reduction="total")


def test_a_cone_solver_is_given_the_sum():
    posed = PLAIN.to_cvxpy(reduction="sum")
    posed.solve("SCS")
    assert PLAIN.solve("SCS").coef == pytest.approx(posed.var_dict["coef"].value, abs=1e-12)


def test_the_units_of_the_weights_do_not_reach_the_solver():
    small = cf.CosLapLRProblem(X, Y, sample_weight=1e-9 * WEIGHTS)
    assert small.solve("CLARABEL").status == "optimal"


def test_warm_start_points_to_parameters():
    with pytest.warns(cf.CostfrontWarning, match="parameters=True"):
        assert PLAIN.solve("CLARABEL", warm_start=True).status == "optimal"
    assert PLAIN.solve("CLARABEL", warm_start=False).status == "optimal"


def test_a_solution_keeps_a_claim_that_the_gap_refutes():
    loose = pickle.loads(pickle.dumps(PLAIN.solve("CLARABEL", tol_gap_abs=1, tol_feas=1)))
    assert (loose.claimed_status, loose.status) == ("optimal", "optimal_inaccurate")
    assert 0 < loose.setup_time < loose.solve_time
    for other in (PLAIN.solve("newton"), cf.Solution(np.zeros(4), 0, 1, 1, "optimal", "a", 1, 1)):
        assert (other.claimed_status, other.setup_time) == (None, None)


@pytest.mark.parametrize("solver", ["CLARABEL", "SCS"])
def test_compiling_is_charged_to_the_deadline(solver, monkeypatch):
    def slowly(*args, **kwargs):
        time.sleep(0.1)
        return formulation.formulate(*args, **kwargs)

    monkeypatch.setattr("costfront.coslap.solvers.program.formulate", slowly)
    problem = cf.CosLapLRProblem(X, Y, fit_intercept=True)
    problem = Tracer(problem, Clock(0.1, no_alarm), None, False).metered_problem
    own_limit = {{"CLARABEL": "time_limit", "SCS": "time_limit_secs"}[solver]: 60}
    unhurried = problem.solve(solver, **own_limit)
    assert unhurried.claimed_status == "optimal"
    hurried = problem.solve(solver)
    assert hurried.status == "user_limit"
    assert hurried.n_iter < unhurried.n_iter
