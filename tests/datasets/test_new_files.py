"""A column's kind is decided once, in fitting, and a new file is read by that knowledge."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import costfront as cf
from costfront.datasets import make_preprocessor, read_dataset, read_table

N = 120
random = np.random.default_rng(0)
CELLS = {
    "age": ["3", "17", "25", "", "NA"],
    "beam": ["12.5", "31", "7.25", "1e1", "?"],
    "society": ["115", "121", "128", "Other"],
    "port": ["007", "012", "7", "33", "NA"],
    "flag": ["NA", "PA", "pa", "None", ""],
    "insured": ["True", "FALSE", "true"],
    "grade": ["1", "2", "5+", "5+"],
}
TYPED = pd.DataFrame({name: random.choice(cells, N) for name, cells in CELLS.items()})
LABELS = random.integers(2, size=N)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "ships.csv"

    def save(table, footer="", **options):
        path.write_text(table.to_csv(index=False, **options) + footer)
        return path

    return save


@pytest.fixture(scope="module")
def fitted(save):
    data = read_dataset(save(TYPED.assign(detained=LABELS)))
    scale = make_preprocessor().fit(data.X).transform
    model = cf.CosLapLR().fit(scale(data.X), data.y)
    return (lambda rows: model.predict_risk(scale(rows))), data


@given(rows=st.lists(st.integers(0, N - 1), min_size=1, unique=True), sep=st.sampled_from(",;\t"))
def test_any_subset_of_the_training_file_gets_the_risks_that_it_had(fitted, save, rows, sep):
    risks, data = fitted
    new = read_table(save(TYPED.iloc[rows], sep=sep))
    assert_allclose(risks(new), risks(data.X)[rows], rtol=1e-12)


def test_an_unused_column_and_the_letter_case_of_names_change_nothing(fitted, save):
    risks, data = fitted
    typed = TYPED.rename(columns=str.upper).assign(berth=[*range(N - 1), "TBA"])
    assert_allclose(risks(read_table(save(typed))), risks(data.X), rtol=1e-12)
    assert risks(data.X_unlabeled).shape == (0,)


def test_every_estimator_matches_names_in_another_case():
    X = pd.DataFrame({"Age": random.normal(LABELS), "Port": np.arange(N) % 2})
    by_port = cf.MOBAClassifier(LogisticRegression(), by="Port")
    for model in (cf.CosLapLR(), cf.KernelCosLapLR(), cf.TwinSVM(), by_port):
        expected = model.fit(X, LABELS).decision_function(X)
        assert_array_equal(model.decision_function(X.rename(columns=str.lower)), expected)
        assert model.predict(X[:0]).shape == (0,)


def test_new_cases_are_written_out_as_they_were_typed(save):
    typed = pd.DataFrame({"a": ["1", "2"], "b": ["", "-3"], "c": ["007", "1"], "d": ["1.0", "2.5"]})
    assert read_table(save(typed)).to_csv(index=False) == typed.to_csv(index=False)


@pytest.mark.parametrize("sep", ",;\t ")
def test_codes_with_zeros_are_categories_in_both_readers(save, sep):
    path = save(
        pd.DataFrame({"x": [1.05, 2, 3], "c": ["007", "012", "033"], "y": [0, 1, 1]}), sep=sep
    )
    assert read_dataset(path).X["c"].tolist() == read_table(path)["c"].tolist()
    assert read_dataset(path).X.dtypes.astype(str).tolist() == ["float64", "category"]


DAYS = pd.Series(pd.date_range("2021-03-01", periods=30).repeat(2))
LENGTHS = np.arange(60) / 4


def as_days(column):
    return (pd.to_datetime(column) - pd.Timestamp("2000")) / pd.Timedelta(days=1)


def as_number(column):
    return column.str.extract(r"(-?[\d.]+)")[0].astype(float)


@pytest.mark.parametrize(
    ("cells", "remedy", "named"),
    [
        *(
            (DAYS.dt.strftime(layout), as_days, "pd.to_datetime")
            for layout in ("%F", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y", "%FT%H:%M:%S")
        ),
        *(
            ([layout.format(x) for x in LENGTHS], as_number, "str.extract")
            for layout in ("{} m", "{}kg", "{} km/h", "{}°C", "USD {}")
        ),
    ],
)
def test_dates_and_units_are_refused_with_a_remedy_that_works(save, cells, remedy, named):
    table = pd.DataFrame({"x": cells, "y": np.arange(60) % 2})
    for X in (table[["x"]], read_dataset(save(table)).X):
        with pytest.raises(ValueError, match=f"'x' holds.*{named}"):
            make_preprocessor().fit(X)
        numbers = make_preprocessor().fit_transform(X.assign(x=remedy(X["x"])))
        assert numbers["x"].is_monotonic_increasing


@pytest.mark.parametrize("layout", ["{}%", "${}", "{} €"])
def test_marked_numbers_in_a_dataframe_are_refused(layout):
    with pytest.raises(ValueError, match=r"'x' holds.*str\.extract"):
        make_preprocessor().fit(pd.DataFrame({"x": [layout.format(x) for x in LENGTHS]}))


@pytest.mark.parametrize(
    "names", [["1st", "2nd"], ["36 months", "60 months"], ["10-19", "20-29"], ["May", "June"]]
)
def test_names_with_digits_stay_categories(names):
    assert make_preprocessor().fit_transform(pd.DataFrame({"x": names * 20})).shape[1] == 2


def test_true_and_1_are_the_same():
    ways = [[True, False], [1, 0], [1.0, 0.0], ["1", "0"], ["TRUE", "false"]]
    for fitted_on in ways:
        scale = make_preprocessor().fit(pd.DataFrame({"x": fitted_on})).transform
        encodings = [scale(pd.DataFrame({"x": given})).to_numpy() for given in ways]
        assert (encodings[0][0] != encodings[0][1]).all()
        assert_array_equal(encodings, encodings[:1] * len(ways))


def test_a_number_that_may_be_several_categories_is_refused():
    codes = pd.DataFrame({"code": pd.Categorical(["250.0", "250.00", "V45"])})
    with pytest.raises(ValueError, match=r"categorical=\['code'\]"):
        make_preprocessor().fit(codes).transform(pd.DataFrame({"code": [250.0]}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"age": np.nan}, "'age' is empty in 400"),
        ({"age": None}, "'age' is empty in 400"),
        ({"flag": np.nan}, "'flag' is empty in 400"),
        ({"flag": np.resize([*"ABCDEFGH", "p"], 400)}, "'flag' holds categories that were not"),
    ],
)
def test_a_column_that_has_changed_is_refused_where_chance_cannot_explain_it(change, message):
    X = pd.DataFrame({"age": np.resize([*range(19), np.nan], 400), "flag": [*"pq"] * 200})
    model = make_pipeline(make_preprocessor(), cf.CosLapLR()).fit(X, np.arange(400) % 2)
    changed = X.assign(**change)
    with pytest.raises(ValueError, match=message):
        model.predict(changed)
    assert len(model.predict(changed[:3])) == 3
    assert len(model.predict(pd.concat([changed[:40], X[40:]]))) == 400


def test_a_column_that_is_mostly_empty_or_mostly_new_may_stay_so():
    rare = [f"ship {k // 2 if k < 100 else k}" for k in range(200)]
    X = pd.DataFrame({"age": [1, 2] + [np.nan] * 198, "name": rare})
    new = X[100:].assign(name=[*rare[:40], *range(60)])
    assert len(make_preprocessor().fit(X).transform(new)) == 100


@pytest.mark.parametrize(
    "footer",
    [
        "Total amount funded: 3435\n",
        "\n\nTotal amount funded: 3435\nTotal amount in policy code 2: 0\n\n",
        '"Total funded: $3,435.50",,,,,,,\n',
        "TOTAL: 3,435",
    ],
)
def test_last_lines_that_give_a_total_are_left_out(fitted, save, footer):
    _, data = fitted
    assert read_dataset(save(TYPED.assign(detained=LABELS), footer)).X.equals(data.X)


def test_a_last_row_that_starts_with_total_is_kept(save):
    table = pd.DataFrame({"owner": ["Shell", "Total"], "age": [3, 4]})
    assert read_table(save(table))["owner"].tolist() == ["Shell", "Total"]
