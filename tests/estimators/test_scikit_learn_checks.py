import pytest
import sklearn
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import costfront as cf


def expected_failures(estimator):
    if isinstance(estimator, cf.KernelCosLapLR):
        reason = "Repeating or dropping a row changes the graph and the landmarks."
    elif isinstance(estimator, cf.CosLapLR) and estimator.lambda_g != 0:
        reason = "Repeating or dropping a row changes the graph."
    elif isinstance(estimator, cf.CosLapLR) and sklearn.__version__.startswith("1.6."):
        reason = "This version's check can give the two fits opposite labels."
    else:
        return {}
    return {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}


# Many checks have random labels.
@pytest.mark.filterwarnings("ignore:The scores rank", "ignore:.* got no plane")
@parametrize_with_checks(
    [
        cf.CosLapLR(),
        cf.CosLapLR(solver="CLARABEL"),
        cf.CosLapLR(lambda_g=0),
        cf.KernelCosLapLR(),
        cf.TwinSVM(),
        cf.TwinSVM(kernel="rbf"),
        cf.MOBAClassifier(LogisticRegression()),
        cf.MulticlassMOBAClassifier(LogisticRegression()),
        cf.MulticlassMOBAClassifier(RidgeClassifier()),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
