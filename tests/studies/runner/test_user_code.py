import importlib
import json
import os
import pickle
import subprocess
import sys

import pytest

from costfront.studies.runner import user_code
from costfront.studies.runner.fingerprint import fingerprint
from costfront.studies.runner.pickling import PickledOnce


@pytest.fixture
def library(tmp_path, monkeypatch):
    file = tmp_path / "a_library" / "__init__.py"
    file.parent.mkdir()
    file.write_text("class Method:\n    step = 1")
    os.utime(file, (0, 0))
    monkeypatch.syspath_prepend(tmp_path)
    user_code._editable_projects.cache_clear()
    yield importlib.import_module("a_library")
    del sys.modules["a_library"]
    user_code._editable_projects.cache_clear()


def goes_by_name(library):
    return b"step" not in pickle.dumps(PickledOnce(library.Method()))


def test_a_package_on_pythonpath_goes_by_name(library, tmp_path, monkeypatch):
    assert not goes_by_name(library)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert goes_by_name(library)

    before = fingerprint(library.Method())
    library.Method.step = 2
    assert fingerprint(library.Method()) != before


def test_an_editable_package_goes_by_name(library, tmp_path):
    record = tmp_path / "another_name-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: another-name\nVersion: 1")
    origin = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    (record / "direct_url.json").write_text(json.dumps(origin))
    assert goes_by_name(library)


STUDY = """
import sys
import costfront as cf

def solver(problem):
    IMPORT
    return [helper.VALUE]

problem = cf.CosLapLRProblem([[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1], lambda_g=0)
for value in sys.argv[1:]:
    with open("helper.py", "w") as file:
        file.write(f"VALUE = {value}")
    table = cf.studies.compare_solvers(problem, solver, seeds=[0, 1], cache="runs", n_jobs=JOBS)
    assert table["objective"].tolist() == [problem.objective([float(value)])] * 2, table
"""


@pytest.mark.parametrize(
    ("statement", "n_jobs", "sessions"),
    [
        ("import helper", 2, [["1", "2.5", "1"]]),
        ("helper = __import__('importlib').import_module('hel' + 'per')", 1, [["1"], ["2.5"]]),
    ],
    ids=["workers that outlive an edit", "an import that no code shows"],
)
def test_an_edited_helper_gives_the_new_result(statement, n_jobs, sessions, tmp_path):
    script = tmp_path / "study.py"
    script.write_text(STUDY.replace("IMPORT", statement).replace("JOBS", str(n_jobs)))
    for values in sessions:
        subprocess.run([sys.executable, script, *values], cwd=tmp_path, check=True)
