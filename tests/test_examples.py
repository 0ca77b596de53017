"""Every script, and every Python block of the README and the manual, is run."""

import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import costfront as cf

ROOT = Path(__file__).parents[1]
SCRIPTS = {
    "quickstart.py": r"(?s)'CLARABEL'.*objective=0.21160.*'newton', status='optimal', "
    r"objective=0.211605367.*lacks [0-4]\.\d+%.*G-mean 0\.[67]",
    "solvers/swap_solvers.py": "'newton', status='optimal', objective=0.05265137275",
    "solvers/extend_model.py": (
        r"newton +optimal 0\.04846.*\nsize +dropped\n.*ce (\S+),.*,.*ce \1\n"
    ),
    "solvers/l1_path.py": r"60 of 60 solves are proven optimal.\nAt l1 = 0\.0038, 10 of 30 are",
    "algorithms/swap_algorithms.py": r"mine +\d+ rules, lacking 0\.",
    "deciding/own_file.py ships.csv detained --drop beam": r"(?s)AUC 0\.(5[5-9]|[6-9]).*ranked.csv",
    "deciding/whom_to_inspect.py ships.csv detained --drop beam --quick --plot gains.png": (
        r"(?s)of 2\d positives, in 10 inspections.*CosLapLR +0\.[678]\d\d (\S+ +){11}[01]\.\d+ "
    ),
    "deciding/credit_triage.py --quick": (
        r"0\.3 +- 0\.[34]\d\d \+- \S+ +-0\.[01]\d\d \+- \S+ [23]\d\.\d%"
    ),
    "deciding/groups_or_one_pair.py --quick": (
        r"area \(50\) +1 +[2-4]\d\..* one pair\n(?s:.*) 100 +-\d\."
    ),
    "deciding/few_labels.py --quick": r"moons +4 +(0\.9[5-9]\d|1\.000) +0\.[5-8]\d\d ",
    "deciding/own_constraints.py": r"(?s)pooled caps alone.*Santos +(1[6-9]|[2-9]\d) .*own con.*"
    r"Santos +(\d|1[0-5]) .*rates differ by 0\.0[0-2].*cost \d+\.\d% more",
    "solvers/solver_study.py --quick": "results/solvers/index.html",
    "algorithms/paper_section.py --quick": "results/paper/index.html",
    "papers/moba_paper.py --quick --n-jobs 1": r"exact, rule picked on validation.*\n.*\n.*\n"
    r"haberman +\d+ / \d+ / \d+(?s:.*)MOBA, exact +0\.[78]\d* +0\.[56]",
    "papers/coslaplr_paper.py --quick --n-jobs 1": "graph effect",
    "papers/coslaplr_paper.py ships.csv detained --quick --n-jobs 1": "graph effect",
    "benchmarks/coslap_speed.py --quick": "costfront.newton",
    "benchmarks/cone_solvers.py --quick": r"(?s)SCS +mean.*sum +1 +1 +0 .*CLARABEL +parameters",
    "benchmarks/defaults.py ships.csv --quick": r"(?s)leads by.*top 5%.*many +Kernel\S+ +0",
    "benchmarks/against_moocore.py --quick": r"(?s)15 +0\.\d+%.*moocore +\d",
    "benchmarks/moba_speed.py --quick": "BNH",
    "benchmarks/family_speed.py --quick": r"(?s)150 rows, \d+ rules.*scoring 100 points",
    "benchmarks/fit_speed.py --quick": r"(?s)ships.*CosLapLR .* 1\.00 x.*newton-cholesky +\d",
    "benchmarks/graph_speed.py --quick": r"(?s)is optimal.*recall .* 100\.0%.*no graph",
    "benchmarks/large_speed.py --quick": r"(?s)king +128 +\S+ +\d+ +0\.000\d.*10,000 rows",
    "algorithms/rankings.py": r"(?s)14 grouped.*tradeoff instances.*100,000 eval.*violation \d",
    "algorithms/landscape.py": r"\d+% of the slice is feasible",
    "algorithms/shortcuts.py --quick": r"(?s)quantiles.*tight +\S+ +0\.[67]\d* +0\.\d+ +"
    r"(1\.0|0\.99).*scrambled.*tight +\S+ +0\.0 ",
    "benchmarks/moba_quality.py --quick": "confidence=0.95",
    "benchmarks/oracle_speed.py --quick": r"ratio +difference\n(.* \de-[1-9]\d\n|.* 0e\+00\n){7}",
    "algorithms/tradeoff_front.py": r"gradient search +\d+ models lack +[0-4]\.\d+%",
    "solvers/capped_fit.py": r"(?s)newton +optimal.*primal_dual \S+ \S+e-0[345] ",
    "benchmarks/classwise_speed.py --quick": r"(?s)optimal / optimal.*scoring 100 points",
    "benchmarks/solver_speed.py --quick": r"(?s)sklearn:lbfgs +1 +1 .*FISTA takes \d+ passes",
    "benchmarks/scoring_speed.py --quick": r"own work on those points: -?\d+%",
    "benchmarks/report_speed.py --quick": r"(?s)times the saving.*with 0 runs made again.*ecdf, MB",
    "benchmarks/read_speed.py --quick": "read_dataset",
    "benchmarks/study_speed.py --quick": r"(?s)newton +[+-]\d.*outside.*\d%.*evaluations +\d",
}
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if "```python" in page.read_text("utf-8")
]


