"""A type checker finds a user's mistakes, and passes what the manual shows."""

import inspect
import re
import subprocess
import sys

import pytest

import costfront as cf

pytest.importorskip("mypy")
pytestmark = pytest.mark.slow  # .ci/run asks for it, once the checker is installed.

RIGHT = """\
import costfront as cf
import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from scipy import sparse
from sklearn.linear_model import LogisticRegression

X, y = np.eye(2), [0, 1]
convex = cf.CosLapLRProblem(sparse.csr_matrix(X), y, phi="balanced", bounds=(0, None))
gap: float = convex.solve(("fista", {"tol": 1e-3})).gap
convex.solve(lambda problem: np.zeros(problem.n_variables))
moba = cf.MOBAProblem([0.1, 0.9], ["no", "yes"], pos_label="yes")
t1: float = moba.solve(NSGA2(), ("n_gen", 3), form="scrambled").best().t1
moba.form("ranks").evaluate(np.zeros((1, moba.n_var)))
table = cf.datasets.make_preprocessor().fit(pd.DataFrame(X)).transform(pd.DataFrame(X))
cf.CosLapLR(phi=0.9).set_params(l1=0.1).fit(table, y).predict_risk(table).mean()
cf.MOBAClassifier(LogisticRegression(), cv="prefit").fit(X, y).classify(X).isna()
cf.MOBAClassifier(cf.CosLapLR(), cv=5)
cf.studies.compare_algorithms(["moba/pima", moba], {"NSGA-II": NSGA2()})
"""
WRONG = [
    "convex.solve(42)",
    "moba.solve(42)",
    "convex.capped(0.1).solve(42)",
    "convex.tradeoff().solve(42)",
    "cf.CosLapLR(solver=42)",
    'cf.CosLapLR(phi="even")',
    'moba.form("rank")',
    "cf.datasets.make_preprocessor().no_such_method()",
]


def test_mypy_reports_each_mistake_and_nothing_else(tmp_path):
    classes = [f"cf.{name}" for name in cf.__all__ if inspect.isclass(getattr(cf, name))]
    misspelt = [
        f"def use_{k}(it: {name}) -> None: it.no_such_method()"
        for k, name in enumerate([*classes, "cf.datasets.Dataset"])
    ]
    lines = [*RIGHT.splitlines(), *WRONG, *misspelt]
    (tmp_path / "script.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "script.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    found = {lines[int(k) - 1] for k in re.findall(r"script.py:(\d+): error", report)}
    assert found == {*WRONG, *misspelt}, report
