"""Restate a cvxpy model in units where its numbers are near 1.

Solvers stop at absolute tolerances and add a fixed ridge. In other units either can swamp the
model, and the solver then calls a wrong point optimal.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.cvxpy_newton.logistic_sum import LogisticSum, ObjectiveTerms, unflatten
from costfront.coslap.posing.cvxpy_internals import (
    NORM_DEGREES,
    CvxpySolution,
    declared_attributes,
    with_arguments,
)

_HARMLESS = 16  # Units within this factor of 1 are left alone, since solvers scale that much.


class Rescaled:
    """A problem's parts in units where the loss, and each variable's effect on z, are near 1.

    `variables` is the flattened vector v in the user's units, as an expression of the new
    variables. `gain` is the factor for the whole objective.
    """

    def __init__(
        self, terms: ObjectiveTerms, loss: LogisticSum, constraints: list[cp.Constraint]
    ) -> None:
        total_weight = loss.c.sum()
        effects = np.sqrt(loss.c @ loss.J**2 / total_weight)  # root mean square over the terms
        self._stand_ins = _stand_ins(terms.variables(), _unit(effects))
        self._given_constraints = constraints

        self.gain = max(float(_unit(total_weight)), 1.0)
        restated = [_restate(variable, self._stand_ins) for variable in terms.variables()]
        self.variables = cp.hstack([cp.vec(x, order="F") for x in restated])
        self.rest = _restate(terms.remainder(), self._stand_ins)
        self.constraints = [_restate(constraint, self._stand_ins) for constraint in constraints]

    def in_given_units(self, found: CvxpySolution) -> CvxpySolution:
        """The solution of the model just solved, for the user's variables and constraints."""
        primal = found.primal_vars | {key: x.value for key, x in self._stand_ins.items()}
        dual = {}
        for given, restated in zip(self._given_constraints, self.constraints, strict=True):
            multiplier = found.dual_vars.get(restated.id)
            if multiplier is not None:
                dual[given.id] = np.divide(multiplier, self.gain)
        return CvxpySolution(found.status, found.opt_val, primal, dual, {})


def _unit(size: Any) -> FloatArray:
    """The power of two that brings each size near 1, so that scaling rounds nothing."""
    power = -np.round(np.log2(np.where(size > 0, size, 1)))
    return np.where(np.abs(power) > np.log2(_HARMLESS), 2.0**power, 1.0)


def _stand_ins(variables: list[cp.Variable], units: FloatArray) -> dict[int, cp.Expression]:
    """For each variable that needs it and whose attributes allow it, units × a new variable."""
    stand_ins: dict[int, cp.Expression] = {}
    for variable, own_units in zip(variables, unflatten(units, variables), strict=True):
        attributes = declared_attributes(variable)
        survives_scaling = attributes.keys() <= {"nonneg", "nonpos"}
        if survives_scaling and (own_units != 1).any():
            scaled = cp.Variable(variable.shape, **attributes)
            stand_ins[variable.id] = cp.multiply(own_units, scaled)
    return stand_ins


def _restate(node: Any, stand_ins: dict[int, cp.Expression]) -> Any:
    """An expression or a constraint with variables replaced."""
    if isinstance(node, cp.Variable):
        return stand_ins.get(node.id, node)
    if not any(variable.id in stand_ins for variable in node.variables()):
        return node
    args = [_restate(arg, stand_ins) for arg in node.args]
    if isinstance(node, cp.multiply) and node.is_scalar():
        for weight, atom in (args, args[::-1]):
            weighted = _weight_inside(weight, atom)
            if weighted is not None:
                return cp.reshape(weighted, node.shape, order="F")
    return with_arguments(node, args)


def _weight_inside(weight: cp.Expression, atom: cp.Expression) -> cp.Expression | None:
    """weight·f(x) as f(tx), where f is a norm or its square and the weight a positive constant.

    cvxpy gives a norm's argument a variable of its own, which the weight must scale too.
    """
    for kind, degree in NORM_DEGREES.items():
        if isinstance(atom, kind) and weight.is_constant() and weight.value > 0:
            t = float(np.sum(weight.value)) ** (1 / degree)
            return with_arguments(atom, [t * atom.args[0], *atom.args[1:]])
    return None
