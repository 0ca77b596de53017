"""The trade-off's objectives and constraints, and the best models that a search of it found."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from costfront.common.stored import Stored
from costfront.common.types import FloatArray
from costfront.multiobjective.forms import Values

COIN = math.log(2)  # the loss of a model that always says one half
OBJECTIVES = ("loss on positives, with penalties", "loss on negatives, with penalties")


def tradeoff_values(
    X: FloatArray,
    asked: Collection[str],
    score: Callable[[FloatArray, bool], tuple[FloatArray, Any]],
) -> Values:
    """What pymoo asks for, where `score(X, with_gradients)` gives F and its gradients."""
    if "ddF" in asked or type(X).__module__.startswith(("autograd", "jax")):
        raise ValueError(
            "A trade-off problem has its own gradients, and no others. Ask for them with "
            'evaluate(X, return_values_of=["dF"]).'
        )
    is_complex = np.iscomplexobj(X)
    gradients = [name for name in ("dF", "dG") if name in asked]
    F, dF = score(X.real if is_complex else X, is_complex or bool(gradients))
    if is_complex:  # pymoo's complex-step wrapper reads a slope from the imaginary part.
        F = F + 1j * np.einsum("pkj,pj->pk", dF, X.imag)
    return {"F": F, "G": F - COIN} | dict.fromkeys(gradients, dF)


@dataclass(frozen=True, eq=False)
class TradeoffFront(Stored):
    """Feasible models of which none dominates another, from the best on positives to the worst.

    Attributes
    ----------
    X : ndarray of shape (n_models, n_variables)
        Each model's β, and then its intercept where there is one.
    F : ndarray of shape (n_models, 2)
        Its L₊ + P and L₋ + P.
    history : list
        pymoo's, where `solve` was asked to save it. A pickle leaves it out.

    Examples
    --------
    >>> import costfront as cf
    >>> front = cf.get_problem("tradeoff/breast-cancer").solve("newton")
    >>> front.X.shape == (len(front), 31), front.F.shape == (len(front), 2)
    (True, True)
    """

    X: FloatArray
    F: FloatArray
    history: list[Any] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.F)

    def __repr__(self) -> str:
        return f"TradeoffFront({len(self):,} models of {self.X.shape[1]:,} variables)"

    def pickled_state(self) -> dict[str, Any]:
        return super().pickled_state() | {"history": []}
