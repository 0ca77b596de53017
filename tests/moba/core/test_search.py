"""What runs in a study also runs in `solve` and in the estimators."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from sklearn.linear_model import LogisticRegression

import costfront as cf
from costfront.moba.core.rule_forms import FORMS

import oracles

SCORES, Y = oracles.gaussian_scores(150)
PROBLEMS = {
    "single": cf.MOBAProblem(SCORES, Y),
    "grouped": cf.GroupedMOBAProblem(SCORES, Y, np.arange(150) % 2, max_reject_neg=0.5),
    "multiclass": cf.MulticlassMOBAProblem(*oracles.class_scores(120, 3), max_reject_class=0.5),
}
SINGLE = PROBLEMS["single"]


def sampling(tried=None):
    def algorithm(task, seed, size=70):
        generator = np.random.default_rng(seed)
        X = np.empty((size, task.n_var))  # written to again, as an algorithm may
        while True:
            X[:] = generator.uniform(task.xl, task.xu, X.shape)
            if tried is not None:  # A study's task hides the thresholds.
                tried.append(task.thresholds(X))
            task.evaluate(X)

    return algorithm


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_a_function_gives_the_front_of_its_budget_as_in_a_study(problem, form, monkeypatch):
    monkeypatch.setattr("costfront.multiobjective.archive._MOST_WAITING", 30)
    tried = []
    front = problem.solve(sampling(tried), ("n_eval", 500), seed=3, form=form)
    assert_array_equal(front.F, problem.front(np.vstack(tried)[:500]).F)
    table = cf.studies.compare_algorithms(
        problem, sampling(), seeds=[3], n_evals=500, form=form, keep_fronts=True
    )
    assert_array_equal(table["F"][0], front.F)


def test_a_function_has_the_papers_budget_by_default():
    budgets = []

    def algorithm(task, seed):
        budgets.append(task.n_evals)
        task.evaluate(np.random.default_rng(seed).random(2))

    SINGLE.solve(algorithm)
    SINGLE.solve(algorithm, ("n_eval", 1e4))
    with pytest.raises(ValueError, match="n_eval"):
        SINGLE.solve(algorithm, ("n_gen", 3))
    assert budgets == [2000, 10_000]
    with pytest.raises(ValueError, match=r"'save_history'.*is a function"):
        SINGLE.solve(algorithm, save_history=True)


@pytest.mark.parametrize("classifier", [cf.MOBAClassifier, cf.MulticlassMOBAClassifier])
def test_a_function_with_options_runs_in_the_estimators(classifier):
    tried = []
    algorithm = sampling(tried), {"size": 300}
    model = classifier(LogisticRegression(), algorithm=algorithm, random_state=0)
    model.fit(SCORES[:, None], Y)
    assert {len(batch) for batch in tried} == {300}
    assert_array_equal(model.front_.F, model.problem_.front(np.vstack(tried)[:2000]).F)


def test_a_function_that_draws_from_the_global_generators_repeats():
    def algorithm(task):
        task.evaluate([[random.random(), np.random.random()] for _ in range(5)])  # noqa: NPY002

    before = random.getstate()
    first, again, other = (SINGLE.solve(algorithm, seed=seed).F.tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert random.getstate() == before


@pytest.mark.parametrize(("n_gen", "expected"), [(2, 40), (50, 100)])
def test_an_algorithms_own_termination_or_the_budget_ends_it(n_gen, expected):
    counts = []
    options = {
        "termination": ("n_gen", n_gen),
        "callback": lambda state: counts.append(state.evaluator.n_eval),
    }
    table = cf.studies.compare_algorithms(SINGLE, (NSGA2(20), options), seeds=[0], n_evals=100)
    assert table["error"].isna().all()
    assert counts[-1] == expected
    counts.clear()
    SINGLE.solve((NSGA2(20), options), ("n_eval", 100), seed=0)
    assert counts[-1] == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_a_study_leaves_a_problem_in_its_form(problem, form):
    seen = []

    def algorithm(task):
        seen.append((task.n_ieq_constr, task.xl.tolist()))

    posed = problem.form(form)
    cf.studies.compare_algorithms(posed, algorithm, seeds=[0])
    assert seen == [(posed.n_ieq_constr, posed.xl.tolist())]


def test_an_algorithms_own_termination_stands_where_solve_has_none():
    front = SINGLE.solve((NSGA2(10), {"termination": ("n_gen", 2)}), None, save_history=True)
    assert len(front.history) == 2


def test_a_seeded_solve_inside_a_run_leaves_that_runs_draws_alone():
    draws = []

    def algorithm(task):
        SINGLE.solve(termination=("n_gen", 1), seed=0)
        draws.append(random.random())

    cf.studies.compare_algorithms(SINGLE, algorithm, seeds=[1, 2])
    assert draws == [random.Random(seed).random() for seed in (1, 2)]


def test_points_that_are_returned_and_never_evaluated_are_refused():
    with pytest.raises(TypeError, match=r"task\.evaluate"):
        SINGLE.solve(lambda task: np.zeros((3, 2)))


@pytest.mark.parametrize("option", [{"callback": print}, {"save_history": True}, {"verbose": True}])
def test_isotonic_says_that_it_has_no_generations_to_show(option):
    with pytest.warns(cf.CostfrontWarning, match="no search"):
        SINGLE.solve("isotonic", **option)


def test_a_seed_may_be_a_generator():
    def algorithm(task, seed):
        task.evaluate(np.random.default_rng(seed).random((20, 2)))

    front = SINGLE.solve(algorithm, seed=np.random.default_rng(4))
    assert_array_equal(front.F, SINGLE.solve(algorithm, seed=4).F)
