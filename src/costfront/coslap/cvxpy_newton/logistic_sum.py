"""An objective's logistic terms, split from the rest: their value, derivatives and duality gap."""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.special import entr

from costfront.common.types import FloatArray
from costfront.coslap.objective.loss import softplus
from costfront.coslap.posing.cvxpy_internals import arguments_of, is_affine_atom, with_arguments

_FAINT = 1e-10  # Solvers treat a smaller eigenvalue as 0, in a matrix whose diagonal is 1.
_ROUNDING = 1e-25  # Σ cᵢ(Δzᵢ)² along a direction that moves z by rounding alone


@dataclass(frozen=True)
class LogisticSum:
    """Σ cᵢ log(1 + exp(zᵢ)), where z = Jv + offset for the flattened variables v."""

    c: FloatArray
    J: Any  # dense or sparse
    offset: FloatArray

    def value(self, z: FloatArray) -> float:
        return float(self.c @ softplus(z))

    def gradient(self, slope: FloatArray) -> FloatArray:
        """The gradient in v, given each term's first derivative in z."""
        return self.J.T @ (self.c * slope)

    def hessian(self, curvature: FloatArray) -> FloatArray:
        """The Hessian in v, given each term's second derivative in z."""
        hessian = self.J.T @ (sparse.diags_array(self.c * curvature) @ self.J)
        return hessian if isinstance(hessian, np.ndarray) else hessian.toarray()

    def is_nearly_singular(self) -> bool:
        """Whether some direction moves z, but by so little that the Hessian rounds it away.

        One that does not move z at all, as with one-hot columns and an intercept, is harmless.
        """
        gram = self.hessian(np.ones(len(self.c)))
        if not np.isfinite(gram).all():
            return True
        balanced, scale = equilibrate(gram)
        values, vectors = np.linalg.eigh(balanced)
        faint_directions = vectors[:, values < _FAINT] / scale[:, None]
        movement = self.c @ (self.J @ faint_directions) ** 2
        return bool((movement > _ROUNDING).any())

    def gap(self, z: FloatArray, slope: FloatArray) -> float:
        """How far a model's minimiser, with arguments z, can be above the true optimum.

        That point also minimises Σ cᵢαᵢzᵢ + rest, where α is the model's slope there. Since
        log(1 + eᶻ) ≥ αz + entropy(α) for α in [0, 1], what that bound misses at z is the gap.
        """
        if not (slope.min() >= 0 and slope.max() <= 1):
            return np.inf
        missed = softplus(z) - slope * z - entr(slope) - entr(1 - slope)
        return float(self.c @ missed)


