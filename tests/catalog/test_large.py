import zlib

import numpy as np
import pandas as pd
import pytest
from pymoo.indicators.hv import HV

import costfront as cf
from costfront.catalog.suite import FOLDER, read_spec

LARGE = cf.list_problems("large")
QUICK = ["large/fars-state-age", "large/chess-king", "large/casp-area-tight"]


def test_the_large_instances_span_sizes_and_caps():
    assert len(LARGE) >= 10
    assert LARGE.source.nunique() >= 3
    assert LARGE.rows.between(20_000, 100_000).all()
    assert LARGE.variables.min() <= 110
    assert LARGE.variables.max() >= 9000
    assert set(LARGE.max_reject_pos) == {0.1, 0.2, 0.3}
    assert LARGE.gap.between(0, 0.003, inclusive="right").all()
    assert LARGE.notna().all(axis=None)
    assert not LARGE.needs_data_extra.any()


def test_the_large_instances_add_little_to_the_wheel():
    files = (FOLDER / "large").iterdir()
    assert sum(len(zlib.compress(file.read_bytes())) for file in files) < 1_500_000


@pytest.mark.parametrize("name", LARGE.index)
def test_a_large_instance_is_past_the_exact_limit(name):
    problem, record = cf.get_problem(name), LARGE.loc[name]
    assert (problem.n_var, len(problem.y)) == (record.variables, record.rows)
    assert problem.n_pos / record.rows == pytest.approx(record.positive_share, abs=1e-4)
    assert problem.pareto_front() is None


@pytest.mark.parametrize(
    "name",
    [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in LARGE.index.drop(QUICK))],
)
def test_a_large_instance_matches_its_record_and_its_rows(name):
    problem, record = cf.get_problem(name), LARGE.loc[name]
    front = problem.solve("isotonic")
    volume = HV(ref_point=np.ones(2))
    bound = volume(problem.outer_front())
    assert bound == pytest.approx(record.hypervolume_bound, rel=1e-9)
    assert 0.9 * record.gap < 1 - volume(front.F) / bound <= record.gap

    data = read_spec(FOLDER / f"{name}.toml")["data"]
    rows = pd.read_csv(FOLDER / "large" / data["file"])
    group = rows.groupby(data["groups"]).ngroup()
    caps = (record.max_reject_neg, record.max_reject_pos)
    for thresholds, rates in zip(front.thresholds[::100], front.F[::100], strict=True):
        t1, t2 = thresholds.reshape(-1, 2)[group].T
        said = np.select([rows.score > t2, rows.score <= t1], [1, 0], -1)
        assert np.mean(said < 0) <= record.max_reject
        for label in (0, 1):
            answers = said[rows.label == label]
            assert np.mean(answers < 0) <= caps[label]
            assert rates[label] == pytest.approx(np.mean(answers[answers >= 0] != label))
