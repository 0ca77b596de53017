"""Scoring 100 scrambled points of 9,196 variables, and what a study adds to that.

With --against, the same scoring is timed by turns in another checkout, such as an older release's.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import costfront as cf

from timing import race

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="a small instance, to see that it runs")
parser.add_argument("--against", type=Path, help="the root of another checkout")
parser.add_argument("--alone", action="store_true", help="print the seconds of scoring, and stop")
args = parser.parse_args()

problem = cf.get_problem("grouped/german-purpose" if args.quick else "large/fars-state-age")
task = problem.form("scrambled")
X = np.random.default_rng(0).random((100, task.n_var))
scoring = race({"": lambda: task.evaluate(X)}, rounds=7, burst=3)[""]
print(scoring if args.alone else f"Scoring {task.n_var:,} variables: {1e3 * scoring:.1f} ms")
if args.alone:
    sys.exit()


def compare(in_study, seed):
    """The whole call in a study, with its log and its archive, against the bare form."""
    # The form's own `evaluate` also finds each point's thresholds, which a study does not ask for.
    work = {"bare": lambda: task.values(X, ["F", "G"]), "study": lambda: in_study.evaluate(X)}
    times = race(work, rounds=30)
    added = times["study"] / times["bare"] - 1
    print(f"A study's own work on those points: {added:.0%} of the scoring")


cf.studies.compare_algorithms(problem, compare, seeds=[0], progress=False)


def seconds_in(checkout):
    command = [sys.executable, __file__, "--alone"]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return float(subprocess.check_output(command, env=environment))


if args.against:
    ratios = [seconds_in(args.against) / seconds_in(Path(__file__).parents[2]) for _ in range(3)]
    print(f"{np.median(ratios):.2f} times as fast as in {args.against}")
