"""The methods of `scipy.optimize.minimize`."""

import inspect
import sys
from typing import Any, NamedTuple

from scipy.optimize import Bounds, minimize

from costfront._checks import listing
from costfront._typing import FloatArray
from costfront.coslap.solvers.proposal import Proposal, Task


class _Method(NamedTuple):
    order: int  # of the derivatives that it uses
    routine: str  # in scipy, whose signature lists the options
    limit_codes: tuple[int, ...]  # its statuses for running out of iterations or evaluations
    defaults: dict[str, float]  # tolerances that usually reach "optimal"
    bounds: bool = False  # whether it takes them
    square: bool = False  # whether it holds a d×d matrix


_TRUST = "_trustregion._minimize_trust_region"
METHODS = {
    "L-BFGS-B": _Method(
        1, "_minimize._minimize_lbfgsb", (1,), {"ftol": 1e-13, "gtol": 1e-9}, bounds=True
    ),
    "BFGS": _Method(1, "_minimize._minimize_bfgs", (1,), {"gtol": 1e-8}, square=True),
    "CG": _Method(1, "_minimize._minimize_cg", (1,), {"gtol": 1e-8}),
    "TNC": _Method(1, "_minimize._minimize_tnc", (3,), {"maxfun": 15000}, bounds=True),
    "SLSQP": _Method(
        1,
        "_minimize._minimize_slsqp",
        (9,),
        {"ftol": 1e-13, "maxiter": 1000},
        bounds=True,
        square=True,
    ),
    "Newton-CG": _Method(2, "_minimize._minimize_newtoncg", (1,), {"xtol": 1e-9}),
    "dogleg": _Method(2, _TRUST, (1,), {"gtol": 1e-9}, square=True),
    "trust-ncg": _Method(2, _TRUST, (1,), {"gtol": 1e-9}),
    "trust-krylov": _Method(2, _TRUST, (1,), {"gtol": 1e-7}),
    "trust-exact": _Method(2, _TRUST, (1,), {"gtol": 1e-9}, square=True),
    "trust-constr": _Method(
        2, "_minimize._minimize_trustregion_constr", (0,), {}, bounds=True, square=True
    ),
    "Nelder-Mead": _Method(
        0, "_minimize._minimize_neldermead", (1, 2), {}, bounds=True, square=True
    ),
    "Powell": _Method(0, "_minimize._minimize_powell", (1, 2), {}, bounds=True, square=True),
    "COBYLA": _Method(0, "_minimize._minimize_cobyla", (), {}, bounds=True, square=True),
    "COBYQA": _Method(0, "_minimize._minimize_cobyqa", (5, 6), {}, bounds=True, square=True),
}


def check_method(name: str) -> str:
    """scipy's spelling of a method."""
    for method in METHODS:
        if method.lower() == name.lower():
            return method
    raise ValueError(f"Unknown scipy method {name!r}. Choose from {', '.join(METHODS)}.")


def solve_smooth(method: str, task: Task, /, *, x0: Any = None, **options: Any) -> Proposal:
    """Run a method. `tol` and `callback` go to `minimize`, and the rest to its `options`."""
    f, how = task.f, METHODS[method]
    tol, callback = options.pop("tol", None), options.pop("callback", None)
    nested = options.pop("options", {})
    rest = options | nested
    _check_options(method, rest)

    def value(x: FloatArray) -> float:
        return f.at(f.rows.centred(x)).value

    def value_and_gradient(x: FloatArray) -> tuple[float, FloatArray]:
        point = f.at(f.rows.centred(x))
        return point.value, f.rows.uncentred_derivative(f.gradient(point))

    start, extras = f.start() if x0 is None else task.vector(x0), {}
    if how.order == 2:
        formed = how.square or f.rows.gram_price() < 20
        extras = {"hess": task.problem.hessian} if formed else {"hessp": task.problem.hvp}
    if f.separable is not None:
        start, extras["bounds"] = f.separable.project(start), Bounds(*f.separable[1:])
    result = minimize(
        value_and_gradient if how.order else value,
        start,
        method=method,
        jac=True if how.order else None,
        tol=tol,
        callback=callback,
        options=how.defaults | rest if tol is None else rest,
        **extras,
    )
    hit_limit = result.status in how.limit_codes
    if method == "COBYLA":  # its codes differ between versions, and its maxiter counts evaluations
        hit_limit = not result.success and result.nfev >= rest.get("maxiter", 1000)
    return Proposal(result.x, result.get("nit"), hit_limit)


def _check_options(method: str, options: dict[str, Any]) -> None:
    """scipy only warns of a misspelt option, and catching that would change every thread's filters.

    If scipy moves the routine, its warning is what remains.
    """
    module, name = METHODS[method].routine.split(".")
    routine = getattr(sys.modules.get(f"scipy.optimize.{module}"), name, None)
    if routine and (unknown := options.keys() - inspect.signature(routine).parameters.keys()):
        raise TypeError(
            f"Unknown solver options: {listing(sorted(unknown))}. "
            f"See scipy.optimize.show_options('minimize', {method!r})."
        )