def equilibrate(hessian: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Hᵢⱼ / sᵢsⱼ, whose diagonal is 1 wherever H's is not 0, and the scales s."""
    diagonal = hessian.diagonal()
    scale = np.sqrt(np.where(diagonal > 0, diagonal, 1))
    return hessian / scale / scale[:, None], scale


_DENSE = 4  # A Jacobian with more than one entry in 4 filled is multiplied sooner as a dense one.


@dataclass(frozen=True)
class ObjectiveTerms:
    """objective = Σ weightsᵢ log(1 + exp(argumentsᵢ)) + rest, with affine arguments."""

    weights: list[FloatArray]
    arguments: list[cp.Expression]
    rest: list[cp.Expression]

    def variables(self) -> list[cp.Variable]:
        """The variables under the logistic terms."""
        by_id = {x.id: x for argument in self.arguments for x in argument.variables()}
        return list(by_id.values())

    def remainder(self) -> cp.Expression:
        """The sum of the other terms."""
        return cp.sum(cp.hstack([0.0, *self.rest]))

    def logistic_sum(self) -> LogisticSum:
        """The logistic terms, as a function of the flattened variables."""
        blanks = {variable.id: _blank(variable.shape) for variable in self.variables()}
        jacobians = []
        offsets = []
        for argument in self.arguments:
            at_zero = _substitute(argument, blanks)
            derivatives = _derivatives(at_zero, list(blanks.values()))
            jacobians.append(sparse.vstack(derivatives).T)
            offsets.append(flat(at_zero.value))
        J = sparse.vstack(jacobians, format="csr")
        jacobian = J.toarray() if _DENSE * J.nnz > np.prod(J.shape) else J
        return LogisticSum(np.concatenate(self.weights), jacobian, np.concatenate(offsets))


def split_objective(objective: cp.Expression) -> ObjectiveTerms:
    """Find the logistic atoms that a convex objective adds up, through any linear atoms."""
    terms = ObjectiveTerms(weights=[], arguments=[], rest=[])
    pending = [(objective, np.ones(1))]  # each stands for weight @ flattened expression
    while pending:
        expression, weight = pending.pop()
        if _is_logistic_term(expression, weight):
            terms.weights.append(weight)
            terms.arguments.extend(arguments_of(expression))
            continue
        opened = _open_affine_atom(expression, weight)
        if opened is None:
            terms.rest.append(weight @ cp.vec(expression, order="F"))
        else:
            constant, weighted_args = opened
            terms.rest.append(constant)
            pending += weighted_args
    return terms


def _is_logistic_term(expression: cp.Expression, weight: FloatArray) -> bool:
    return (
        isinstance(expression, cp.logistic)
        and _is_linear_map(expression.args[0])
        and bool(expression.variables())
        and bool((weight >= 0).all())
    )


def _open_affine_atom(
    expression: cp.Expression, weight: FloatArray
) -> tuple[cp.Constant, list[tuple[cp.Expression, FloatArray]]] | None:
    """weight @ expression, as a constant plus the atom's arguments, each with its own weight.

    None unless the atom is affine in those arguments and has a logistic atom somewhere below it.
    """
    if not is_affine_atom(expression) or cp.logistic not in expression.atoms():
        return None
    args = arguments_of(expression)
    blanks = {place: _blank(arg.shape) for place, arg in enumerate(args) if arg.variables()}
    at_zero = with_arguments(expression, [blanks.get(place, arg) for place, arg in enumerate(args)])
    if not blanks or not at_zero.is_affine():
        return None
    constant = cp.Constant(weight @ flat(at_zero.value))
    derivatives = _derivatives(at_zero, list(blanks.values()))
    weighted_args = [
        (args[place], derivative @ weight)
        for place, derivative in zip(blanks, derivatives, strict=True)
    ]
    return constant, weighted_args


def _is_linear_map(expression: cp.Expression) -> bool:
    """Whether it is affine atom by atom. w**1 is affine too, but has no gradient at 0 in cvxpy."""
    if isinstance(expression, cp.Variable) or not expression.variables():
        return True
    return (
        is_affine_atom(expression)
        and expression.is_affine()
        and all(map(_is_linear_map, arguments_of(expression)))
    )


def _blank(shape: tuple[int, ...]) -> cp.Variable:
    """A stand-in at 0, so that the user's variables keep their values and attributes."""
    return cp.Variable(shape, value=np.zeros(shape))


def _substitute(expression: cp.Expression, blanks: dict[int, cp.Variable]) -> cp.Expression:
    if isinstance(expression, cp.Variable):
        return blanks[expression.id]
    if not expression.variables():
        return expression
    return with_arguments(
        expression, [_substitute(arg, blanks) for arg in arguments_of(expression)]
    )


def _derivatives(expression: cp.Expression, variables: list[cp.Variable]) -> list[Any]:
    """The transposed Jacobian for each variable."""
    known: dict[int, Any] = {variable.id: block for variable, block in expression.grad.items()}
    derivatives = []
    for variable in variables:
        block = known.get(variable.id, sparse.csc_array((variable.size, expression.size)))
        if not sparse.issparse(block):
            block = np.atleast_2d(block)  # cvxpy gives a 1×1 one as a number
        derivatives.append(sparse.csc_array(block))
    return derivatives


def flat(value: Any) -> FloatArray:
    """A value in the order of `cp.vec`. A diagonal variable's is a sparse matrix."""
    return np.ravel(value.toarray() if hasattr(value, "toarray") else value, order="F")


def unflatten(v: FloatArray, variables: list[cp.Variable]) -> list[FloatArray]:
    """Each variable's part of a vector that lists them all, in its own shape."""
    ends = np.cumsum([variable.size for variable in variables])
    parts = np.split(v, ends[:-1])
    return [part.reshape(x.shape, order="F") for x, part in zip(variables, parts, strict=True)]
