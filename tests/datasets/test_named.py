from importlib import metadata

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.utils import Bunch

from costfront.datasets import Dataset, load_dataset, make_ships, named

SIZES = {
    "australian": (690, 14, 307),
    "breast-cancer": (569, 30, 212),
    "cmc": (1473, 9, 333),
    "ecoli3": (336, 7, 35),
    "german": (1000, 20, 300),
    "haberman": (306, 3, 81),
    "hepatitis": (155, 19, 32),
    "ionosphere": (351, 33, 126),
    "page-blocks0": (5472, 10, 559),
    "pima": (768, 8, 268),
    "sylva": (13086, 216, 805),
}


@pytest.mark.parametrize("name", SIZES)
def test_named_sets_have_their_published_sizes(name):
    data = load_dataset(name)
    assert (*data.X.shape, data.y.sum()) == SIZES[name]
    assert data.source
    assert data.credit


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(named.metadata, "distribution", absent)
    with pytest.raises(ModuleNotFoundError, match="pip install"):
        load_dataset("pima")


def test_transfusion_online_and_offline(monkeypatch):
    def offline(**options):
        raise OSError("no network")

    bunch = Bunch(
        data=pd.DataFrame({"V1": [3, 4, 5]}), target=pd.Series(list("121"), dtype="category")
    )
    monkeypatch.setattr(named, "fetch_openml", lambda **options: bunch)
    assert load_dataset("transfusion").y.tolist() == [0, 1, 0]
    monkeypatch.setattr(named, "fetch_openml", offline)
    with pytest.raises(OSError, match="read_dataset"):
        load_dataset("transfusion")


def test_synthetic_ships_have_the_papers_sizes():
    data = make_ships(random_state=0)
    assert (data.X.shape, data.y.sum(), data.X_unlabeled.shape) == ((3026, 14), 100, (2675, 14))
    assert "synthetic" in repr(data)
    assert (data.X >= 0).all(axis=None)
    assert_frame_equal(data.X, make_ships(random_state=0).X)


def test_hiding_labels_keeps_every_row_and_each_class_share():
    data = load_dataset("pima")
    hidden = data.hide_labels(0.25, random_state=0)
    assert (len(hidden.X), hidden.y.sum()) == (576, 201)
    assert (hidden.X.sum() + hidden.X_unlabeled.sum()).tolist() == pytest.approx(
        data.X.sum().tolist()
    )


def test_a_dataset_made_by_hand_is_checked():
    X = pd.DataFrame({"x": [1.0, 2.0]}, index=[1, 0])
    assert Dataset(X, pd.Series([True, False], X.index), X.iloc[:0], "yes").y[0] == 1
    with pytest.raises(ValueError, match="a 0 or a 1"):
        Dataset(X, [-1, 1], X.iloc[:0], "1")
