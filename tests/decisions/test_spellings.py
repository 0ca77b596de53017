"""Names that are typed in several ways are one, wherever they enter."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import costfront as cf
from costfront.datasets import make_preprocessor, read_dataset, read_table

random = np.random.default_rng(0)
TYPED = np.resize(["Le Havre", "LE HAVRE", "Le\u00a0Havre", " le  havre ", "Oslo", "Oslo"], 240)
CLEAN = np.where(TYPED == "Oslo", "Oslo", "Le Havre")
y = random.random(240) < 0.4
SCORES = random.normal(1.5 * y + (CLEAN == "Oslo"))


def test_the_preprocessor_makes_one_category():
    typed, clean = (pd.DataFrame({"port": ports}) for ports in (TYPED, CLEAN))
    expected = make_preprocessor().fit_transform(clean)
    assert make_preprocessor().fit_transform(typed).equals(expected)
    assert make_preprocessor().fit(clean.astype("category")).transform(typed).equals(expected)
    assert typed["port"].tolist() == TYPED.tolist()


def test_the_dtype_category_is_taken_as_it_stands():
    grades = pd.DataFrame({"grade": pd.Categorical(["Aaa", "AAA", "B", "b"])})
    preprocessor = make_preprocessor().fit(grades[:3])
    assert_array_equal(preprocessor.transform(grades), np.eye(4, 3)[[1, 0, 2, 3]])
    problem = cf.GroupedMOBAProblem(SCORES, y, pd.Categorical(TYPED))
    assert len(pickle.loads(pickle.dumps(problem)).groups) == 5


@pytest.mark.parametrize("as_names", [list, lambda ports: [(port, 2020) for port in ports]])
def test_groups_are_one_in_a_problem_and_in_its_rules(as_names):
    typed, clean = as_names(TYPED.tolist()), as_names(CLEAN.tolist())
    rule = cf.GroupedMOBAProblem(SCORES, y, typed).exact_front().best()
    assert rule.groups.tolist() == sorted(set(clean))
    assert_array_equal(
        rule.thresholds, cf.GroupedMOBAProblem(SCORES, y, clean).exact_front().best().thresholds
    )
    assert_array_equal(rule.decide(SCORES, typed), rule.decide(SCORES, clean))


def test_a_classifier_finds_the_group_of_new_rows():
    model = cf.MOBAClassifier(
        make_pipeline(make_preprocessor(), LogisticRegression()), by="port", cv=3
    )
    typed, clean = (pd.DataFrame({"x": SCORES, "port": ports}) for ports in (TYPED, CLEAN))
    expected = model.fit(clean, y).decide(clean)
    assert_array_equal(model.decide(typed), expected)
    assert_array_equal(model.fit(typed, y).decide(typed), expected)


def test_a_file_gives_one_category_and_new_cases_keep_their_cells(tmp_path):
    path = tmp_path / "rows.csv"
    pd.DataFrame({"x": SCORES, "port": TYPED, "y": y}).to_csv(path, index=False)
    assert read_dataset(path).X["port"].tolist() == CLEAN.tolist()
    assert read_dataset(path, categorical="port").X["port"].nunique() == 5
    new = read_table(path, drop="y")
    assert new["port"].tolist() == np.char.strip(TYPED).tolist()
    assert make_preprocessor().fit_transform(new).shape[1] == 3
