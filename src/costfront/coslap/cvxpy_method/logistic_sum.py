"""An objective's logistic terms in numbers: their value, derivatives and duality gap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr

from costfront.common.types import FloatArray
from costfront.coslap.objective.loss import softplus

_FAINT = 1e-10  # an eigenvalue that a solver loses, in a matrix whose diagonal is 1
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
        """In v, given each term's first derivative in z."""
        return self.J.T @ (self.c * slope)

    def hessian(self, curvature: FloatArray) -> FloatArray:
        """In v, given each term's second derivative in z."""
        hessian = self.J.T @ (sparse.diags_array(self.c * curvature) @ self.J)
        return hessian.toarray() if sparse.issparse(hessian) else hessian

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
