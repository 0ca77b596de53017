"""Restate a cvxpy model in units where its numbers are near 1.

Solvers stop at absolute tolerances and add a fixed ridge. In other units either can swamp the
model, and the solver then calls a wrong point optimal.
"""

from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.pnorm import Pnorm

from costfront._typing import FloatArray

_HARMLESS = 16  # a factor that solvers equilibrate by themselves
_DEGREES = {cp.quad_over_lin: 2, cp.norm1: 1, cp.norm_inf: 1, Pnorm: 1}  # f(tx) = tᵈf(x)


def unit(size: Any) -> FloatArray:
    """The power of two that brings each size near 1, so that scaling rounds nothing."""
    power = -np.round(np.log2(np.where(size > 0, size, 1)))
    return np.where(np.abs(power) > np.log2(_HARMLESS), 2.0**power, 1.0)


def stand_ins(variables: list[cp.Variable], units: FloatArray) -> dict[int, cp.Expression]:
    """For each variable that needs it and whose attributes allow it, units × a new variable."""
    found, ends = {}, np.cumsum([variable.size for variable in variables])
    for variable, own in zip(variables, np.split(units, ends[:-1]), strict=True):
        attributes = {k: v for k, v in variable.attributes.items() if not (v is None or v is False)}
        if (own != 1).any() and attributes.keys() <= {"nonneg", "nonpos"}:
            scaled = cp.Variable(variable.shape, **attributes)
            found[variable.id] = cp.multiply(own.reshape(variable.shape, order="F"), scaled)
    return found


def restate(node: Any, replacements: dict[int, cp.Expression]) -> Any:
    """An expression or a constraint with variables replaced."""
    if isinstance(node, cp.Variable):
        return replacements.get(node.id, node)
    if not any(variable.id in replacements for variable in node.variables()):
        return node
    args = [restate(arg, replacements) for arg in node.args]
    if isinstance(node, cp.multiply):
        # cvxpy gives a norm's argument a variable of its own, which the weight must scale too.
        for weight, atom in (args, args[::-1]):
            degree = next((d for kind, d in _DEGREES.items() if isinstance(atom, kind)), None)
            if degree and weight.is_constant() and node.is_scalar() and weight.value > 0:
                inner = float(np.sum(weight.value)) ** (1 / degree) * atom.args[0]
                return cp.reshape(atom.copy([inner, *atom.args[1:]]), node.shape, order="F")
    return node.copy(args)
