import importlib
import os
import shutil
import subprocess
import sys
import threading
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import costfront as cf
from costfront.studies import compare_solvers
from costfront.studies.runner.fingerprint import environment, fingerprint
from costfront.studies.runner.pickling import user_modules

PROBLEM = {"p": cf.CosLapLRProblem([[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1], lambda_g=0)}

# In each, the user edits ?.
EDITS = {
    "comprehension": "def f(): return ?\ndef solver(p): return [f() for _ in 'a']",
    "dict": "D = {'x': ?}\ndef solver(p): return [D['x']]",
    "array": "import numpy\nA = numpy.array([?])\ndef solver(p): return A",
    "partial": "from functools import partial\nf = partial(max, ?)\ndef solver(p): return [f(0)]",
    "instance": "class C: pass\nc = C()\nc.x = ?\ndef solver(p): return [c.x]",
    "property": "class C:\n x = property(lambda s: ?)\ndef solver(p): return [C().x]",
    "default": "def solver(p, x=?): return [x]",
    "cached": "import functools\n@functools.cache\ndef f(): return ?\ndef solver(p): return [f()]",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass S:\n x: int = ?\n"
    " def __call__(self, p): return [self.x]\nsolver = S()",
    "slots": "class T:\n __slots__ = ('a?',)\ndef solver(p): return [T()]",
    "base": "class B:\n x = ?\nclass K(B): pass\ndef solver(p): return [K.x]",
    "enum": "import enum\nclass E(enum.Enum):\n A = ?\ndef solver(p): return [E.A.value]",
    "module": "import my_helper\ndef solver(p): return [my_helper.f()]",
    "imported name": "from my_helper import f\ndef solver(p): return [f()]",
}


def write(folder, code, value):
    (folder / "my_solver.py").write_text(code.replace("?", str(value)))
    (folder / "my_helper.py").write_text(f"def f(): return {value}")


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import the user's solver as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        sys.modules.pop("my_solver", None)
        sys.modules.pop("my_helper", None)

    def load(code, value):
        forget()
        write(tmp_path, code, value)
        importlib.invalidate_caches()
        return importlib.import_module("my_solver").solver

    yield load
    forget()


@pytest.mark.parametrize("code", EDITS.values(), ids=EDITS)
def test_an_edit_is_noticed_and_nothing_else(code, load):
    first, again, edited = (fingerprint(load(code, value)) for value in (1, 1, 2))
    assert first == again != edited


def test_another_process_agrees(tmp_path):
    code = "\n".join(EDITS.values()) + "\nNAMES = {'a', 'b', 'c', 'd'}\n"
    write(tmp_path, code + "def uses(x): return x in NAMES or x in {'e', 'f', 'g'}", 1)
    script = (
        "import my_solver as m, costfront as cf\n"
        "from costfront.studies.runner.fingerprint import *\n"
        "print(fingerprint([m.S(), m.C(), m.solver, m.uses, cf.paper_nsga2()]), environment())"
    )
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", script],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
        )
        for seed in "12"
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert first == second != b""


def test_any_packages_version_counts(monkeypatch):
    before, version = environment(), metadata.version
    monkeypatch.setattr(metadata, "version", lambda n: "0" if n == "scs" else version(n))
    assert environment() != before


def test_all_of_our_own_source_counts_and_none_of_it_is_the_users(monkeypatch):
    read = []
    monkeypatch.setattr(Path, "read_bytes", lambda file: read.append(file) or b"")
    environment()
    assert Path(cf.__file__) in read
    assert not [m for m in user_modules(".py") if m.__name__.partition(".")[0] == "costfront"]


def test_a_file_cut_short_is_run_again(tmp_path):
    first = compare_solvers(PROBLEM, ["newton", "scipy:CG"], cache=tmp_path)
    damaged, _ = tmp_path.iterdir()
    damaged.write_bytes(damaged.read_bytes()[:30])
    second = compare_solvers(PROBLEM, ["newton", "scipy:CG"], cache=tmp_path)
    assert_frame_equal(first.drop(columns="solve_time"), second.drop(columns="solve_time"))
    assert (first["solve_time"] == second["solve_time"]).sum() == 1


def test_what_cannot_be_pickled_is_run_each_time(tmp_path):
    lock, answers = threading.Lock(), iter(np.eye(2))

    def solver(problem):
        with lock:
            return next(answers)[:1]

    first, second = (compare_solvers(PROBLEM, solver, cache=tmp_path) for _ in range(2))
    assert first["gap"][0] != second["gap"][0]


@pytest.mark.parametrize("cache", ["", " ", True, __file__])
def test_a_cache_must_name_a_folder(cache):
    with pytest.raises(ValueError, match="must name a folder"):
        compare_solvers(PROBLEM, "newton", cache=cache)


def test_a_stored_run_does_not_answer_for_another_budget(tmp_path):
    def status(**budget):
        return compare_solvers(PROBLEM, "newton", cache=tmp_path, **budget)["status"][0]

    assert (status(), status(max_passes=1)) == ("optimal", "user_limit")
    assert status(time_limit=1e-9) != "optimal"


def test_a_cache_that_vanishes_loses_no_run(tmp_path):
    def solver(problem, seed):
        if seed == 4:
            shutil.rmtree(tmp_path / "runs")
        return [seed]

    with pytest.warns(cf.CostfrontWarning, match="could not store 1 of"):
        table = compare_solvers(PROBLEM, solver, seeds=range(5), cache=tmp_path / "runs")
    assert table["gap"].notna().sum() == 5
