"""Codes, IDs and names come through a file and the preprocessor as they were typed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import costfront as cf


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("codes", [["007", "012"], ["7", "12"], ["1.50", "2.0"]])
def test_new_codes_that_are_all_numbers_match_those_of_training(codes, saved):
    rows = [f"{code},{k},{k % 2}" for k, code in enumerate([*codes, "Other"] * 10)]
    data = cf.datasets.read_dataset(
        saved("\n".join(["code,x,y", *rows])), target="y", categorical=["code"]
    )
    preprocessor = cf.datasets.make_preprocessor().fit(data.X)
    new = cf.datasets.read_table(saved(f"code,x\n{codes[0]},0\n{codes[1]},1", "new.csv"))
    assert_array_equal(preprocessor.transform(new), preprocessor.transform(data.X[:2]))


@pytest.mark.parametrize(
    "ids",
    [["00123", "", "09007199254740993"], ["9007199254740993", "1", ""], ["9176187", "", "9354923"]],
)
def test_ids_are_written_out_as_they_were_typed(ids, saved):
    table = cf.datasets.read_table(saved("id,x\n" + "\n".join(f"{each},0.5" for each in ids)))
    assert table.to_csv(index=False).split()[1:] == [f"{each},0.5" for each in ids]


def test_rows_keep_their_index_when_their_labels_are_hidden():
    data = cf.datasets.load_dataset("pima")
    hidden = data.hide_labels(0.5)
    assert pd.concat([hidden.X, hidden.X_unlabeled]).sort_index().equals(data.X)


KEEL = "@relation r\n@attribute {} {{n, p}}\n@attribute {} real\n@attribute z real\n{}\n@data\n"


def test_keel_without_outputs_takes_what_is_no_input(saved):
    text = KEEL.format("c", "x", "@inputs x, z") + "n,1,2\nn,3,4\np,5,6"
    data = cf.datasets.read_dataset(saved(text, "t.dat"))
    assert (list(data.X), data.y.tolist()) == (["x", "z"], [0, 0, 1])


def test_keel_without_inputs_has_no_output_among_its_features(saved):
    text = KEEL.format("b", "a", "@outputs a, b") + "n,1,2\nn,3,4\np,5,6"
    assert list(cf.datasets.read_dataset(saved(text, "t.dat")).X) == ["z"]


def test_a_comment_ends_a_string_in_arff(saved):
    text = "@relation r\n@attribute c {n, p}\n@attribute s string\n@data\nn,a% hi\nn,'b% c'\np,a"
    assert cf.datasets.read_dataset(saved(text, "t.arff"), target="c").X["s"].tolist() == [
        "a",
        "b% c",
        "a",
    ]


def test_features_get_distinct_names():
    table = pd.DataFrame(
        {"a": ["b=c", "d"] * 10, "a=b": ["c", "e", "e", "c"] * 5, "a=d": np.arange(20.0) % 7}
    )
    preprocessor = cf.datasets.make_preprocessor().fit(table)
    names = preprocessor.get_feature_names_out()
    assert len(set(names)) == len(names) == np.shape(preprocessor.transform(table))[1] == 5
