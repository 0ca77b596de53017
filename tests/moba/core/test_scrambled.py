import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2

import costfront as cf

import oracles

SCORES, Y = oracles.gaussian_scores(300)
GROUPED = cf.GroupedMOBAProblem(SCORES, Y, np.arange(300) % 6)
PROBLEMS = [
    cf.MOBAProblem(SCORES, Y),
    GROUPED,
    cf.MulticlassMOBAProblem(*oracles.class_scores(90, 3)),
]


def described_map(X, seed):
    """The map as the manual gives it, one variable at a time."""
    n = X.shape[1]
    draws = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[2**31 + 7])).random(
        (3, n)
    )
    quantiles = np.empty_like(X)
    for k, source in enumerate(np.argsort(draws[0])):
        u = 1 - X[:, source] if draws[1, k] < 0.5 else X[:, source]
        quantiles[:, k] = u ** (3 ** (2 * draws[2, k] - 1))
    return quantiles


@pytest.mark.parametrize("seed", [0, 3, 2**40])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_it_is_the_quantile_form_behind_the_described_map(problem, seed):
    task = pickle.loads(pickle.dumps(problem.form("scrambled", seed=seed)))
    X = np.random.default_rng(0).random((200, problem.n_var))
    expected = problem.form("quantiles").evaluate(described_map(X, seed))
    for found, wanted in zip(task.evaluate(X), expected, strict=True):
        assert_array_equal(found, wanted)
    F, G = task.evaluate(task.pareto_set())
    assert_array_equal(F, problem.pareto_front())
    assert (G <= 0).all()
    assert_array_equal(task.thresholds(task.pareto_set()), problem.pareto_set())


def test_the_map_is_independent_of_an_algorithm_with_the_same_seed():
    """Drawn from one stream, the first individual would be the keys that shuffle the variables."""
    places = []
    for seed in range(40):
        task = GROUPED.form("scrambled", seed=seed)
        first = NSGA2(100).setup(task, seed=seed).ask().get("X")[0]
        places.append(np.corrcoef(np.arange(12), first[task._scramble.source])[0, 1])
    assert abs(np.mean(places)) < 0.15


def test_points_outside_the_bounds_are_scored_at_the_bounds():
    task = GROUPED.form("scrambled")
    X = np.random.default_rng(0).normal(size=(20, 12))
    assert_array_equal(task.evaluate(X)[0], task.evaluate(X.clip(0, 1))[0])


def test_solve_and_studies_draw_the_map_from_the_runs_seed():
    x = np.linspace(0, 1, 12)
    seen = []

    def algorithm(task):
        seen.append(np.hstack(task.evaluate(x)))
        task.evaluate(GROUPED.form("scrambled", seed=5).pareto_set())

    GROUPED.solve(algorithm, form="scrambled", seed=5)
    cf.studies.compare_algorithms(GROUPED, algorithm, form="scrambled", seeds=[5, 6])
    forms = [GROUPED.form("scrambled", seed=seed) for seed in (5, 5, 6)]
    assert_array_equal(seen, [np.hstack(form.evaluate(x)) for form in forms])
    assert seen[1].tolist() != seen[2].tolist()


def test_an_algorithms_own_seed_draws_the_map_where_solve_has_none():
    expected = GROUPED.solve(NSGA2(20), ("n_gen", 3), form="scrambled", seed=1)
    for algorithm in (NSGA2(20, seed=1), (NSGA2(20, seed=1), {}), (NSGA2(20), {"seed": 1})):
        front = GROUPED.solve(algorithm, ("n_gen", 3), form="scrambled")
        assert_array_equal(front.thresholds, expected.thresholds)


def test_the_papers_repair_does_not_take_neighbouring_variables_for_pairs():
    front = PROBLEMS[0].solve(None, ("n_gen", 2), form="scrambled", seed=0, save_history=True)
    X = front.history[-1].pop.get("X")
    assert (X[:, 0] > X[:, 1]).any()


def test_a_start_holds_thresholds_here_too():
    algorithm = NSGA2(500, sampling=GROUPED.pareto_set())
    front = GROUPED.solve(algorithm, ("n_gen", 1), form="scrambled", seed=1)
    assert_array_equal(front.F, GROUPED.pareto_front())


def test_the_other_forms_refuse_a_seed():
    with pytest.raises(ValueError, match='Only the form "scrambled"'):
        GROUPED.form("quantiles", seed=0)
    with pytest.raises(ValueError, match="seed must be a whole number"):
        GROUPED.form("scrambled", seed=-1)
