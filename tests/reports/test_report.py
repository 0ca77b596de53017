"""The page, the LaTeX and the files that `report` writes."""

import base64
import html
import json
import re
from pathlib import Path

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import costfront as cf

STORED = Path(__file__).parents[1] / "stored"
HOSTILE = r"<b>&$x_1$ 50%/../ε--"


def runs(strengths, problems=("p",), seeds=range(4), checkpoints=(100, 200, 400)):
    """Synthetic runs, in which a stronger method is better everywhere."""
    random = np.random.default_rng(0)
    rows = [
        {"problem": problem, "algorithm": name, "seed": seed, "n_evals": n_evals}
        | {"hv_ratio": strength * n_evals / 500 + 0.01 * random.random()}
        for problem in problems
        for name, strength in strengths.items()
        for seed in seeds
        for n_evals in checkpoints
    ]
    return pd.DataFrame(rows)


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each figure by its name. They are drawn but not saved, which is far quicker."""
    axes = {}

    def draw_only(draw, pdf):
        axes[pdf.stem] = draw(ax=Figure().add_subplot())
        pdf.touch()
        return b""

    monkeypatch.setattr("costfront.reports.files.save_figure", draw_only)
    return axes


def text_of(page):
    body = page.read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_verdict_says_whom_a_method_beats_and_who_beats_it(tmp_path, drawn):
    table = runs({"NSGA-II": 0.2, "mine": 0.5, "GDE3": 0.9}, list("abcdefg"), checkpoints=[400])
    text = text_of(cf.report(table.drop(columns="n_evals"), tmp_path))
    assert "mine ranks 2nd of 3 by hypervolume ratio." in text
    assert "It beats NSGA-II. It is beaten by GDE3." in text
    assert text.index("ranks 2nd") < text.index("Ranking by") < text.index("We compared 3")


def test_with_too_few_instances_it_gives_their_signs_and_says_what_a_test_takes(tmp_path, drawn):
    text = text_of(cf.report(runs({"NSGA-II": 0.2, "mine": 0.5}, ["a", "b"]), tmp_path))
    assert "at a time, it beats NSGA-II on every instance. A test that corrects" in text
    assert "would take 6 instances" in text


def test_names_stay_text_and_decide_no_path(tmp_path):
    table = runs({HOSTILE: 0.5, "_hidden": 0.2}, [HOSTILE], checkpoints=[100]).assign(error=None)
    table.loc[0, ["hv_ratio", "error"]] = np.nan, "<script>alert(1)</script>"
    settings = dict(mpl.rcParams)
    page = cf.report(table, tmp_path / "out")
    assert (dict(mpl.rcParams), plt.get_fignums()) == (settings, [])

    source = page.read_text("utf-8")
    assert "<script" not in source
    assert "<b>&$" not in source
    assert f"{HOSTILE} failed in 1 of 4 runs, on {HOSTILE}. <script>alert(1)" in text_of(page)
    assert "http" not in re.sub('src="data:[^"]*"', "", source)
    assert base64.b64decode(re.search('base64,([^"]*)', source)[1])[8:12] == b"WEBP"

    escaped = r"\textless{}b\textgreater{}\&\$x\_1\$ 50\%/../$\varepsilon$-{}-"
    for file in (tmp_path / "out").glob("**/*.tex"):
        assert escaped in file.read_text("utf-8")
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert all(
        re.fullmatch(r"out/((tables|figures)/own-)?[\w.-]+", file.relative_to(tmp_path).as_posix())
        for file in files
    )
    latex = (tmp_path / "out/report.tex").read_text("utf-8")
    for pdf in (tmp_path / "out/figures").iterdir():
        assert f"{{figures/{pdf.stem}}}" in latex
        assert b"/Type3" not in pdf.read_bytes()
        assert b"/CIDFontType2" in pdf.read_bytes()
    assert pd.read_csv(tmp_path / "out/runs.csv")["algorithm"].unique().tolist() == [
        HOSTILE,
        "_hidden",
    ]


def test_a_method_has_one_look_in_every_figure_and_the_user_s_stands_out(tmp_path, drawn):
    names = [*cf.studies.rivals.RIVALS, "mine"]
    table = runs(dict(zip(names, np.linspace(0.1, 0.9, 13), strict=True)), ["a", "b"], range(2))
    table = table[(table["problem"] == "a") | (table["algorithm"] != "GDE3")]
    text = text_of(cf.report(table, tmp_path))
    assert "Left out for lacking some of the instances: GDE3." in text

    looks = {name: set() for name in names}
    for ax in drawn.values():
        if legend := ax.get_legend():
            for label, line in zip(legend.get_texts(), legend.get_lines(), strict=True):
                looks[label.get_text()].add((line.get_color(), line.get_marker(), line.get_lw()))
    assert all(len(found) == 1 for found in looks.values())
    colours, _, widths = zip(*(found.pop() for found in looks.values()), strict=True)
    assert len(set(colours)) == 13
    assert widths[-1] > 2 * max(widths[:-1])


def test_a_second_call_replaces_its_own_files_and_no_others(tmp_path, drawn):
    cf.report(runs({"a": 0.5}, ["p", "q"]), tmp_path)
    mine = [tmp_path / name for name in ("notes.txt", "figures/own.pdf", "tables/own-1.tex")]
    for file in mine:
        file.write_text("mine")
    assert list(tmp_path.glob("figures/own-02-*"))
    cf.report(runs({"a": 0.5}), tmp_path)
    assert not list(tmp_path.glob("figures/own-02-*"))
    assert [file.read_text() for file in mine] == ["mine"] * 3


def crash(*_):
    raise RuntimeError("out of order")


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: runs({"mine": 0.5}), "mine is the only method ranked"),
        (lambda: runs({"mine": 0.5, "GDE3": 0.1}, seeds=[0]), "would take 6 seeds"),
        (lambda: runs({"NSGA-II": 0.5, "GDE3": 0.1}), "NSGA-II ranks 1st of 2"),
        (
            lambda: pd.concat([runs({"mine": 0.5}, seeds=[7, 8]), runs({"GDE3": 0.1})]),
            "There is no ranking",
        ),
        (
            lambda: pd.concat([runs({"mine": 0.5}), runs({"GDE3": 0.1}, ["p", "q"])]),
            "It covers the 1 of 2 instances that you ran",
        ),
        (
            lambda: cf.studies.compare_algorithms(
                "moba/pima", {"a": crash, "b": crash}, seeds=[0, 1], checkpoints=2, keep_fronts=True
            ),
            "a failed in 2 of 2 runs, on moba/pima. RuntimeError: out of order",
        ),
        (
            lambda: cf.studies.compare_solvers("coslap/pima", {"a": crash, "b": crash}, trace=True),
            "b failed in 1 of 1 run, on coslap/pima. RuntimeError: out of order",
        ),
        (
            lambda: cf.studies.compare_solvers("l1/german", ["fista", "saga"], max_passes=400),
            "Hans Hofmann: l1/german",
        ),
        (lambda: pd.read_csv(STORED / "algorithms-0.4.csv.gz"), "by hypervolume ratio"),
        (lambda: pd.read_csv(STORED / "solvers-0.4.csv.gz"), "by time to the optimum"),
    ],
)
def test_odd_tables_get_a_page(make, expected, tmp_path, drawn):
    assert expected in text_of(cf.report(make(), tmp_path))


def test_runs_that_cannot_be_compared_are_refused_before_anything_is_written(tmp_path):
    table = pd.concat([runs({"a": 0.5}, checkpoints=[100]), runs({"b": 0.5}, checkpoints=[200])])
    with pytest.raises(ValueError, match="cannot be compared"):
        cf.report(table, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_to_ioh_holds_each_run_s_anytime_score(tmp_path):
    table = runs({HOSTILE: 0.5, "b": 0.9}, ["p", "q"], seeds=[3])
    cf.studies.to_ioh(runs({"a": 0.1, "b": 0.2, "stale": 0.3}), tmp_path)
    cf.studies.to_ioh(table, tmp_path)
    scores = {}
    for file in tmp_path.glob("*/IOHprofiler_f*.json"):
        about = json.loads(file.read_text())
        (scenario,) = about["scenarios"]
        evaluations, values = np.loadtxt(file.parent / scenario["path"], skiprows=1).T
        assert (evaluations[0], values[0], scenario["runs"][0]["instance"]) == (1, 1, 3)
        key = about["function_name"], about["algorithm"]["name"]
        scores[key] = np.diff(evaluations) @ (1 - values[:-1]) / 400
    assert len(scores) == 4
    for (problem, name), score in scores.items():
        summary = cf.studies.summarize(table[table["problem"] == problem], metric="anytime")
        assert score == pytest.approx(summary["anytime"][name])