@pytest.fixture(autouse=True)
def _folder_with_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = cf.datasets.make_ships(900, n_detained=90, random_state=0)
    labels = ["" if row % 4 == 0 else ["no", "yes"][label] for row, label in enumerate(data.y)]
    data.X.assign(detained=labels).to_csv("ships.csv", index=False)


def slow_if(is_slow, case):
    return pytest.param(case, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("command", [slow_if("_speed.py" in each, each) for each in SCRIPTS])
def test_script(command, monkeypatch, capsys):
    script = ROOT / "examples" / command.split()[0]
    monkeypatch.setattr(sys, "argv", command.split())
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script), run_name="__main__")
    assert re.search(SCRIPTS[command], capsys.readouterr().out)


def test_no_script_is_left_out():
    scripts = {
        path.relative_to(ROOT / "examples").as_posix() for path in ROOT.glob("examples/**/*.py")
    }
    assert scripts - {command.split()[0] for command in SCRIPTS} == {"benchmarks/timing.py"}


# .ci/wheel runs the README's code too.
@pytest.mark.parametrize(
    "page", [slow_if(page.name == "README.md", page) for page in PAGES], ids=lambda page: page.name
)
def test_page(page, capsys):
    run_page(page, capsys)


def test_the_guide_on_deciding_takes_a_file_in_which_every_row_has_a_label(capsys):
    pd.read_csv("ships.csv").dropna(subset="detained").to_csv("ships.csv", index=False)
    run_page(ROOT / "docs/deciding.md", capsys)


def run_page(page, capsys):
    """A line that ends in the comment `prints ...` must print just that."""
    blocks = re.findall(r"(?ms)^```(python|toml)\n(.*?)^```", page.read_text("utf-8"))
    scope = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "toml":
            Path("mine.toml").write_text(code)
        else:
            exec(compile(code, page.name, "exec"), scope)
            printed = iter(capsys.readouterr().out.splitlines())
            for claim in re.findall(r"(?m)  # prints (.*)$", code):
                assert claim in printed  # which also holds the claims to their order
    assert scope["cf"] is cf


def test_the_rebuild_script_restores_a_record(tmp_path):
    shutil.copytree(ROOT / "problems", tmp_path / "problems")
    copy = tmp_path / "problems/moba/pima.toml"
    original = copy.read_text("utf-8")
    copy.write_text(original.partition("[record]")[0], "utf-8")
    subprocess.run([sys.executable, "problems/rebuild.py", "moba/pima"], check=True)
    assert (
        copy.read_text("utf-8").partition("hypervolume")[0] == original.partition("hypervolume")[0]
    )
