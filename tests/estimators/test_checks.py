import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import costfront as cf


# Many checks have random labels.
@pytest.mark.filterwarnings("ignore:The scores rank", "ignore:.* got no plane")
@parametrize_with_checks(
    [
        cf.CosLapLR(),
        cf.CosLapLR(solver="newton"),
        cf.TwinSVM(),
        cf.TwinSVM(kernel="rbf"),
        cf.MOBAClassifier(LogisticRegression(), algorithm="exact", random_state=0),
        cf.MulticlassMOBAClassifier(LogisticRegression(), algorithm="exact", random_state=0),
        cf.MulticlassMOBAClassifier(RidgeClassifier(), algorithm="exact", random_state=0),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
