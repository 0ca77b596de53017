import numpy as np
import pytest

from costfront.datasets import make_preprocessor, read_dataset, read_table

NEW = "flag,age\nNA,1.5\nPA,\nTG,4.5\n"
SAVED = {
    "plain": NEW,
    "semicolons and decimal commas": NEW.replace(",", ";").replace(".", ","),
    "title and blank rows": "Arrivals\n\n" + NEW.replace("\n", "\n,\n"),
    "ARFF": "@relation new\n@attribute flag {NA,PA,TG}\n@attribute age real\n@data\n"
    "NA,1.5\nPA,?\nTG,4.5\n",
}


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "ships.csv").write_text(text)
        return tmp_path / "ships.csv"

    return save


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_column_is_a_feature(save, text):
    table = read_table(save(text))
    assert list(table) == ["flag", "age"]
    assert table["flag"].tolist() == ["NA", "PA", "TG"]
    np.testing.assert_array_equal(table["age"], [1.5, np.nan, 4.5])


def test_a_single_new_case_is_encoded_as_it_was_in_training(save):
    past = save("flag,society,age,beam,detained\nNA,115,1,9,yes\nPA,Other,3,11,no\n")
    preprocessor = make_preprocessor().fit(read_dataset(past, categorical="society").X)
    new = read_table(save("imo,age,beam,society,flag\n9000001,4,NA,115,NA\n"))  # a gap, and Namibia
    row = preprocessor.transform(new)
    assert row.iloc[0][lambda v: v != 0].to_dict() == {"age": 2, "flag=NA": 1, "society=115": 1}


@pytest.mark.parametrize("options", [{}, {"target": "detained"}])
def test_read_dataset_points_to_read_table(save, options):
    with pytest.raises(ValueError, match="no label column with read_table"):
        read_dataset(save("flag,age\nNA,1\nPA,2\nTG,3\n"), **options)


def test_dropping_every_column_is_refused(save):
    with pytest.raises(ValueError, match="no column left"):
        read_table(save(NEW), drop=["flag", "age"])
