"""scikit-learn's solvers by name."""

import numpy as np
import pytest
from scipy import sparse

import costfront as cf

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(80, 4))
Y = X[:, 0] + RANDOM.normal(size=80) > 0.5
WEIGHTS = RANDOM.integers(4, size=80)
SMOOTH = ["lbfgs", "newton-cg", "newton-cholesky", "liblinear", "saga"]
RIDGE = {"lambda_h": 0.01}
LASSO = {"lambda_h": 0, "l1": 0.02}
CASES = [(name, RIDGE) for name in SMOOTH]
CASES += [("liblinear", LASSO), ("saga", LASSO), ("saga", LASSO | RIDGE)]


def make(rows=X, **settings):
    return cf.CosLapLRProblem(rows, Y, sample_weight=WEIGHTS, phi=0.7, **{"lambda_g": 0} | settings)


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("rows", [X, sparse.csr_array(X)], ids=["dense", "sparse"])
@pytest.mark.parametrize(("name", "penalties"), CASES, ids=str)
def test_each_reaches_our_optimum(name, penalties, rows, fit_intercept):
    solution = make(rows, fit_intercept=fit_intercept, **penalties).solve(f"sklearn:{name}")
    if name == "liblinear" and fit_intercept:  # which it penalises
        assert solution.gap < 1e-5
    else:
        assert solution.status == "optimal"


@pytest.mark.parametrize(
    ("name", "settings", "remedy"),
    [
        ("lbfgs", {"lambda_g": 0.1}, r"graph term.*lambda_g=0"),
        ("saga", {"bounds": (0, None)}, "bounds=None"),
        ("newton-cg", LASSO, "an L1 term.*sklearn:saga"),
        ("liblinear", LASSO | RIDGE, "lambda_h=0"),
        ("sag", {}, "Choose from lbfgs"),
    ],
)
def test_what_one_cannot_take_is_refused_with_a_remedy(name, settings, remedy):
    with pytest.raises(ValueError, match=remedy):
        make(**settings).solve(f"sklearn:{name}")


def test_options_are_theirs_and_a_limit_shows_in_the_status():
    assert make().solve("sklearn:liblinear", dual=True).status == "optimal"
    assert make().solve("sklearn:lbfgs", max_iter=1).status == "user_limit"
    with pytest.raises(TypeError, match="no option 'C'"):
        make().solve("sklearn:lbfgs", C=1)


def test_each_has_a_trace_and_saga_its_passes():
    names = [f"sklearn:{name}" for name in SMOOTH]
    table = cf.studies.compare_solvers(make(**RIDGE), names, trace=True, max_passes=20, seeds=[3])
    assert table["error"].isna().all()
    assert (table.groupby("solver")["gap"].agg(lambda gap: gap.iloc[0] / gap.iloc[-1]) > 1e3).all()

    is_saga = table["solver"] == "sklearn:saga"
    assert table["passes"].notna().equals(is_saga)
    assert table["passes"][is_saga].tolist() == table["iteration"][is_saga].tolist()
    assert table["passes"].max() == 20
