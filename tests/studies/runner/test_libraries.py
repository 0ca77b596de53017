import importlib
import json
import os
import pickle
import sys
import time

import pytest

from costfront.studies.runner import libraries
from costfront.studies.runner.fingerprint import fingerprint
from costfront.studies.runner.pickling import PickledOnce


@pytest.fixture
def library(tmp_path, monkeypatch):
    file = tmp_path / "a_library" / "__init__.py"
    file.parent.mkdir()
    file.write_text("class Method:\n    step = 1")
    os.utime(file, (0, 0))
    monkeypatch.syspath_prepend(tmp_path)
    libraries._editable_projects.cache_clear()
    yield importlib.import_module("a_library")
    del sys.modules["a_library"]
    libraries._editable_projects.cache_clear()


def goes_by_name(library):
    return b"step" not in pickle.dumps(PickledOnce(library.Method()))


def test_a_package_on_pythonpath_goes_by_name_until_it_is_edited(library, tmp_path, monkeypatch):
    assert not goes_by_name(library)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert goes_by_name(library)

    before = fingerprint(library.Method())
    library.Method.step = 2
    assert fingerprint(library.Method()) != before

    os.utime(library.__file__, (time.time() + 1,) * 2)
    assert not goes_by_name(library)


def test_an_editable_package_goes_by_name(library, tmp_path):
    record = tmp_path / "another_name-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: another-name\nVersion: 1")
    origin = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    (record / "direct_url.json").write_text(json.dumps(origin))
    assert goes_by_name(library)
