"""Programs written against releases 0.1 and 0.2 run unchanged. See released/README.md."""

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
# The commands that each release tested, and what it expected them to print.
SCRIPTS_0_1 = {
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
SCRIPTS_0_2 = {
    "quickstart.py": r"(?s)'CLARABEL'.*objective=0.21160.*'newton', status='optimal', "
    r"objective=0.211605367.*lacks [0-4]\.\d+%.*G-mean 0\.[67]",
    "swap_solvers.py": "'newton', status='optimal', objective=0.05265137275",
    "extend_model.py": r"newton +optimal 0\.04846.*\nsize +dropped\n.*ce (\S+),.*,.*ce \1\n",
    "l1_path.py": r"60 of 60 solves are proven optimal.\nAt l1 = 0\.0038, 10 of 30 are",
    "swap_algorithms.py": r"MOEA/D +\d+ rules",
    "rule_for_costs.py": r"confidence=0.95: .* costs 0\.676, and rejects 17\.2% and 12\.9%",
    "own_file.py ships.csv detained --drop beam": r"Test ROC AUC 0\.[6-9]",
    "whom_to_inspect.py ships.csv detained --drop beam --quick --plot gains.png": r"(?s)of 2\d "
    r"positives, in 10 inspections.*CosLapLR, tuned +0\.[78]\d\d (\S+ +){11}0\.9\d\d ",
    "credit_triage.py --quick": r"0\.3 +- 0\.[34]\d\d \+- \S+ +-0\.[01]\d\d \+- \S+ [23]\d\.\d%",
    "groups_or_one_pair.py --quick": r"A8 \(2\) +no +100 +0\.3\d* +-0\.1\d* .* groups\n",
    "few_labels.py --quick": r"moons +4 +(0\.9[5-9]\d|1\.000) +0\.[5-8]\d\d ",
    "own_solver.py": r"(?s)coslap/pima +optimal .*newton +\d+ +0 ",
    "own_algorithm.py": r"mine +8 +0 +0\.99",
    "solver_study.py --quick": r"(?s)coslap: .*Newton-CG +1 +0 .*sparse: .*l1: .*newton +1 +0 ",
    "algorithm_study.py --quick": r"multiclass: hv_ratio(?s:.*?)Platypus\) +2 +0 +0\.[1-9]",
    "papers/moba_paper.py --quick --n-jobs 1": r"exact, rule picked on validation.*\n.*\n.*\n"
    r"haberman +\d+ / \d+ / \d+(?s:.*)MOBA, exact +0\.[78]\d* +0\.[56]",
    "papers/coslaplr_paper.py --quick --n-jobs 1": "graph effect",
    "papers/coslaplr_paper.py ships.csv --quick --n-jobs 1": "graph effect",
    "papers/coslaplr_paper.py ships.csv --target detained --quick --n-jobs 1": "graph effect",
    "benchmarks/coslap_speed.py --quick": "costfront.newton",
    "benchmarks/moba_speed.py --quick": "BNH",
    "benchmarks/family_speed.py --quick": r"(?s)150 rows, \d+ rules.*grouped/\S+ +4 +0\.\d+",
    "benchmarks/fit_speed.py --quick": r"(?s)ships.*CosLapLR .* 1\.00 x.*newton-cholesky +\d",
    "benchmarks/graph_speed.py --quick": r"(?s)is optimal.*recall .* 100\.0%.*no graph",
    "benchmarks/moba_quality.py --quick": "confidence=0.95",
    "benchmarks/read_speed.py --quick": "read_dataset",
    "benchmarks/study_speed.py --quick": r"(?s)newton +[+-]\d.*outside.*\d%.*evaluations +\d",
}
SCRIPTS = {"0.1": SCRIPTS_0_1, "0.2": SCRIPTS_0_2}
# What takes a second or two. The rest is left to `pytest -m slow`.
QUICK = ("quickstart", "swap_solvers", "extend_model", "rule_for_costs", "own_file", "l1_path")
QUICK += ("index", "coslaplr.md", "data", "moba.md", "solvers", "grouped", "multiclass", "graph")

_folder_with_a_file = today._folder_with_a_file


def case(release, name):
    marks = [] if name.startswith(QUICK) else [pytest.mark.slow]
    return pytest.param(release, name, marks=marks)


def copy_examples(release, folder):
    """A release's scripts. Those that it left unchanged are stored with the release before."""
    for version in sorted(SCRIPTS):
        if version > release:
            break
        for stored in (RELEASED / version).glob("examples/**/*.txt"):
            copy = folder / stored.relative_to(RELEASED / version).with_suffix("")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(stored.read_bytes())


@pytest.mark.parametrize(
    ("release", "command"),
    [case(release, command) for release in SCRIPTS for command in SCRIPTS[release]],
)
def test_script(release, command, tmp_path, monkeypatch, capsys):
    copy_examples(release, tmp_path)
    script = tmp_path / "examples" / command.split()[0]
    monkeypatch.setattr(sys, "argv", command.split())
    monkeypatch.syspath_prepend(script.parent)
    # Today's benchmarks import a module of this name too. Neither must get the other's.
    monkeypatch.setitem(sys.modules, "timing", None)
    del sys.modules["timing"]
    if release == "0.1":
        # This optional peer's own L-BFGS fails on the newest SciPy. The script can do without it.
        monkeypatch.setitem(sys.modules, "glum", None)
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(SCRIPTS[release][command], capsys.readouterr().out)


@pytest.mark.parametrize(
    ("release", "page"),
    [case(page.parts[-3], page.stem) for page in sorted(RELEASED.glob("*/pages/*.txt"))],
)
def test_page(release, page):
    today.test_page(RELEASED / release / "pages" / f"{page}.txt")


@cache
def instances():
    """One of each class that sets attributes which the class itself does not show."""
    X = np.random.default_rng(0).normal(size=(40, 2))
    y = X[:, 0] > 0.5
    models = [
        cf.CosLapLR(solver="newton"),
        cf.KernelCosLapLR(),
        cf.TwinSVM(kernel="rbf", C=0.1),
        cf.MOBAClassifier(cf.TwinSVM(), algorithm="exact"),
        cf.MulticlassMOBAClassifier(cf.TwinSVM(), algorithm="exact"),
    ]
    made = [
        *(model.fit(X, y) for model in models),
        cf.CosLapLRProblem(X, y),
        cf.MOBAProblem(X[:, 0], y),
    ]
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


@pytest.mark.parametrize("release", SCRIPTS)
def test_every_name_parameter_and_default_remains(release):
    broken = []
    for line in (RELEASED / release / "names.txt").read_text("utf-8").splitlines():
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
