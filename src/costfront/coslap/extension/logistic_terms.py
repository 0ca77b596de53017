"""Split a cvxpy objective into its logistic terms and the rest."""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from scipy import sparse
from scipy.special import entr

from costfront._typing import FloatArray
from costfront.coslap.objective.loss import softplus


@dataclass(frozen=True)
class Loss:
    """Σ cᵢ log(1 + exp(zᵢ)), where z = Jv + offset."""

    c: FloatArray
    J: Any
    offset: FloatArray

    def value(self, z: FloatArray) -> float:
        return float(self.c @ softplus(z))

    def hessian(self, curvature: FloatArray) -> FloatArray:
        hessian = self.J.T @ (sparse.diags_array(self.c * curvature) @ self.J)
        return hessian.toarray() if sparse.issparse(hessian) else hessian

    def is_nearly_singular(self) -> bool:
        """Whether some direction moves z, but by so little that the Hessian rounds it away.

        One that does not move z at all, as with one-hot columns and an intercept, is harmless.
        """
        gram = self.hessian(np.ones(len(self.c)))
        if not np.isfinite(gram).all():
            return True
        scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        values, vectors = np.linalg.eigh(gram / scale / scale[:, None])
        faint = vectors[:, values < 1e-10] / scale[:, None]
        return bool((self.c @ (self.J @ faint) ** 2 > 1e-25).any())

    def gap(self, z: FloatArray, slope: FloatArray) -> float:
        """How far a model's minimiser, with arguments z, can be above the true optimum.

        That point also minimises Σ cᵢαᵢzᵢ + rest, where α is the model's slope there. Since
        log(1 + eᶻ) ≥ αz + entropy(α) for α in [0, 1], what that bound misses at z is the gap.
        """
        if not (slope.min() >= 0 and slope.max() <= 1):
            return np.inf
        return float(self.c @ (softplus(z) - slope * z - entr(slope) - entr(1 - slope)))


@dataclass(frozen=True)
class Split:
    """objective = Σ weightsᵢ log(1 + exp(argumentsᵢ)) + rest, with affine arguments."""

    weights: list[FloatArray]
    arguments: list[cp.Expression]
    rest: list[cp.Expression]

    def variables(self) -> list[cp.Variable]:
        """The variables under the logistic terms."""
        return list({v.id: v for term in self.arguments for v in term.variables()}.values())

    def remainder(self) -> cp.Expression:
        """The sum of the other terms."""
        return cp.sum(cp.hstack([0.0, *self.rest]))

    def loss(self) -> Loss:
        """The logistic terms, as a function of the flattened variables."""
        blanks = {variable.id: _blank(variable.shape) for variable in self.variables()}
        rows, offsets = [], []
        for argument in self.arguments:
            copy = _substitute(argument, blanks)
            rows.append(sparse.vstack(_derivatives(copy, list(blanks.values()))).T)
            offsets.append(flat(copy.value))
        J = sparse.vstack(rows, format="csr")
        J = J.toarray() if 4 * J.nnz > np.prod(J.shape) else J
        return Loss(np.concatenate(self.weights), J, np.concatenate(offsets))


def split(objective: cp.Expression) -> Split:
    """Find the logistic atoms that a convex objective adds up, through any linear atoms."""
    found = Split([], [], [])
    stack = [(objective, np.ones(1))]  # each stands for weight @ flattened expression
    while stack:
        expression, weight = stack.pop()
        if isinstance(expression, cp.logistic) and _is_linear_map(expression.args[0]):
            if expression.variables() and (weight >= 0).all():
                found.weights.append(weight)
                found.arguments.append(expression.args[0])
                continue
        elif isinstance(expression, AffAtom) and cp.logistic in expression.atoms():
            blanks = {
                k: _blank(arg.shape) for k, arg in enumerate(expression.args) if arg.variables()
            }
            atom = expression.copy([blanks.get(k, arg) for k, arg in enumerate(expression.args)])
            if blanks and atom.is_affine():
                found.rest.append(cp.Constant(weight @ flat(atom.value)))
                for k, derivative in zip(
                    blanks, _derivatives(atom, [*blanks.values()]), strict=True
                ):
                    stack.append((expression.args[k], derivative @ weight))
                continue
        found.rest.append(weight @ cp.vec(expression, order="F"))
    return found


def _is_linear_map(expression: cp.Expression) -> bool:
    """Whether it is affine atom by atom. w**1 is affine too, but has no gradient at 0 in cvxpy."""
    if isinstance(expression, cp.Variable) or not expression.variables():
        return True
    return (
        isinstance(expression, AffAtom)
        and expression.is_affine()
        and all(map(_is_linear_map, expression.args))
    )


def _blank(shape: tuple[int, ...]) -> cp.Variable:
    """A stand-in at 0, so that the user's variables keep their values and attributes."""
    return cp.Variable(shape, value=np.zeros(shape))


def _substitute(expression: cp.Expression, blanks: dict[int, cp.Variable]) -> cp.Expression:
    if isinstance(expression, cp.Variable):
        return blanks[expression.id]
    if not expression.variables():
        return expression
    return expression.copy([_substitute(arg, blanks) for arg in expression.args])


def _derivatives(expression: cp.Expression, variables: list[cp.Variable]) -> list[Any]:
    """The transposed Jacobian for each variable. cvxpy gives a 1×1 one as a number."""
    known = {variable.id: block for variable, block in expression.grad.items()}
    blocks = (known.get(v.id, sparse.csc_array((v.size, expression.size))) for v in variables)
    return [sparse.csc_array(b if sparse.issparse(b) else np.atleast_2d(b)) for b in blocks]


def flat(value: Any) -> FloatArray:
    """A value in the order of `cp.vec`. A diagonal variable's is a sparse matrix."""
    return np.ravel(value.toarray() if sparse.issparse(value) else value, order="F")
