"""Check a cone solver's "optimal" by looking for a feasible point that is lower."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.special import expit

from costfront.common.types import FloatArray
from costfront.coslap.cvxpy_newton.logistic_sum import (
    LogisticSum,
    ObjectiveTerms,
    equilibrate,
    flat,
    unflatten,
)
from costfront.coslap.posing.cvxpy_internals import declared_attributes, set_value_unchecked

_TOLERANCE = 1e-5  # of the loss: first-order solvers stop near this by default
_REST_TOLERANCE = 1e-7  # of the other terms
_FLOOR = 1e-8  # of the terms' total weight, for a loss near 0
_DAMPING = 1e-9  # added to a Hessian whose diagonal is 1
_LENGTHS = [4.0**-power for power in range(6)]
_STRUCTURES = ("diag", "symmetric", "PSD", "NSD", "sparsity")


def is_beaten(terms: ObjectiveTerms, loss: LogisticSum, constraints: list[cp.Constraint]) -> bool:
    """Whether a point near the variables' values is feasible, and clearly lower.

    True proves that the values are not optimal. False proves nothing, since a constraint or a kink
    may block every direction tried.
    """
    variables = terms.variables()
    if any(map(_has_structure, variables)):
        return False
    rest = terms.remainder()
    limits = [*constraints, *rest.domain]
    for variable in variables:
        limits += variable.domain

    held = [variable.value for variable in variables]
    v = np.concatenate([flat(value) for value in held])
    z = loss.J @ v + loss.offset
    loss_value = loss.value(z)
    gradient = loss.gradient(expit(z))
    try:
        with np.errstate(all="ignore"):  # a step may leave the domain of the rest
            rest_value = flat(rest.value).item()
            margin = (
                _TOLERANCE * loss_value + _REST_TOLERANCE * abs(rest_value) + _FLOOR * loss.c.sum()
            )
            for step in _steps(loss, z, v, gradient + _subgradient(rest, variables)):
                _set_values(variables, unflatten(v + step, variables))
                rise = flat(rest.value).item() - rest_value
                # The loss lies above its tangent, which spares most passes over the rows.
                if (
                    gradient @ step + rise < -margin
                    and loss.value(z + loss.J @ step) + rise < loss_value - margin
                    and all(np.max(limit.violation()) <= 0 for limit in limits)
                ):
                    return True
        return False
    finally:
        _set_values(variables, held)


def _has_structure(variable: cp.Variable) -> bool:
    """Whether it must be symmetric, say. Its domain omits that, so a step could break it unseen."""
    return not declared_attributes(variable).keys().isdisjoint(_STRUCTURES)


def _set_values(variables: list[cp.Variable], values: Sequence[Any]) -> None:
    for variable, value in zip(variables, values, strict=True):
        set_value_unchecked(variable, value)


def _steps(
    loss: LogisticSum, z: FloatArray, v: FloatArray, gradient: FloatArray
) -> list[FloatArray]:
    """Steps to try, at many lengths: Newton's, and ±v, which keep v's zeros and signs."""
    balanced, scale = equilibrate(loss.hessian(expit(z) * expit(-z)))
    damped = balanced + _DAMPING * np.eye(len(v))
    newton = -np.linalg.solve(damped, gradient / scale) / scale
    directions = [direction for direction in (newton, v, -v) if np.isfinite(direction).all()]
    return [length * direction for direction in directions for length in _LENGTHS]


def _subgradient(rest: cp.Expression, variables: list[cp.Variable]) -> FloatArray:
    """A subgradient of `rest`, with 0 where cvxpy has none. It only has to suggest a direction."""
    known = {}
    with suppress(NotImplementedError, TypeError, ValueError):
        known = {variable.id: block for variable, block in rest.grad.items() if block is not None}
    blocks = [known.get(variable.id, np.zeros(variable.size)) for variable in variables]
    return np.concatenate([flat(block) for block in blocks])
