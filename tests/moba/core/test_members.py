"""The interface that all three problems share."""

import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize

import costfront as cf

import oracles

SCORES, Y = oracles.gaussian_scores(150)
GROUPS = np.arange(150) % 4
CLASSES = oracles.class_scores(120, 3)
MEMBERS = {
    "single": (cf.MOBAProblem(SCORES, Y, max_reject=0.15), (SCORES, Y)),
    "grouped": (cf.GroupedMOBAProblem(SCORES, Y, GROUPS, max_reject=0.15), (SCORES, Y, GROUPS)),
    "multiclass": (cf.MulticlassMOBAProblem(*CLASSES, max_reject=0.15), CLASSES),
}
members = pytest.mark.parametrize(("problem", "data"), MEMBERS.values(), ids=MEMBERS)
forms = pytest.mark.parametrize(
    "form", ["plain", "unconstrained", "quantiles", "ranks", "scrambled"]
)


@members
@forms
def test_a_search_gives_a_feasible_front_that_the_exact_one_covers(problem, data, form):
    front = problem.solve(cf.paper_nsga2(60), ("n_gen", 25), seed=1, form=form)
    F, G = problem.evaluate(front.thresholds)
    assert_array_equal(F, front.F)
    assert (G <= 0).all()
    assert not front.evaluate(*data)["cap_broken"].any()
    assert all((problem.pareto_front() <= point).all(axis=1).any() for point in F)
    volume = HV(ref_point=np.ones(problem.n_obj))
    assert problem.gap(front) == pytest.approx(1 - volume(F) / volume(problem.pareto_front()))


@members
@forms
def test_every_form_holds_the_exact_front_and_pickles(problem, data, form):
    task = pickle.loads(pickle.dumps(problem.form(form)))
    found = task.evaluate(task.pareto_set(), return_as_dictionary=True)
    assert_array_equal(found["F"], problem.pareto_front())
    assert (found.get("G", np.zeros(1)) <= 0).all()
    assert_array_equal(task.thresholds(task.pareto_set()), problem.pareto_set())
    assert_array_equal(task.thresholds(task.pareto_set()[0]), problem.pareto_set()[0])
    assert ((task.xl <= task.pareto_set()) & (task.pareto_set() <= task.xu)).all()


@members
def test_ranks_narrows_only_what_breaks_a_cap(problem, data):
    X = np.random.default_rng(0).random((400, problem.n_var)) ** np.linspace(1, 30, 400)[:, None]
    quantiles, ranks = problem.form("quantiles"), problem.form("ranks")
    feasible = (quantiles.evaluate(X)[1] <= 0).all(axis=1)
    assert 0 < feasible.mean() < 1
    assert_array_equal((problem.evaluate(quantiles.thresholds(X))[1] <= 0).all(axis=1), feasible)
    assert_array_equal((quantiles.thresholds(X) == ranks.thresholds(X)).all(axis=1), feasible)
    assert (problem.evaluate(ranks.thresholds(X))[1] <= 0).all()


@members
def test_plain_minimize_works_and_fronts_and_rules_pickle(problem, data):
    result = minimize(problem, NSGA2(60), ("n_gen", 30), seed=1)
    front = problem.front(result.X)
    assert set(map(tuple, front.F)) == set(map(tuple, result.F))
    stored = pickle.loads(pickle.dumps(front))
    assert stored.to_frame().equals(front.to_frame())
    assert pickle.loads(pickle.dumps(front.best("accuracy"))) == stored.best("accuracy")
    assert stored.best("accuracy").evaluate(*data).accuracy == front.to_frame()["accuracy"].max()


def test_a_long_search_keeps_the_best_of_all_points_tried():
    problem = MEMBERS["grouped"][0]
    start = problem.form("ranks").thresholds(np.random.default_rng(0).random((17_000, 8)))
    algorithm = NSGA2(10, sampling=start, eliminate_duplicates=False)
    assert_array_equal(problem.solve(algorithm, ("n_gen", 1)).F, problem.front(start).F)


@pytest.mark.filterwarnings("ignore:The scores rank")
@given(oracles.labeled_scores(), oracles.caps, oracles.caps, oracles.caps, oracles.prices)
def test_the_cap_on_all_rejections_equals_enumeration(data, pos, neg, total, prices):
    rules = oracles.feasible_rules(*data, pos, neg)
    rules = [c for c in rules if oracles.rejected(c) / len(data[1]) <= total]
    problem = cf.MOBAProblem(*data, max_reject_pos=pos, max_reject_neg=neg, max_reject=total)
    assert problem.pareto_front().tolist() == list(map(list, oracles.front_of(rules)))
    costs = cf.Costs(**prices)
    found = vars(problem.cheapest(costs).evaluate(*data))
    assert found in rules
    assert oracles.total_cost(found, costs) == min(oracles.total_cost(c, costs) for c in rules)


def test_confidence_covers_the_cap_on_all_rejections():
    """With uniform scores a band's true reject rate is its width."""
    random, broken = np.random.default_rng(0), {None: 0, 0.9: 0}
    for _ in range(40):
        scores = random.random(600)
        for confidence in broken:
            caps = {"max_reject_pos": 1, "max_reject_neg": 1, "max_reject": 0.2}
            problem = cf.MOBAProblem(
                scores, random.random(600) < scores, confidence=confidence, **caps
            )
            widest = np.ptp(problem.pareto_set().clip(0, 1), axis=1).max()
            assert widest > 0.1
            broken[confidence] += widest > 0.2
    assert broken[0.9] <= 4 < 20 < broken[None]


@pytest.mark.parametrize("form", ["plain", "ranks"])
def test_scoring_touches_no_array_as_long_as_the_rows(form):
    scores, y = oracles.class_scores(60_000, 3)
    for problem in (
        cf.MulticlassMOBAProblem(scores, y),
        cf.GroupedMOBAProblem(scores[:, 0], y == 0, np.arange(60_000) % 2),
        cf.MOBAProblem(scores[:, 0], y == 0),
    ):
        task, X = problem.form(form), np.random.default_rng(0).random((20, problem.n_var))
        task.evaluate(X)
        tracemalloc.start()
        task.evaluate(X)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 50_000


def test_every_class_weighs_the_same_in_a_quantile():
    """The four negatives fill the lower half, an eighth each, and the positive fills the upper."""
    task = cf.MOBAProblem([1, 2, 3, 4, 5], [0, 0, 0, 0, 1]).form("quantiles")
    assert task.thresholds([[0.125, 0.25], [0.5, 0.375]]).tolist() == [[1.5, 2.5], [3.5, 4.5]]
