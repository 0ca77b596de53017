import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.indicators.igd_plus import IGDPlus
from pymoo.problems import get_problem
from pymoo.util.nds.non_dominated_sorting import find_non_dominated
from pymoo.util.ref_dirs import get_reference_directions

import costfront as cf
from costfront.studies import compare_algorithms


def points(task, seed, n=300):
    return np.random.default_rng(seed).uniform(task.xl, task.xu, (n, task.n_var))


def random_search(task, seed):
    X = points(task, seed)
    for batch in np.array_split(X, 7):
        task.evaluate(batch)


class Line(Problem):
    """Its front is the segment from (0, 1) to (0.8, 0.2), known at three points."""

    def __init__(self, n_obj=2):
        super().__init__(n_var=1, n_obj=n_obj, n_ieq_constr=1, xl=0.0, xu=1.0)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"], out["G"] = np.c_[X, 1 - X][:, : self.n_obj], X - 0.8

    def _calc_pareto_front(self):
        return np.array([[0, 1], [0.4, 0.6], [0.8, 0.2]]) if self.n_obj == 2 else np.zeros((1, 1))


class Sphere(type(get_problem("dtlz2"))):
    def _calc_pareto_front(self):
        return super()._calc_pareto_front(get_reference_directions("uniform", 4, n_partitions=4))


@pytest.mark.parametrize(
    "problem",
    [
        "grouped/german-telephone",
        "multiclass/contraceptive",
        get_problem("zdt1", n_var=2),
        get_problem("mw2", n_var=2),
        Sphere(n_var=5, n_obj=4),
    ],
    ids=["grouped", "multiclass", "zdt1", "mw2", "dtlz2"],
)
def test_indicators_agree_with_pymoos(problem):
    problem = cf.get_problem(problem) if isinstance(problem, str) else problem
    options = {"seeds": [3], "n_evals": 250, "form": "quantiles", "keep_fronts": True}
    (row,) = compare_algorithms(problem, random_search, **options).itertuples()
    task = problem.form("quantiles") if hasattr(problem, "form") else problem
    F, G = task.evaluate(points(task, 3)[:250], return_values_of=["F", "G"])
    feasible, exact = (G <= 0).all(axis=1), problem.pareto_front()
    F = F[feasible]
    low, width = exact.min(axis=0), np.ptp(exact, axis=0)
    scaled, target = (F - low) / width, (exact - low) / width
    volume = HV(ref_point=np.full(problem.n_obj, 1.1))
    assert 0 < row.hv_ratio == pytest.approx(volume(scaled) / volume(target))
    assert row.igd_plus == pytest.approx(IGDPlus(target)(scaled))
    assert row.feasible_share == feasible.mean()
    assert set(map(tuple, row.F)) == set(map(tuple, F[find_non_dominated(F)]))
    assert row.recall == len(set(map(tuple, F)) & set(map(tuple, exact))) / len(exact)


def test_points_beyond_the_bounds_or_the_budget_earn_nothing():
    def cheat(task):
        for x in (-1.0, 0.9, 0.0, 0.8, 0.4):
            task.evaluate([x])

    table = compare_algorithms(Line(), cheat, seeds=[0], n_evals=4, checkpoints=4, keep_fronts=True)
    assert table["problem"][0] == "Line"
    assert [len(F) for F in table["F"]] == [0, 0, 1, 2]
    assert table["feasible_share"].tolist() == pytest.approx([0, 0, 1 / 3, 1 / 2])
    assert pd.concat([table, table]).attrs == table.attrs != {}


def test_a_sampled_front_can_be_beaten_and_one_objective_works():
    assert compare_algorithms(Line(), random_search, seeds=[0])["hv_ratio"][0] > 1
    least = points(Line(), 0).min()
    assert compare_algorithms(Line(1), random_search, seeds=[0])["igd_plus"][0] == least


def test_the_unconstrained_form_does_not_hide_infeasible_rules():
    plain, hidden = (
        compare_algorithms("moba/pima", random_search, seeds=[0], form=form, keep_fronts=True)
        for form in ("plain", "unconstrained")
    )
    assert 0 < plain["feasible_share"][0] == hidden["feasible_share"][0] < 1


@pytest.mark.parametrize(
    "algorithm",
    [RVEA(get_reference_directions("uniform", 2, n_partitions=19)), NSGA2(pop_size=30)],
    ids=["RVEA", "overshooting"],
)
def test_every_algorithm_gets_exactly_its_budget(algorithm):
    evaluated, problem = [], Line()
    problem.callback = lambda X, out: evaluated.append(len(X))
    table = compare_algorithms(problem, algorithm, seeds=[0], n_evals=400)
    assert (sum(evaluated), table["error"][0]) == (400, None)


def test_memory_does_not_grow_with_the_evaluations():
    def endless(task, seed):
        while True:
            task.evaluate(points(task, (seed := seed + 1), 1000))

    def peak(n_evals):
        tracemalloc.start()
        compare_algorithms(problem, endless, seeds=[0], n_evals=n_evals)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    problem = get_problem("zdt1")
    assert peak(200_000) < 1.5 * peak(20_000)


def test_a_run_without_a_feasible_point_recalls_nothing():
    def crossed(task, seed):
        task.evaluate(range(1, -1, -1))  # any sequence is a point, here with t1 above t2

    row = cf.studies.compare_algorithms(
        "moba/pima", crossed, seeds=[0], form="plain", keep_fronts=True
    ).iloc[0]
    assert (row.hv_ratio, row.recall, row.feasible_share, len(row.F)) == (0, 0, 0, 0)


def test_an_algorithm_that_is_returned_and_never_run_is_an_error_and_not_a_score():
    table = compare_algorithms(Line(), lambda task, seed: NSGA2(), seeds=[0])
    assert table["hv_ratio"].isna().all()
    assert "without running it" in table["error"][0]
