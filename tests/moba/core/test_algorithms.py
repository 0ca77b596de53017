import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pymoo.algorithms.moo.gde3 import GDE3
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from scipy.special import expit

import costfront as cf

from oracles import gaussian_scores

scores, y = gaussian_scores(600)
PROBLEM = cf.MOBAProblem(scores, y)
DIRECTIONS = np.linspace([0, 1], [1, 0], 12)
ALGORITHMS = [NSGA2(12), NSGA3(DIRECTIONS), SMSEMOA(12), SPEA2(12), GDE3(12), MOEAD(DIRECTIONS, 4)]
AWKWARD = {
    "gaussian": (scores, 0.2),
    "piled up": (expit(40 * (scores - 0.75)), 0.2),
    "heavy tails": (np.sinh(4 * scores), 0.2),
    "outlier": (np.r_[1e12, scores[1:]], 0.2),
    "infinite": (np.where(abs(scores) > 2, np.copysign(np.inf, scores), scores), 0.2),
    "few values": (scores.round(), 0.2),
    "no rejection": (scores, 0),
}


@pytest.mark.parametrize("form", ["ranks", "plain"])
@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: type(algorithm).__name__)
def test_any_algorithm_gives_a_valid_front_and_is_left_as_it_was(algorithm, form):
    form = "unconstrained" if form == "plain" and isinstance(algorithm, MOEAD) else form
    front = PROBLEM.solve(algorithm, ("n_gen", 8), seed=1, form=form)
    F, G = PROBLEM.evaluate(front.thresholds)
    assert_array_equal(F, front.F)
    assert (G <= 0).all()
    assert (np.diff(F, axis=0) * [1, -1] > 0).all()
    assert all((PROBLEM.pareto_front() <= point).all(axis=1).any() for point in F)
    assert algorithm.problem is None
    if form == "ranks":
        assert_array_equal(PROBLEM.solve(algorithm, ("n_gen", 8), seed=1).F, F)


@pytest.mark.parametrize("kind", AWKWARD)
def test_nsga2_reaches_95_percent_of_the_hypervolume(kind):
    values, cap = AWKWARD[kind]
    problem = cf.MOBAProblem(values, y, max_reject_pos=cap, max_reject_neg=cap)
    volume = HV(ref_point=np.ones(2))
    reached = np.median([volume(problem.solve(seed=seed).F) for seed in range(3)])
    assert reached >= 0.95 * volume(problem.pareto_front())


def test_plain_pymoo_returns_thresholds():
    result = minimize(PROBLEM, NSGA2(20), ("n_gen", 10), seed=1)
    applied = [cf.Rule(*pair).evaluate(scores, y) for pair in result.X]
    assert [[c.fpr, c.fnr] for c in applied] == result.F.tolist()
    assert max(max(c.rpr, c.rnr) for c in applied) <= 0.2


def test_the_papers_settings():
    algorithm = cf.paper_nsga2()
    crossover, mutation = algorithm.mating.crossover, algorithm.mating.mutation
    settings = crossover.prob, crossover.eta, mutation.prob, mutation.prob_var, mutation.eta
    assert [setting.value for setting in settings] == [0.9, 20, 1, 0.5, 20]
    assert algorithm.pop_size == 20


@pytest.mark.parametrize("form", ["ranks", "plain"])
def test_callback_history_and_verbose(form, capsys):
    seen = []
    options = {"callback": lambda state: seen.append(state.n_gen), "save_history": True}
    front = PROBLEM.solve(None, ("n_gen", 3), seed=0, form=form, verbose=True, **options)
    assert seen == [1, 2, 3]
    assert len(front.history) == 3
    assert "igd" in capsys.readouterr().out


def test_the_global_random_state_is_untouched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    PROBLEM.solve(termination=("n_gen", 3), seed=5)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_a_used_algorithm_or_a_class_is_refused():
    with pytest.raises(ValueError, match="already set up"):
        PROBLEM.solve(NSGA2().setup(PROBLEM))
    with pytest.raises(TypeError, match="algorithm object"):
        PROBLEM.solve(NSGA2)


@pytest.mark.parametrize("form", ["ranks", "plain"])
def test_a_starting_population_holds_thresholds_in_every_form(form):
    problem = cf.MOBAProblem(scores[::4] + 100, y[::4])
    algorithm = NSGA2(500, sampling=problem.pareto_set())
    assert_array_equal(problem.solve(algorithm, ("n_gen", 1), form=form).F, problem.pareto_front())


@pytest.mark.parametrize("n_gen", [1, 3])
@pytest.mark.parametrize("form", ["ranks", "plain", "unconstrained"])
def test_a_population_of_another_problem_is_scored_afresh(form, n_gen):
    pop = minimize(cf.MOBAProblem(*gaussian_scores(90)), NSGA2(20), ("n_gen", 5), seed=1).pop
    fronts = [
        PROBLEM.solve(NSGA2(20, sampling=start), ("n_gen", n_gen), seed=0, form=form)
        for start in (pop, pop.get("X"))
    ]
    assert_array_equal(fronts[0].thresholds, fronts[1].thresholds)


@pytest.mark.parametrize("then", ["ranks", "plain"])
@pytest.mark.parametrize("first", ["ranks", "plain"])
def test_a_population_from_the_history_restarts_where_it_was(first, then):
    pop = PROBLEM.solve(None, ("n_gen", 9), seed=0, form=first, save_history=True).history[-1].pop
    again = PROBLEM.solve(NSGA2(20, sampling=pop), ("n_gen", 1), form=then, save_history=True)
    restarted = again.history[0].pop
    assert set(map(tuple, restarted.get("F"))) == set(map(tuple, pop.get("F")))
    if first == then:
        assert set(map(tuple, restarted.get("X"))) == set(map(tuple, pop.get("X")))


def test_the_algorithms_own_seed_and_history_are_honoured():
    front = PROBLEM.solve(NSGA2(10, seed=1, save_history=True), ("n_gen", 3))
    assert len(front.history) == 3
    assert_array_equal(front.F, PROBLEM.solve(NSGA2(10), ("n_gen", 3), seed=1).F)


def test_the_front_is_that_of_the_whole_last_population():
    algorithm = NSGA3(DIRECTIONS[::3], pop_size=40)
    front = PROBLEM.solve(algorithm, ("n_gen", 12), seed=1, form="plain", save_history=True)
    assert_array_equal(front.F, PROBLEM.front(front.history[-1].pop.get("X")).F)
    assert len(front) > 4


def test_runs_in_threads_leave_the_warning_filters_alone():
    before, algorithm = list(warnings.filters), NSGA3(DIRECTIONS)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: PROBLEM.solve(algorithm, ("n_gen", n), seed=0), [2, 5, 3, 6] * 2))
    assert warnings.filters == before
