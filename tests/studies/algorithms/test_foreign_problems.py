"""Other people's pymoo problems in a study."""

import inspect
import re
import threading
from multiprocessing.pool import ThreadPool

import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.mixed import MixedVariableGA
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.core.variable import Choice, Integer, Real
from pymoo.parallelization import StarmapParallelization
from pymoo.problems import get_problem
from pymoo.util.remote import Remote

import costfront as cf
from costfront.studies import compare_algorithms, results_table, summarize

RANDOM_SEARCH = cf.studies.rivals.random_search


@pytest.fixture(autouse=True)
def _offline(monkeypatch):
    def fail(*args, **kwargs):
        raise OSError("no network")

    monkeypatch.setattr(Remote, "load", fail)


def pymoos_problems():
    problems = {}
    for name in re.findall(r'"([\w-]+)": \w+,', inspect.getsource(get_problem)):
        arguments = (6, 2) if name.startswith("wfg") else (1,) if "dascmop" in name else ()
        try:
            problem = get_problem(name, *arguments)
        except Exception:  # It needs data, or another package.
            continue
        if problem.n_obj > 1:
            problems[name] = problem
    return problems


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # of pymoo's own formulas
def test_every_problem_that_pymoo_builds_runs_to_a_table():
    problems = pymoos_problems()
    problems |= {"dtlz2, 5": get_problem("dtlz2", n_obj=5), "wfg4, 5": get_problem("wfg4", 12, 5)}
    assert len(problems) > 100
    table = compare_algorithms(problems, NSGA2(10), seeds=[0], n_evals=20, progress=False)
    assert table["error"].isna().all(), table.dropna(subset="error")
    assert table["hv_ratio"].between(0, 1.01).all()

    references = table.set_index("problem")["reference"]
    assert references[["tnk", "convex_dtlz2", "dtlz2, 5", "wfg4, 5"]].str.match("best found").all()
    assert references[["zdt1", "wfg4", "dtlz2"]].str.match("known front").all()
    assert len(results_table(table)) == len(problems) + 1


def test_a_method_in_two_calls_ties_with_itself_and_the_cache_resumes(tmp_path):
    def study(name):
        problem = get_problem("wfg4", n_var=6, n_obj=2)
        how = {"seeds": range(8), "n_evals": 200, "cache": tmp_path}
        return compare_algorithms(problem, {name: NSGA2(20)}, **how)

    first = study("first")
    summary = summarize(pd.concat([first, study("second")]), against="first")
    assert summary.loc["second", ["wins", "ties", "losses"]].tolist() == [0, 1, 0]
    assert summary["hv_ratio"].nunique() == 1
    assert study("first").equals(first)  # times and all, so they came from the cache


class Sampled(Problem):
    """Its front is a new sample at each call."""

    def __init__(self):
        super().__init__(n_var=1, n_obj=2, xl=0.0, xu=1.0)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.c_[X, 1 - X]

    def _calc_pareto_front(self):
        x = np.random.default_rng().random(20)
        return np.c_[x, 1 - x]


def test_runs_against_different_samples_of_a_front_are_never_joined(tmp_path):
    how = {"seeds": [0], "n_evals": 100, "cache": tmp_path}
    first, second, again = (
        compare_algorithms(Sampled(), {name: RANDOM_SEARCH}, **how) for name in "aba"
    )
    with pytest.raises(ValueError, match="in one study"):
        summarize(pd.concat([first, second]))
    assert again["solve_time"].equals(first["solve_time"])


class Whole(Problem):
    def __init__(self, vtype=int):
        super().__init__(n_var=2, n_obj=2, xl=0, xu=3, vtype=vtype)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = np.c_[X[:, 0], 3 - X[:, 0] + X[:, 1]]

    def _calc_pareto_front(self):
        return np.c_[0:4, 3:-1:-1]


