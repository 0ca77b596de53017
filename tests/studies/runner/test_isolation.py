"""Runs that hang or die. Each death costs a new process, so the tests share their studies."""

import ctypes
import os
import subprocess
import sys
import time

import joblib
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal
from pymoo.algorithms.moo.nsga2 import NSGA2

import costfront as cf
from costfront.studies import compare_algorithms, compare_solvers

PROBLEM = {"p": cf.CosLapLRProblem([[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1], lambda_g=0)}


def exits(problem):
    os._exit(3)


def segfaults(problem):
    ctypes.string_at(0)


def hangs(problem):
    return sum(range(10**18))  # holds the interpreter's lock, so no Python thread could end it


def endless(problem, callback):
    while True:
        callback([0.25])
        time.sleep(0.01)


def late(problem):
    time.sleep(0.6)
    return [0.0]


def timeless(table):
    return table.drop(columns="solve_time")


def test_a_run_that_exits_crashes_or_hangs_is_a_row():
    solvers = [exits, segfaults, hangs, endless, late, "newton"]
    table = compare_solvers(PROBLEM, solvers, time_limit=0.5).set_index("solver")
    assert "died" in table["error"]["exits"]
    assert "died" in table["error"]["segfaults"]
    assert "killed (test_isolation.py, line" in table["error"]["hangs"]
    assert "past time_limit=0.5" in table["error"]["late"]
    assert table["status"].tolist()[3:] == ["user_limit", "solver_error", "optimal"]
    assert table["objective"]["endless"] == PROBLEM["p"].objective([0.25])
    assert table["solve_time"]["endless"] >= 0.5


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell.")
def test_nothing_of_a_run_outlives_it_and_nothing_late_is_scored(tmp_path):
    pids = tmp_path / "pids"
    program = f"echo $$ >> {pids}; exec sleep 60"

    def start_two():
        os.system(f"sh -c '{program}' &")  # an orphan
        subprocess.Popen(program, shell=True, start_new_session=True)

    def waits(problem):
        start_two()
        os.system(program)

    def leaves(problem):
        start_two()
        while len(pids.read_text().split()) < 5:
            time.sleep(0.01)
        return [0.0]

    def overspends(problem, callback, reports):
        assert all(has_ended(int(pid)) for pid in pids.read_text().split())
        callback([3.0])
        time.sleep(0.6)
        if reports:
            callback([0.0])
        return [0.0]

    late = [(overspends, {"reports": reports}) for reports in (True, False)]
    table = compare_solvers(PROBLEM, [waits, leaves, *late], time_limit=0.5)
    assert "killed" in table["error"][0]
    assert table["error"][1:].isna().all()
    assert table["objective"][2:].tolist() == [PROBLEM["p"].objective([3.0])] * 2


def test_an_algorithm_out_of_time_is_scored_where_it_stood():
    best = cf.get_problem("moba/pima").form("scrambled", seed=0).pareto_set()

    def slow(task):
        task.evaluate(best)
        while True:
            time.sleep(0.01)
            task.evaluate(np.zeros(2))

    table = compare_algorithms("moba/pima", slow, seeds=[0], n_evals=10**9, time_limit=0.3)
    assert (table["hv_ratio"][0], table["error"][0]) == (1, None)


def studies(**options):
    solvers = compare_solvers(PROBLEM, ["newton", "SCS"], **options)
    runs = compare_algorithms("moba/pima", NSGA2(10), seeds=range(3), n_evals=50, **options)
    assert solvers["error"].isna().all()
    assert runs["error"].isna().all()
    return timeless(solvers), timeless(runs)


def check_workers(**options):
    for there, here in zip(studies(**options), studies(), strict=True):
        assert_frame_equal(there, here)
    table = compare_solvers(PROBLEM, [exits, "newton"], time_limit=60, **options)
    assert table["status"].tolist() == ["solver_error", "optimal"]
    assert "died" in table["error"][0]


def test_joblibs_workers_give_the_same_tables_and_outlive_a_run():
    check_workers(n_jobs=2)


def test_a_dask_cluster_gives_the_same_tables_and_outlives_a_run():
    def where(problem):
        raise RuntimeError(os.getpid())

    cluster = LocalCluster(1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client, joblib.parallel_config(backend="dask"):
        check_workers(n_jobs=-1)
        error = compare_solvers(PROBLEM, where, n_jobs=-1)["error"][0]
        assert int(error.split()[1]) in set(client.run(os.getpid).values()) - {os.getpid()}


def test_a_solver_that_reports_every_step_is_stopped_and_not_killed():
    def sgd(problem, callback):
        x = np.zeros(problem.n_variables)
        while True:
            x -= 1e-3 * problem.gradient(x, rows=[0])
            callback(x)

    table = compare_solvers("coslap/pima", sgd, time_limit=1, trace=True)
    assert table["status"].iloc[-1] == "user_limit"
    assert np.isfinite(table["gap"].iloc[-1])
