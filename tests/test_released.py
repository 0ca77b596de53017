"""Programs written against release 0.1 run unchanged. See released/README.md."""

import inspect
import re
import runpy
import sys
from functools import cache
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
import test_examples as today

import costfront as cf

RELEASED = Path(__file__).with_name("released")
# The commands that the release tested, and what it expected them to print.
SCRIPTS = {
    "quickstart.py": r"(?s)'CLARABEL', status='optimal'.*'newton', status='optimal'.*Saved",
    "swap_solvers.py": "'newton', status='optimal', objective=0.05265137275",
    "extend_model.py": "costfront.newton +optimal",
    "swap_algorithms.py": r"MOEA/D +\d+ rules",
    "rule_for_costs.py": "Saved",
    "own_file.py ships.csv detained --drop beam": r"Test ROC AUC 0\.[6-9]",
    "own_solver.py": "Saved",
    "own_algorithm.py": r"(?s)mine +8 +0 .*Saved",
    "papers/moba_paper.py --quick --n-jobs 1": "Saved",
    "papers/coslaplr_paper.py --quick --n-jobs 1": "graph effect",
    "papers/coslaplr_paper.py ships.csv --quick --n-jobs 1": "graph effect",
    "papers/coslaplr_paper.py ships.csv --target detained --quick --n-jobs 1": "graph effect",
    "benchmarks/coslap_speed.py --quick": "costfront.newton",
    "benchmarks/moba_speed.py --quick": "BNH",
    "benchmarks/moba_quality.py --quick": "confidence=0.95",
    "benchmarks/read_speed.py --quick": "read_dataset",
    "benchmarks/suite.py --quick": r"random search +2 +0 ",
}
PAGES = [page.stem for page in sorted(RELEASED.glob("pages/*.txt"))]
SLOW = ("benchmarks/", "papers/", "own_solver", "own_algorithm", "swap_algorithms", "comparing.md")

_folder_with_a_file = today._folder_with_a_file


def is_still_an_example(command):
    script = command.split()[0]
    current, stored = today.ROOT / "examples" / script, RELEASED / "examples" / f"{script}.txt"
    return current.is_file() and current.read_bytes() == stored.read_bytes()


def cases(names):
    """Leave to `pytest -m slow` what takes long, and what test_examples.py runs already."""
    slow = {name for name in names if name.startswith(SLOW) or is_still_an_example(name)}
    return [pytest.param(name, marks=[pytest.mark.slow] if name in slow else []) for name in names]


@pytest.mark.parametrize("command", cases(SCRIPTS))
def test_script(command, tmp_path, monkeypatch, capsys):
    for stored in RELEASED.glob("examples/**/*.txt"):
        copy = tmp_path / stored.relative_to(RELEASED).with_suffix("")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(stored.read_bytes())
    script = tmp_path / "examples" / command.split()[0]
    monkeypatch.setattr(sys, "argv", command.split())
    monkeypatch.syspath_prepend(script.parent)
    # Today's benchmarks import a module of this name too. Neither must get the other's.
    monkeypatch.setitem(sys.modules, "timing", None)
    del sys.modules["timing"]
    # This optional peer's own L-BFGS fails on the newest SciPy. Without it, a script leaves it out.
    monkeypatch.setitem(sys.modules, "glum", None)
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(SCRIPTS[command], capsys.readouterr().out)


@pytest.mark.parametrize("page", cases(PAGES))
def test_page(page):
    today.test_page(RELEASED / "pages" / f"{page}.txt")


@cache
def instances():
    """One of each class that sets attributes which the class itself does not show."""
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = X[:, 0] > 0.5
    moba = cf.MOBAProblem(X[:, 0], y)
    models = cf.CosLapLR(solver="newton"), cf.TwinSVM(), cf.MOBAClassifier(cf.TwinSVM())
    made = [*(model.fit(X, y) for model in models), cf.CosLapLRProblem(X, y), moba]
    return {type(one): one for one in made}


def lacks(name):
    owner, _, last = name.rpartition(".")
    owner = attrgetter(owner)(cf) if owner else cf
    if inspect.ismodule(owner):
        return last not in owner.__all__
    fields = getattr(owner, "__dataclass_fields__", ())
    return last not in fields and not hasattr(instances().get(owner, owner), last)


def changes(old, new):
    """The parameters by which a call that fitted the old signature might miss the new one."""
    old, new = old.parameters, new.parameters
    for position, (name, was) in enumerate(old.items()):
        if (now := new.get(name)) is None:
            yield f"{name} is gone"
        elif now.kind != was.kind:
            if (was.kind, now.kind) != (was.KEYWORD_ONLY, was.POSITIONAL_OR_KEYWORD):
                yield f"{name} is passed differently"
        elif was.kind == was.POSITIONAL_OR_KEYWORD and list(new).index(name) != position:
            yield f"{name} has moved"
        if now and was.default is not was.empty:
            any_will_do = was.default is ... and now.default is not now.empty
            if not any_will_do and now.default != was.default:
                yield f"{name} defaults to {now.default!r}"
    for name, now in new.items():
        optional = now.default is not now.empty or now.kind in (now.VAR_POSITIONAL, now.VAR_KEYWORD)
        if name not in old and not optional:
            yield f"{name} is new and required"


def signature(parameters):
    return inspect.signature(eval(f"lambda {parameters}: None"))


def test_every_name_parameter_and_default_remains():
    broken = []
    for line in (RELEASED / "names.txt").read_text("utf-8").splitlines():
        name, called, parameters = line.removesuffix(")").partition("(")
        if lacks(name):
            broken.append(f"{name} is gone")
        elif called:
            now = inspect.signature(attrgetter(name)(cf))
            broken += [f"{name}: {change}" for change in changes(signature(parameters), now)]
    # A table of solvers has no hv_ratio. The next test holds the default for released tables.
    assert set(broken) <= {"plots.convergence: metric defaults to None"}


def test_convergence_of_algorithms_still_defaults_to_hv_ratio():
    table = cf.studies.compare_algorithms(
        ["moba/hepatitis"], {"a": cf.paper_nsga2()}, seeds=[0], n_evals=60, checkpoints=3
    )
    default, hv_ratio, igd_plus = (
        cf.plots.convergence(table, **options).lines[0].get_xydata().tolist()
        for options in ({}, {"metric": "hv_ratio"}, {"metric": "igd_plus"})
    )
    assert default == hv_ratio != igd_plus


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("a, b=1, c=2, *, d=3, **more", []),
        ("a, b=1", ["c is gone"]),
        ("a, *, b=1, c=2", ["b is passed differently"]),
        ("a, d=0, b=1, *, c=2", ["b has moved"]),
        ("a, b=1, *, c=3", ["c defaults to 3"]),
        ("a, b=1, *, c=2, d", ["d is new and required"]),
    ],
)
def test_a_changed_signature_is_noticed(new, expected):
    assert list(changes(signature("a, b=1, *, c=2"), signature(new))) == expected
