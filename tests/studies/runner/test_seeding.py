# ruff: noqa: NPY002
import random
import time

import joblib
import numpy as np
import pytest

import costfront as cf
from costfront.studies import compare_algorithms, compare_solvers

PROBLEM = cf.CosLapLRProblem([[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1], lambda_g=0)


def draw():
    return random.random() + np.random.random()


def first_draw(seed):
    return random.Random(seed).random() + np.random.RandomState(seed).random()


def states():
    return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]


@pytest.mark.parametrize("options", [{}, {"n_jobs": 2}, {"time_limit": 60}], ids=str)
def test_a_run_seeds_the_global_generators_and_puts_them_back(options):
    def tells(task):
        raise RuntimeError(draw())

    before = states()
    solvers = compare_solvers(PROBLEM, lambda problem: [draw()], seeds=[0, 5], **options)
    algorithms = compare_algorithms("moba/pima", tells, seeds=[0, 5], **options)
    expected = [first_draw(0), first_draw(5)]
    assert solvers["objective"].tolist() == [PROBLEM.objective([x]) for x in expected]
    assert [float(error.split()[1]) for error in algorithms["error"]] == expected
    assert states() == before


@pytest.mark.parametrize("seeds", [None, [3]])
def test_repeats_start_from_the_same_state(seeds, capsys):
    def prints(problem):
        print(draw())
        return [0.0]

    compare_solvers(PROBLEM, prints, repeats=3, seeds=seeds)
    first, second, third = capsys.readouterr().out.split()
    assert first == second == third


def test_runs_in_threads_of_one_process_do_not_share_the_generators():
    def draws(problem):
        first = draw()
        time.sleep(0.01)
        return [first + draw()]

    serial = compare_solvers(PROBLEM, draws, seeds=range(6))
    with joblib.parallel_config(backend="threading"):
        threaded = compare_solvers(PROBLEM, draws, seeds=range(6), n_jobs=2)
    assert threaded["objective"].equals(serial["objective"])


def test_each_run_gets_its_own_copy_of_an_object_and_its_options():
    class Counts:
        calls = 0

        def __call__(self, problem, seen):
            self.calls += 1
            seen.append(0)
            return [self.calls + len(seen)]

    table = compare_solvers(PROBLEM, [(Counts(), {"seen": []})], seeds=range(3))
    assert table["objective"].tolist() == [PROBLEM.objective([2])] * 3
