import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from costfront.datasets import load_dataset, make_preprocessor, make_ships


@pytest.mark.parametrize("dtype", ["category", object, "string"])
def test_the_preprocessor_uses_the_training_rows_only(dtype):
    train = pd.DataFrame(
        {"x": [0, 2, np.nan, 4], "flag": pd.Series(["a", "b", None, "a"], dtype=dtype)}
    )
    new = pd.DataFrame({"flag": pd.Series(["unseen", "b", None], dtype=dtype), "x": [np.nan, 4, 2]})
    preprocessor = make_preprocessor().fit(train)
    numbers = preprocessor.transform(new)
    assert list(numbers) == ["x", "flag=?", "flag=a", "flag=b"]
    np.testing.assert_allclose(numbers, [[0, 0, 0, 0], [2**0.5, 0, 0, 1], [0, 1, 0, 0]])
    assert preprocessor.transform(new.iloc[:0]).shape == (0, 4)


def test_categories_match_however_a_reader_typed_them():
    text = pd.DataFrame({"code": ["1", "2"] * 10, "flag": ["TRUE", "FALSE"] * 10}, dtype="category")
    typed = pd.DataFrame({"code": [1.0, 2.0] * 10, "flag": [True, False] * 10})
    preprocessor = make_preprocessor().fit(text)
    assert_frame_equal(preprocessor.transform(typed), preprocessor.transform(text))
    with pytest.raises(ValueError, match="'code' holds categories that were not seen"):
        preprocessor.transform(typed.assign(code="one"))


@pytest.mark.parametrize(
    ("held_as", "dtype"), [(float, object), (Decimal, object), (str, object), (str, "string")]
)
def test_numbers_held_as_objects_are_numbers(held_as, dtype):
    x = np.arange(60) / 4
    X = pd.DataFrame({"x": pd.Series([*map(held_as, x), None, " "], dtype=dtype)})
    before, filled = X.copy(), np.r_[x, [np.median(x)] * 2]
    preprocessor = make_preprocessor().fit(X)
    np.testing.assert_allclose(
        preprocessor.transform(X)["x"], (filled - filled.mean()) / filled.std(), atol=1e-12
    )
    assert_frame_equal(X, before)
    with pytest.raises(ValueError, match="'x' held numbers in fitting, but now holds 'old'"):
        preprocessor.transform(pd.DataFrame({"x": ["1", "old"]}))


def test_codes_stay_categories():
    X = pd.DataFrame({"a": pd.Categorical([1, 2]), "b": ["01", "2"], "c": [True, None]})
    assert " ".join(make_preprocessor().fit_transform(X)) == "a=1 a=2 b=01 b=2 c=? c=true"


@pytest.mark.parametrize("names", [(0, 1), (5, 7), (1, 0)])
def test_integer_column_names(names):
    X = pd.DataFrame(dict(zip(names, ([1.0, 2, 3], list("aba")), strict=True)))
    numbers = make_preprocessor().fit(X).transform(X.iloc[:, ::-1])
    np.testing.assert_allclose(numbers, [[-(1.5**0.5), 1, 0], [0, 0, 1], [1.5**0.5, 1, 0]])
    assert tuple(X.columns) == names


@pytest.mark.parametrize("times", [pd.to_timedelta([1, 2], "D"), pd.date_range("2020", periods=2)])
def test_times_are_refused(times):
    X = pd.DataFrame({"stay": times})
    with pytest.raises(ValueError, match=r"'stay' holds dates or times.*total_seconds"):
        make_preprocessor().fit(X)
    with pytest.raises(ValueError, match="'stay' holds dates or times"):
        make_preprocessor().fit(X.assign(stay=[1.0, 2.0])).transform(X)


def test_ids_are_kept_with_a_warning():
    with pytest.warns(UserWarning, match="'x' differ.*Drop IDs"):
        numbers = make_preprocessor().fit_transform(
            pd.DataFrame({"x": [f"IMO{k}" for k in range(40)]})
        )
    assert numbers.shape[1] == 40


def test_a_word_among_many_numbers_is_refused():
    with pytest.raises(ValueError, match=r"'x' holds 'n\.a\.'"):
        make_preprocessor().fit(pd.DataFrame({"x": [*range(30), *range(10), "n.a."]}))


@pytest.mark.filterwarnings("error")
def test_a_clean_table_gets_no_warning_and_its_preprocessor_pickles():
    X = load_dataset("german").X
    preprocessor = make_preprocessor().fit(X)
    stored = pickle.dumps(preprocessor)
    assert b"_as_text" not in stored
    assert preprocessor.__getstate__()["version"] >= 1
    assert_frame_equal(pickle.loads(stored).transform(X), preprocessor.transform(X))


def test_a_dataset_pickles_with_a_version():
    data = make_ships(random_state=0)
    assert data.__getstate__()["version"] >= 1
    assert_frame_equal(pickle.loads(pickle.dumps(data)).X, data.X)
