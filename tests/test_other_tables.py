"""Tables of polars and Arrow give what those of pandas give."""

from datetime import datetime

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
from numpy.testing import assert_array_equal

import costfront as cf

RANDOM = np.random.default_rng(0)
CODES = np.arange(200) % 4
CLASSES = np.array(list("abcd"))[CODES]
SCORES = pd.DataFrame(3 * np.eye(4)[CODES] + RANDOM.normal(size=(200, 4)), columns=list("abcd"))
Y = CODES == 0
FOREIGN = [polars.from_pandas, pyarrow.Table.from_pandas]


@pytest.mark.parametrize("names", ["{}", "p_{}", "P({})", "score {}"])
@pytest.mark.parametrize("convert", [*FOREIGN, pd.DataFrame])
def test_columns_of_scores_are_matched_by_name(convert, names):
    swapped = convert(SCORES[list("abdc")].rename(columns=names.format))
    expected = cf.MulticlassMOBAProblem(SCORES.to_numpy(), CLASSES)
    problem = cf.MulticlassMOBAProblem(swapped, CLASSES)
    point = (expected.xl + expected.xu) / 2
    assert_array_equal(problem.evaluate(point)[0], expected.evaluate(point)[0])


@pytest.mark.parametrize("convert", FOREIGN)
def test_features_keep_their_names_and_dates_are_refused(convert):
    problem = cf.CosLapLRProblem(convert(SCORES), Y)
    assert list(problem.feature_names) == list("abcd")
    assert list(cf.CosLapLR().fit(convert(SCORES), Y).feature_names_in_) == list("abcd")
    dated = convert(SCORES.assign(when=datetime(2020, 1, 1)))
    for fit in (cf.CosLapLRProblem, cf.CosLapLR().fit, cf.KernelCosLapLR().fit, cf.TwinSVM().fit):
        with pytest.raises((TypeError, ValueError), match=r"when|[dD]ate"):
            fit(dated, Y)


@pytest.mark.parametrize("convert", FOREIGN)
def test_the_preprocessor_takes_them(convert):
    table = SCORES.assign(flag=CLASSES)
    expected = cf.datasets.make_preprocessor().fit_transform(table)
    assert_array_equal(cf.datasets.make_preprocessor().fit_transform(convert(table)), expected)
