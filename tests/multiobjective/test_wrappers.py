"""pymoo's problem wrappers, around each problem, each form and a study's task."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.constraints.from_bounds import ConstraintsFromBounds
from pymoo.core.problem import Problem
from pymoo.decomposition.asf import ASF
from pymoo.problems.multi_to_single import MultiToSingleObjective
from pymoo.problems.static import StaticProblem
from pymoo.problems.zero_to_one import ZeroToOne

import costfront as cf

RANDOM = np.random.default_rng(0)
Y = np.arange(120) % 3
SCORES = np.eye(3)[Y] + RANDOM.normal(size=(120, 3))
PROBLEMS = [
    cf.MOBAProblem(SCORES[:, 0], Y == 0),
    cf.GroupedMOBAProblem(SCORES[:, 0], Y == 0, np.arange(120) % 2),
    cf.MulticlassMOBAProblem(SCORES, Y),
]
FORMS = ["plain", "unconstrained", "quantiles", "ranks", "scrambled"]
SHOWN = PROBLEMS + [problem.form(name) for problem in PROBLEMS for name in FORMS]
TRADEOFF = cf.CosLapLRProblem(SCORES, Y == 0).tradeoff()
WITHOUT_GRADIENTS = list(SHOWN)
SHOWN += [TRADEOFF, TRADEOFF.form("scrambled")]
WRAPPERS = [ZeroToOne, ConstraintsAsObjective, ConstraintsFromBounds]
WRAPPERS.append(
    lambda problem: MultiToSingleObjective(problem, ASF(), {"weights": np.ones(problem.n_obj)})
)


class Bare(Problem):
    """The same function in a problem of pymoo's own kind."""

    def __init__(self, problem):
        bounds = {"xl": problem.xl.copy(), "xu": problem.xu.copy()}
        super().__init__(problem.n_var, problem.n_obj, problem.n_ieq_constr, **bounds)
        self.score = lambda X: problem.evaluate(X, return_values_of=["F", "G"])

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"], out["G"] = self.score(X)


def scores_of(problem):
    shares = np.random.default_rng(0).random((7, problem.n_var))
    X = problem.xl + shares * (problem.xu - problem.xl)
    out = problem.evaluate(X, return_values_of=["F", "G", "H"], return_as_dictionary=True)
    return np.hstack([out[name] for name in "FG" if name in out])


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_works_as_around_pymoos_own_and_changes_nothing(wrapper):
    for problem in SHOWN:
        before = scores_of(problem), problem.xl.copy(), problem.xu.copy()
        assert_allclose(scores_of(wrapper(problem)), scores_of(wrapper(Bare(problem))))
        for now, then in zip((scores_of(problem), problem.xl, problem.xu), before, strict=True):
            assert_array_equal(now, then)


def test_a_static_problem_gives_what_it_was_told():
    for problem in SHOWN:
        F = np.ones((7, problem.n_obj))
        G = np.ones((7, problem.n_ieq_constr))
        assert (scores_of(StaticProblem(problem, F=F, G=G)) == 1).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapped_task_still_counts_its_budget(wrapper, form):
    def search(task, seed):
        wrapped = wrapper(task)
        while True:
            scores_of(wrapped)

    problems = dict(zip("abc", PROBLEMS, strict=True))
    table = cf.studies.compare_algorithms(problems, search, seeds=[0], n_evals=30, form=form)
    assert table["error"].isna().all(), table["error"].tolist()
    assert table["n_evals_made"].tolist() == [30] * 3


def test_ask_and_tell_through_a_static_problem():
    def search(task, seed):
        algorithm = NSGA2(10).setup(task, seed=seed)
        while True:
            population = algorithm.ask()
            F, G = task.evaluate(population.get("X"))
            algorithm.evaluator.eval(StaticProblem(task, F=F, G=G), population)
            algorithm.tell(infills=population)

    table = cf.studies.compare_algorithms(PROBLEMS[0], [search, NSGA2(10)], seeds=[0], n_evals=50)
    assert table["checksum"].nunique() == 1
    assert table["n_evals_made"].tolist() == [50, 50]


def test_threads_score_exactly_the_budget():
    def search(task, seed):
        points = np.random.default_rng(seed).random((400, 3, task.n_var))
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(task.evaluate, points))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        table = cf.studies.compare_algorithms(
            PROBLEMS[0], search, seeds=range(3), n_evals=1000, checkpoints=4
        )
    finally:
        sys.setswitchinterval(interval)
    assert table["error"].isna().all()
    assert table["n_evals_made"].tolist() == [250, 500, 750, 1000] * 3


@pytest.mark.parametrize("name", ["dF", "dG"])
def test_there_is_no_gradient(name):
    for problem in WITHOUT_GRADIENTS:
        with pytest.raises(ValueError, match="no gradient"):
            problem.evaluate(problem.xl[None], return_values_of=[name])
