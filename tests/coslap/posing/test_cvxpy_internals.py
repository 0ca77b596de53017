"""A failure here means that cvxpy has changed under coslap/cvxpy_internals.py."""

import warnings

import cvxpy as cp
import numpy as np
import pytest
from cvxpy.problems.problem import SolverStats

from costfront.coslap.posing.cvxpy_internals import (
    QuietProblem,
    TimedProblem,
    set_solver_stats,
    through_variable,
)


def objective():
    x = cp.Variable(3)
    return cp.Minimize(cp.sum(cp.logistic(x)) + cp.norm1(x - 1))


def test_cvxpy_reads_solver_stats_from_where_we_put_them():
    problem = cp.Problem(objective())
    set_solver_stats(problem, SolverStats("mine", 1.0, 0.0, 7, None))
    stats = problem.solver_stats
    assert stats is not None, "cvxpy no longer keeps solver_stats in Problem._solver_stats."
    assert (stats.solver_name, stats.solve_time, stats.num_iters) == ("mine", 1.0, 7)


def test_a_quiet_problem_differs_from_a_plain_one_only_by_the_warning():
    plain = cp.Problem(objective())
    with pytest.warns(UserWarning, match="inaccurate"):
        plain.solve(solver="CLARABEL", max_iter=2)

    quiet = QuietProblem(objective())
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        quiet.solve(solver="CLARABEL", max_iter=2)
    said = [str(warning.message) for warning in caught if warning.category is UserWarning]
    assert not said, "cvxpy's warning no longer comes from Problem.unpack_results."
    assert (quiet.status, quiet.value) == (plain.status, plain.value)
    assert quiet.solver_stats.solver_name == plain.solver_stats.solver_name
    assert quiet.solver_stats.num_iters == plain.solver_stats.num_iters


def test_a_vector_is_compiled_once_however_often_it_is_used():
    rows = np.arange(1.0, 101).reshape(2, 50)
    x = cp.Variable(50, value=np.ones(50))
    scores = through_variable(rows @ x)
    assert scores.value.tolist() == rows.sum(axis=1).tolist()
    posed = cp.Problem(cp.Minimize(cp.sum_squares(np.ones((40, 2)) @ scores)))
    data, _, _ = posed.get_problem_data("CLARABEL")
    assert data["A"].nnz < 40 * 50 / 4, "cvxpy no longer gives a running sum its own variable."


def test_options_that_are_added_after_compiling_reach_the_solver():
    timed = TimedProblem(cp.Problem(objective()), lambda: {"max_iter": 2})
    timed.solve(solver="CLARABEL")
    assert timed.solver_stats.num_iters == 2, "solve no longer shares its options with compiling."
    timed.solve(solver="CLARABEL", max_iter=3)
    assert timed.solver_stats.num_iters == 3