@pytest.mark.parametrize(("vtype", "n_feasible"), [(int, 2), (np.int32, 2), (bool, 1), (float, 3)])
def test_a_point_of_the_wrong_type_is_infeasible(vtype, n_feasible):
    def tries(task):
        task.evaluate([[1, 0], [2, 0], [0.5, 0], [-1, 0]])

    table = compare_algorithms(Whole(vtype), tries, seeds=[0], keep_fronts=True)
    assert len(table["F"][0]) == n_feasible


def test_real_operators_cannot_beat_a_front_of_whole_numbers():
    assert compare_algorithms(Whole(), NSGA2(20), seeds=[0], n_evals=400)["hv_ratio"][0] <= 1


class Mixed(ElementwiseProblem):
    def __init__(self):
        kinds = {"n": Integer(bounds=(0, 3)), "x": Real(bounds=(0, 1)), "c": Choice(options=[1, 2])}
        super().__init__(vars=kinds, n_obj=2)

    def _evaluate(self, x, out, *args, **kwargs):
        out["F"] = [x["n"] + x["x"], x["c"] - x["n"]]


def test_mixed_variables_are_held_to_their_kinds():
    def tries(task):
        changes = [{}, {"n": 0.5}, {"n": 4}, {"x": -1}, {"c": 0}]
        task.evaluate([{"n": 1, "x": 0.5, "c": 1} | change for change in changes])

    mixed = MixedVariableGA(pop_size=10, survival=NSGA2().survival)
    table = compare_algorithms(Mixed(), [tries, mixed], seeds=[0], n_evals=30, keep_fronts=True)
    assert table["feasible_share"].tolist() == [0.2, 1]


class Pooled(ElementwiseProblem):
    def __init__(self, **options):
        super().__init__(n_var=2, n_obj=2, xl=0.0, xu=1.0, **options)
        self.shift = np.ones(2)
        self.n_calls = 0

    def _evaluate(self, x, out, *args, **kwargs):
        self.n_calls += 1
        out["F"] = np.array([x[0], 1 - x[0] + x[1]]) + self.shift


@pytest.mark.parametrize("how", [{}, {"time_limit": 60}], ids=["here", "in another process"])
def test_pools_and_attributes_that_pymoo_does_not_copy_still_work(how):
    with ThreadPool(2) as pool:
        locked = Pooled(exclude_from_serialization=["shift", "lock"])
        locked.lock = threading.Lock()
        problems = {
            "plain": Pooled(),
            "pooled": Pooled(elementwise_runner=StarmapParallelization(pool.starmap)),
            "excluding": locked,
        }
        table = compare_algorithms(problems, NSGA2(10), seeds=[0], n_evals=30, **how)
    assert table["error"].isna().all(), table["error"].tolist()
    assert table["checksum"].nunique() == 1
    assert [problem.n_calls for problem in problems.values()] == [0, 0, 0]


class Agreeing(Problem):
    """Two objectives that do not conflict."""

    def __init__(self, unit, knows_front):
        super().__init__(n_var=3, n_obj=2, xl=-1.0, xu=1.0)
        self.unit = unit
        self.knows_front = knows_front

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = self.unit * (X**2).sum(axis=1, keepdims=True) * [1, 2]

    def _calc_pareto_front(self):
        return np.zeros((1, 2)) if self.knows_front else None


@pytest.mark.parametrize("knows_front", [False, True])
def test_a_front_of_one_point_gives_one_score_in_any_units(knows_front):
    problems = {unit: Agreeing(unit, knows_front) for unit in (1e-3, 1, 1e3)}
    table = compare_algorithms(problems, [RANDOM_SEARCH, NSGA2(20)], seeds=[0, 1], n_evals=300)
    for metric in ("hv_ratio", "igd_plus"):
        small, middle, large = table[metric].to_numpy().reshape(3, -1)
        assert small == pytest.approx(middle) == large
        assert len(set(middle)) == 4
