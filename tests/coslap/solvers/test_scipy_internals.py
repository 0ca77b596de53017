import pytest
import scipy

from costfront.coslap.solvers.scipy_internals import option_names
from costfront.coslap.solvers.scipy_methods import METHODS


@pytest.mark.parametrize("method", METHODS)
def test_scipy_keeps_each_routine_where_its_options_are_read(method):
    if method == "COBYQA" and scipy.__version__.startswith("1.13."):
        pytest.skip("COBYQA came with scipy 1.14.")
    names = option_names(method)
    assert names is not None, f"scipy has moved the routine of {method}. Update _ROUTINES."
    assert {"callback", *METHODS[method].defaults} <= names
