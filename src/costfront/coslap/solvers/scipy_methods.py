"""The methods of `scipy.optimize.minimize`."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, NonlinearConstraint, OptimizeWarning, minimize

from costfront.common.global_state import restoring_filters
from costfront.common.types import FloatArray
from costfront.coslap.objective.function import Objective
from costfront.coslap.solution import Proposal, Solution
from costfront.coslap.solvers.entry import Entry
from costfront.coslap.solvers.program import Cap, Program

_CHEAP_HESSIAN = 20  # products. A Hessian that costs fewer is formed even where it need not be.
_COBYLA_MAXITER = 1000  # scipy's default


class _Traits(NamedTuple):
    order: int  # of the derivatives that it uses
    limit_codes: tuple[int, ...]  # its statuses for running out of iterations or evaluations
    defaults: dict[str, float]  # tolerances that usually reach "optimal"
    bounds: bool = False  # whether it takes them
    square: bool = False  # whether it holds a d×d matrix
    cap: bool = False  # whether it takes a constraint


METHODS = {
    "L-BFGS-B": _Traits(1, (1,), {"ftol": 1e-13, "gtol": 1e-9}, bounds=True),
    "BFGS": _Traits(1, (1,), {"gtol": 1e-8}, square=True),
    "CG": _Traits(1, (1,), {"gtol": 1e-8}),
    "TNC": _Traits(1, (3,), {"maxfun": 15000}, bounds=True),
    "SLSQP": _Traits(1, (9,), {"ftol": 1e-13, "maxiter": 1000}, bounds=True, square=True, cap=True),
    "Newton-CG": _Traits(2, (1,), {"xtol": 1e-9}),
    "dogleg": _Traits(2, (1,), {"gtol": 1e-9}, square=True),
    "trust-ncg": _Traits(2, (1,), {"gtol": 1e-9}),
    "trust-krylov": _Traits(2, (1,), {"gtol": 1e-7}),
    "trust-exact": _Traits(2, (1,), {"gtol": 1e-9}, square=True),
    "trust-constr": _Traits(2, (0,), {}, bounds=True, square=True, cap=True),
    "Nelder-Mead": _Traits(0, (1, 2), {}, bounds=True, square=True),
    "Powell": _Traits(0, (1, 2), {}, bounds=True, square=True),
    "COBYLA": _Traits(0, (), {}, bounds=True, square=True, cap=True),
    "COBYQA": _Traits(0, (5, 6), {}, bounds=True, square=True, cap=True),
}


def _run(
    name: str, program: Program, /, *, x0: ArrayLike | Solution | None = None, **options: Any
) -> Proposal:
    """Run a method. `tol` and `callback` go to `minimize`, and the rest to its `options`."""
    f = program.f
    method = METHODS[name]

    tol = options.pop("tol", None)
    callback = options.pop("callback", None)
    nested = options.pop("options", {})
    options |= nested
    run: Callable[..., Any] = _minimize_strictly if options else minimize
    # Our tolerances would override `tol`. Our limits stay.
    ours = {key: v for key, v in method.defaults.items() if tol is None or not key.endswith("tol")}
    options = ours | options

    start = program.start(x0)
    bounds = None
    if f.separable is not None:
        bounds = Bounds(f.separable.lower, f.separable.upper)
    result = run(
        x0=start,
        method=name,
        bounds=bounds,
        tol=tol,
        callback=callback,
        options=options,
        constraints=_constraints(program.cap, method),
        **_oracles(f, method),
    )

    hit_limit = result.status in method.limit_codes
    if name == "COBYLA":  # Its codes differ between versions, and its maxiter counts evaluations.
        hit_limit = not result.success and result.nfev >= options.get("maxiter", _COBYLA_MAXITER)
    return Proposal(result.x, result.get("nit"), hit_limit)


def _minimize_strictly(**arguments: Any) -> Any:
    """scipy only warns of a misspelt option, and has no class for that warning alone."""
    with restoring_filters():
        warnings.filterwarnings("error", "Unknown solver options", OptimizeWarning)
        try:
            return minimize(**arguments)
        except OptimizeWarning as unknown:
            listed = f"scipy.optimize.show_options('minimize', {arguments['method']!r})"
            raise TypeError(f"{unknown}. See {listed}.") from unknown


def _oracles(f: Objective, method: _Traits) -> dict[str, Any]:
    """The function and the derivatives that a method uses, as arguments of `minimize`."""

    def value(x: FloatArray) -> float:
        return f.at(f.rows.centred(x)).value

    if method.order == 0:
        return {"fun": value}
    first_order = {"fun": f.user_value_and_gradient, "jac": True}
    if method.order == 1:
        return first_order
    if method.square or f.rows.gram_cost() < _CHEAP_HESSIAN:
        return first_order | {"hess": f.user_hessian}
    return first_order | {"hessp": f.user_hvp}


def _constraints(cap: Cap | None, method: _Traits) -> list[NonlinearConstraint]:
    if cap is None:
        return []
    loss = cap.loss
    rows = loss.rows

    def value(x: FloatArray) -> FloatArray:
        return np.array([loss.at(rows.centred(x)).value])

    def gradient(x: FloatArray) -> FloatArray:
        return loss.user_gradient(x)[None]

    def hessian(x: FloatArray, multipliers: FloatArray) -> FloatArray:
        return multipliers[0] * loss.user_hessian(x)

    derivatives: dict[str, Any] = dict([("jac", gradient), ("hess", hessian)][: method.order])
    return [NonlinearConstraint(value, -math.inf, cap.level, **derivatives)]


def _finest(name: str) -> dict[str, float]:
    """Tolerances at the level of rounding, for the methods that end cleanly there."""
    if name not in ("L-BFGS-B", "BFGS", "CG", "SLSQP"):
        return {}
    return {"tol": 1e-16}


ENTRIES = [
    Entry(
        f"scipy:{name}",
        partial(_run, name),
        takes_l1=False,
        takes_bounds=method.bounds,
        takes_cap=method.cap,
        needs_square=method.square,
        finest=_finest(name),
    )
    for name, method in METHODS.items()
]
