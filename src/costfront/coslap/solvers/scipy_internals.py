"""Every use of scipy's private names.

scipy has no public list of a method's options. `show_options` is prose, and leaves some out, such
as SLSQP's `iprint`. So they are read from the signature of the routine behind each method.
"""

import inspect
import sys

_TRUST_REGION = ("_trustregion", "_minimize_trust_region")
# Each routine's module in scipy.optimize, and its name there.
_ROUTINES = {
    "L-BFGS-B": ("_minimize", "_minimize_lbfgsb"),
    "BFGS": ("_minimize", "_minimize_bfgs"),
    "CG": ("_minimize", "_minimize_cg"),
    "TNC": ("_minimize", "_minimize_tnc"),
    "SLSQP": ("_minimize", "_minimize_slsqp"),
    "Newton-CG": ("_minimize", "_minimize_newtoncg"),
    "dogleg": _TRUST_REGION,
    "trust-ncg": _TRUST_REGION,
    "trust-krylov": _TRUST_REGION,
    "trust-exact": _TRUST_REGION,
    "trust-constr": ("_minimize", "_minimize_trustregion_constr"),
    "Nelder-Mead": ("_minimize", "_minimize_neldermead"),
    "Powell": ("_minimize", "_minimize_powell"),
    "COBYLA": ("_minimize", "_minimize_cobyla"),
    "COBYQA": ("_minimize", "_minimize_cobyqa"),
}


def option_names(method: str) -> set[str] | None:
    """The options that a method of `minimize` takes, or None if scipy has moved its routine."""
    module, name = _ROUTINES[method]
    routine = getattr(sys.modules.get(f"scipy.optimize.{module}"), name, None)
    if routine is None:
        return None
    return set(inspect.signature(routine).parameters)
