"""The methods of `scipy.optimize.minimize`."""

import inspect
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from scipy.optimize import minimize

from costfront._checks import listing
from costfront._typing import FloatArray
from costfront.coslap.solvers.proposal import Proposal


class _Method(NamedTuple):
    order: int  # of the derivatives that it uses
    routine: str  # in scipy, whose signature lists the options
    limit_codes: tuple[int, ...]  # its statuses for running out of iterations or evaluations
    defaults: dict[str, float]  # tolerances that usually reach "optimal"


_TRUST = "_trustregion._minimize_trust_region"
_METHODS = {
    "L-BFGS-B": _Method(1, "_minimize._minimize_lbfgsb", (1,), {"ftol": 1e-13, "gtol": 1e-9}),
    "BFGS": _Method(1, "_minimize._minimize_bfgs", (1,), {"gtol": 1e-8}),
    "CG": _Method(1, "_minimize._minimize_cg", (1,), {"gtol": 1e-8}),
    "TNC": _Method(1, "_minimize._minimize_tnc", (3,), {"maxfun": 15000}),
    "SLSQP": _Method(1, "_minimize._minimize_slsqp", (9,), {"ftol": 1e-13, "maxiter": 1000}),
    "Newton-CG": _Method(2, "_minimize._minimize_newtoncg", (1,), {"xtol": 1e-9}),
    "dogleg": _Method(2, _TRUST, (1,), {"gtol": 1e-9}),
    "trust-ncg": _Method(2, _TRUST, (1,), {"gtol": 1e-9}),
    "trust-krylov": _Method(2, _TRUST, (1,), {"gtol": 1e-7}),
    "trust-exact": _Method(2, _TRUST, (1,), {"gtol": 1e-9}),
    "trust-constr": _Method(2, "_minimize._minimize_trustregion_constr", (0,), {}),
    "Nelder-Mead": _Method(0, "_minimize._minimize_neldermead", (1, 2), {}),
    "Powell": _Method(0, "_minimize._minimize_powell", (1, 2), {}),
    "COBYLA": _Method(0, "_minimize._minimize_cobyla", (), {}),
    "COBYQA": _Method(0, "_minimize._minimize_cobyqa", (5, 6), {}),
}


def check_method(name: str) -> str:
    """scipy's spelling of a method."""
    for method in _METHODS:
        if method.lower() == name.lower():
            return method
    raise ValueError(f"Unknown scipy method {name!r}. Choose from {', '.join(_METHODS)}.")


def solve_smooth(
    value_and_gradient: Callable[[FloatArray], tuple[float, FloatArray]],
    hessian: Callable[[FloatArray], FloatArray],
    x0: FloatArray,
    method: str,
    options: dict[str, Any],
) -> Proposal:
    """Run a method. `tol` and `callback` go to `minimize`, and the rest to its `options`."""
    order, _, limit_codes, defaults = _METHODS[method]
    rest = {**options}
    tol, callback = rest.pop("tol", None), rest.pop("callback", None)
    rest |= rest.pop("options", {})
    _check_options(method, rest)
    result = minimize(
        value_and_gradient if order else lambda x: value_and_gradient(x)[0],
        x0,
        method=method,
        jac=True if order else None,
        hess=hessian if order == 2 else None,
        tol=tol,
        callback=callback,
        options=defaults | rest if tol is None else rest,
    )
    hit_limit = result.status in limit_codes
    if method == "COBYLA":  # its codes differ between versions, and its maxiter counts evaluations
        hit_limit = not result.success and result.nfev >= rest.get("maxiter", 1000)
    return Proposal(result.x, result.get("nit"), hit_limit)


def _check_options(method: str, options: dict[str, Any]) -> None:
    """scipy only warns of a misspelt option, and catching that would change every thread's filters.

    If scipy moves the routine, its warning is what remains.
    """
    module, name = _METHODS[method].routine.split(".")
    routine = getattr(sys.modules.get(f"scipy.optimize.{module}"), name, None)
    if routine and (unknown := options.keys() - inspect.signature(routine).parameters.keys()):
        raise TypeError(
            f"Unknown solver options: {listing(sorted(unknown))}. "
            f"See scipy.optimize.show_options('minimize', {method!r})."
        )
