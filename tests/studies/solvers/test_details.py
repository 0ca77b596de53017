"""What a study tells a cone solver, and what it records of each run."""

import numpy as np

import costfront as cf
from costfront.studies import compare_solvers

rng = np.random.default_rng(0)
X = rng.normal(size=(200, 3))
PROBLEM = cf.CosLapLRProblem(X, X[:, 0] + rng.normal(size=200) > 0)
DETAILS = ["claimed_status", "setup_time", "versions"]


def reports(problem, callback):
    callback(np.zeros(3), passes=2)
    return np.zeros(3)


def test_details_are_added_to_every_row_and_only_when_asked_for():
    solvers = ["CLARABEL", "newton", reports, "OSQP"]
    plain = compare_solvers(PROBLEM, solvers, max_passes=50)
    table = compare_solvers(PROBLEM, solvers, max_passes=50, details=True)
    assert list(table) == [*plain, *DETAILS]
    assert table["error"].notna().tolist() == [False, False, False, True]
    assert (table["max_passes"] == 50).all()
    assert table["time_limit"].isna().all()
    assert table["versions"].str.contains("costfront .*cvxpy .*clarabel ").all()
    assert table["claimed_status"].dropna().to_dict() == {0: "optimal"}
    assert table["setup_time"].notna().tolist() == [True, False, False, False]
    assert table["pass_count"][:3].tolist() == ["not counted", "counted", "self-reported"]


def test_a_cone_solver_stops_itself_within_the_time_limit():
    endless = "SCS", {"eps_abs": 0, "eps_rel": 0, "max_iters": 10**9}
    row = compare_solvers(PROBLEM, endless, time_limit=1.5, details=True).iloc[0]
    assert row["claimed_status"] == "optimal_inaccurate"
    assert row["solve_time"] <= row["time_limit"] == 1.5
    assert row["gap"] < 1e-3
