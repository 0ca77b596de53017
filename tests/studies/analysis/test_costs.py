"""A cost is the cost of reaching an accuracy."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import costfront as cf
from costfront.studies import compare_solvers, results_table, summarize

OPTIMUM = np.asarray(cf.get_problem("coslap/pima").solve("newton"))


def quick_but_endless(problem, callback):
    x = OPTIMUM
    while True:
        problem.gradient(x)
        callback(x)


def slow_but_stops(problem, callback):
    x = np.zeros(problem.n_variables)
    for _ in range(60):
        problem.gradient(x)
        callback(x)
    return OPTIMUM


def test_a_solver_is_not_charged_for_running_on():
    solvers = [slow_but_stops, quick_but_endless]
    table = compare_solvers("coslap/pima", solvers, max_passes=200, trace=True)
    assert summarize(table, metric="passes").index[0] == "quick_but_endless"
    results = results_table(table, "passes", tol=1e-7)
    assert "1e-07" in results.index.name
    assert float(results.iloc[0, 1].split()[0]) < 60 <= float(results.iloc[0, 0].split()[0])

    untraced = compare_solvers("coslap/pima", solvers, max_passes=200)
    with pytest.raises(ValueError, match=r"'quick_but_endless'.*trace=True"):
        summarize(untraced, metric="passes", tol=1e-7)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_a_cone_solver_is_credited_with_the_iterations_that_it_needs():
    problem = cf.get_problem("coslap/pima")
    table = compare_solvers(problem, "SCS", trace=True)
    credited = int(summarize(table, tol=1e-5, metric="n_iter")["n_iter"].item())
    assert (
        problem.solve("SCS", max_iters=credited).gap <= 1e-5 < problem.solve("SCS", max_iters=1).gap
    )
    untraced = summarize(compare_solvers(problem, "SCS"), tol=1e-5, metric="n_iter")
    assert untraced["n_iter"].item() == problem.solve("SCS").n_iter


def test_a_solver_with_one_point_a_problem_is_drawn():
    table = compare_solvers(
        ["coslap/pima", "coslap/breast-cancer"], ["CLARABEL", "newton"], trace=True
    )
    ax = cf.plots.convergence(table, ax=Figure().subplots())
    clarabel = ax.lines[0]
    assert np.isfinite(clarabel.get_xydata()).all(axis=1).any()
    assert clarabel.get_marker() != "None"
