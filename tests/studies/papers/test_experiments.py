from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.naive_bayes import GaussianNB

import costfront as cf
from costfront import baselines, studies
from costfront.studies.papers.moba import _held_out_scores
from costfront.studies.papers.splits import split_rows

DATA = cf.datasets.load_dataset("pima")
SPLIT_SEED = int(np.random.SeedSequence(0).generate_state(1)[0])
GRID = {
    "phi": [0.5, 0.9],
    "n_neighbors": 3,
    "gamma": 0.5,
    "lambda_h": [0.001, 0.1],
    "lambda_g": 0.01,
}


@pytest.mark.parametrize(
    ("model", "highest"),
    [("CM1", [50, 50, 1]), ("CM2", [100, 50, 1]), ("CM3", [50, 100, 1]), ("CM4", [50, 50, 30])],
)
def test_cost_models_follow_table_3(model, highest):
    costs = pd.DataFrame(studies.draw_costs(model))
    assert costs[["fp", "fn", "rp"]].max().tolist() == pytest.approx(highest, rel=0.01)
    assert costs[["tp", "tn"]].stack().between(-10, 0).all()
    assert (costs["rp"] != costs["rn"]).all() == (model == "CM4")


def test_table_4_equals_a_plain_loop():
    table = studies.moba_costs(DATA, n_matrices=25, n_gen=2, scorer=GaussianNB())
    assert (table[["lower", "higher", "identical"]].sum(axis=1) == 25).all()
    validation, test = _held_out_scores(DATA, SPLIT_SEED, GaussianNB())
    assert (len(validation[1]), len(test[1])) == (154, 154)
    for row in table.query("search == 'exact' and cost_model in ['CM1', 'CM4']").itertuples():
        signs = []
        for costs in filter(baselines.reject_condition, studies.draw_costs(row.cost_model, 25)):
            theirs = baselines.tortorella(*validation, costs)
            caps = theirs.evaluate(*validation)
            front = cf.MOBAProblem(
                *validation, max_reject_pos=caps.rpr, max_reject_neg=caps.rnr
            ).exact_front()
            rules = front if row.picked_on == "test" else [front.cheapest(costs)]
            ours = min(rule.evaluate(*test).expected_cost(costs) for rule in rules)
            signs.append(np.sign(ours - theirs.evaluate(*test).expected_cost(costs)))
        assert (row.lower, row.higher, row.inactive) == (
            signs.count(-1),
            signs.count(1),
            25 - len(signs),
        )


def test_the_curves_report_the_test_part():
    table = studies.moba_curves(DATA, caps=[0.2], n_splits=1, n_gen=2, scorer=GaussianNB())
    validation, test = _held_out_scores(DATA, SPLIT_SEED, GaussianNB())
    values = table.query("metric == 'gmean'").set_index("method")["value"]
    assert (
        values["MOBA, exact"]
        == cf.MOBAProblem(*validation).exact_front().best().evaluate(*test).gmean
    )
    baseline = baselines.bounded_abstention(*validation, max_reject=0.2)
    assert values["bounded abstention"] == baseline.evaluate(*test).gmean


def spoil(data, rows):
    X = data.X.copy()
    X.iloc[rows] *= -50
    return replace(data, X=X)


def test_the_test_part_never_reaches_the_moba_scorer():
    _, rest = split_rows(np.arange(768), DATA.y, 0.4, 1)
    spoilt = spoil(DATA, split_rows(rest, DATA.y, 0.5, 1)[1])
    (validation, test), (same, other) = (_held_out_scores(d, 1, None) for d in (DATA, spoilt))
    assert (validation[0] == same[0]).all()
    assert (test[0] != other[0]).all()


def test_the_test_part_never_reaches_a_coslap_choice():
    data = DATA.hide_labels(0.3, random_state=0)
    _, test = split_rows(np.arange(len(data.y)), data.y, 0.3, SPLIT_SEED)
    table, other = (
        studies.coslap_protocol(d, n_splits=1, grid=GRID) for d in (data, spoil(data, test))
    )
    assert_frame_equal(table.query("stage == 'cv'"), other.query("stage == 'cv'"))
    assert_frame_equal(table[list(GRID)], other[list(GRID)])
    tested = table.query("stage == 'test'")
    assert tested["model"].tolist() == ["LR", "LapLR", "CosLR", "CosLapLR"]
    assert tested["lambda_g"].tolist() == [0, 0.01, 0, 0.01]
    assert (tested[["tn", "fp", "fn", "tp"]].sum(axis=1) == len(test)).all()
    assert tested["sensitivity"].iloc[2] > tested["sensitivity"].iloc[0]
    assert not table.equals(other)


def test_the_paired_interval_worked_by_hand():
    table = pd.DataFrame(
        {"split": [0, 1, 0, 1], "model": ["LR"] * 2 + ["LapLR"] * 2, "lambda_g": [0, 0, 1, 1]}
    )
    values = [0.2, 0.6, 0.3, 0.9]
    table = table.assign(
        dataset="d", phi=0.5, stage="test", sensitivity=values, specificity=1, decision_loss=1
    )
    gain = studies.coslap_summary(table).query("model == 'graph effect'").iloc[0]
    half = 12.7062 * np.sqrt(0.02 * (1 / 2 + 3 / 7))
    assert [gain["mean"], gain.low, gain.high] == pytest.approx(
        [0.2, 0.2 - half, 0.2 + half], rel=1e-4
    )
