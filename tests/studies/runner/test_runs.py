import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population

import costfront as cf
from costfront.studies import compare_algorithms, compare_solvers


class Listed(Algorithm):
    """Tries the given thresholds, all at once."""

    def __init__(self, points):
        super().__init__()
        self.points = np.array(points)

    def _initialize_infill(self):
        return Population.new(X=self.points)


def test_a_wrong_a_crashing_and_a_missing_solver_are_rows():
    def wrong(problem):
        return np.zeros(problem.n_variables)

    def crashing(problem):
        raise ZeroDivisionError("oops")

    table = compare_solvers(
        ["coslap/pima"], [wrong, crashing, "OSQP", ("newton", {"max_iter": 1}), "newton"]
    )
    assert {"max_passes", "time_limit", "repeats"} < set(table)
    assert table["solver"].tolist() == ["wrong", "crashing", "OSQP", "newton", "newton (2)"]
    assert (
        " ".join(table["status"])
        == "optimal_inaccurate solver_error solver_error user_limit optimal"
    )
    assert table["gap"][0] == pytest.approx(table["objective"][0] - table["objective"][4])
    assert table["error"][1].startswith("ZeroDivisionError: oops (test_runs.py, line")
    assert table["error"].notna().tolist() == [False, True, True, False, False]


def test_indicators_and_the_budget_worked_by_hand():
    """The exact front (0, 1/3), (1/3, 0) is scaled to (0, 1), (1, 0), of hypervolume 0.21."""
    problem = cf.MOBAProblem(
        [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1], max_reject_pos=0, max_reject_neg=0
    )
    algorithm = Listed([[1.5, 5.5], [4.5, 4.5], [2.5, 2.5]])
    options = {"seeds": [0], "form": "plain"}
    table = compare_algorithms(problem, algorithm, n_evals=3, checkpoints=3, **options)
    assert table["hv_ratio"].tolist() == pytest.approx([0, 0.11 / 0.21, 1])
    assert table["igd_plus"].tolist() == pytest.approx([np.inf, 0.5, 0])
    table = compare_algorithms(problem, algorithm, n_evals=2, **options)
    protocol = table[["form", "budget", "n_evals_made", "violation"]]
    assert protocol.to_numpy().tolist() == [["plain", 2, 2, 0]]
    assert table["igd_plus"].tolist() == [0.5]


def test_an_algorithm_that_fails_is_a_row():
    algorithms = {"moead": MOEAD(np.eye(2)), "nsga2": NSGA2(10)}
    table = compare_algorithms(["moba/pima"], algorithms, seeds=[0], n_evals=30, form="plain")
    assert "constraints" in table["error"][0]
    assert table["hv_ratio"].isna().tolist() == [True, False]


def test_the_wrong_kind_of_problem_is_refused_at_once():
    with pytest.raises(TypeError, match="moba/pima"):
        compare_solvers(["moba/pima"], ["newton"])


def test_an_interrupted_study_resumes(tmp_path):
    log = tmp_path / "calls"
    log.touch()

    def solver(problem):
        log.write_text(log.read_text() + f"{problem.n_features} ")
        if log.read_text() == "8 8 3 ":  # The first call on each problem is its warm-up.
            raise KeyboardInterrupt
        return np.zeros(problem.n_variables)

    study = ["coslap/pima", "coslap/haberman"], [solver]
    with pytest.raises(KeyboardInterrupt):
        compare_solvers(*study, cache=tmp_path)
    assert len(compare_solvers(*study, cache=tmp_path)) == 2
    assert log.read_text() == "8 8 3 3 3 "


def test_the_cache_tells_changed_solvers_and_algorithms_apart(tmp_path):
    def objective(solver):
        return compare_solvers("coslap/haberman", {"mine": solver}, cache=tmp_path)["objective"][0]

    def run(size, cap=0.2):
        problems = {"p": cf.get_problem("moba/pima", max_reject_pos=cap)}
        return compare_algorithms(problems, [NSGA2(size)], seeds=[0, 1], n_evals=40, cache=tmp_path)

    assert objective(lambda p: np.zeros(3)) != objective(lambda p: np.ones(3))
    assert_frame_equal(run(10), run(10), check_exact=True)  # the times too
    assert len({*run(10)["hv_ratio"], *run(8)["hv_ratio"], *run(10, 0.1)["hv_ratio"]}) == 6


def test_judging_an_algorithms_points_is_off_the_clock(monkeypatch):
    now = [0.0]

    def slow_judge(problem, X, out):
        now[0] += 100
        return np.zeros(len(X))

    def search(task):
        for _ in range(3):
            now[0] += 1
            task.evaluate([0.5, 0.5])

    monkeypatch.setattr("costfront.studies.runner.clock.perf_counter", lambda: now[0])
    monkeypatch.setattr("costfront.multiobjective.forms.View.violation", slow_judge)
    monkeypatch.setattr("costfront.studies.algorithms.run_log._MOST_WAITING", 0)
    table = compare_algorithms("moba/pima", search, seeds=[0])
    assert table["solve_time"][0] == 3 < 100 < now[0]
