"""Check a cone solver's "optimal" by looking for a feasible point that is lower."""

from contextlib import suppress

import cvxpy as cp
import numpy as np
from scipy.special import expit

from costfront._typing import FloatArray
from costfront.coslap.extension.logistic_terms import Loss, Split, flat

_TOLERANCE = 1e-5  # of the loss: first-order solvers stop near this by default
_STRUCTURES = ("diag", "symmetric", "PSD", "NSD", "sparsity")


def is_beaten(terms: Split, loss: Loss, constraints: list[cp.Constraint]) -> bool:
    """Whether a point near the variables' values is feasible, and clearly lower.

    True is a proof. False is none where a constraint or a kink blocks every direction tried.
    """
    variables, rest = terms.variables(), terms.remainder()
    # A variable's domain does not state these structures, so a step could leave them unnoticed.
    if any(x.attributes.get(name, False) is not False for x in variables for name in _STRUCTURES):
        return False
    held = [variable.value for variable in variables]
    v = np.concatenate([flat(value) for value in held])
    ends = np.cumsum([variable.size for variable in variables])[:-1]
    limits = [*constraints, *rest.domain, *(c for variable in variables for c in variable.domain)]
    z = loss.J @ v + loss.offset
    start, gradient = loss.value(z), loss.J.T @ (loss.c * expit(z))
    try:
        with np.errstate(all="ignore"):
            rest_value = rest.value
            margin = _TOLERANCE * start + 1e-7 * abs(rest_value) + 1e-8 * loss.c.sum()
            for step in _steps(loss, z, v, gradient, _gradient(rest, variables)):
                for variable, part in zip(variables, np.split(v + step, ends), strict=True):
                    variable.save_value(part.reshape(variable.shape, order="F"))
                rise = rest.value - rest_value
                # The loss lies above its tangent, which spares most passes over the rows.
                if (
                    gradient @ step + rise < -margin
                    and loss.value(z + loss.J @ step) + rise < start - margin
                    and all(np.max(limit.violation()) <= 0 for limit in limits)
                ):
                    return True
        return False
    finally:
        for variable, value in zip(variables, held, strict=True):
            variable.save_value(value)


def _steps(
    loss: Loss, z: FloatArray, v: FloatArray, gradient: FloatArray, others: FloatArray
) -> list[FloatArray]:
    """Newton's step, and a stretch and a shrink, which keep zeros and signs, at many lengths."""
    hessian = loss.hessian(expit(z) * expit(-z))
    scale = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1))
    damped = hessian / scale / scale[:, None] + 1e-9 * np.eye(len(v))
    newton = -np.linalg.solve(damped, (gradient + others) / scale) / scale
    return [way / 4**k for way in (newton, v, -v) if np.isfinite(way).all() for k in range(6)]


def _gradient(rest: cp.Expression, variables: list[cp.Variable]) -> FloatArray:
    """A subgradient, with 0 where cvxpy has none: it only suggests a direction."""
    known = {}
    with suppress(NotImplementedError, TypeError, ValueError):
        known = {variable.id: block for variable, block in rest.grad.items() if block is not None}
    blocks = (known.get(variable.id, np.zeros(variable.size)) for variable in variables)
    return np.concatenate([flat(block) for block in blocks])
