"""The best models that a search of a trade-off problem found."""

from dataclasses import dataclass, field
from typing import Any

from costfront.common.stored import Stored
from costfront.common.types import FloatArray

OBJECTIVES = ("loss on positives, with penalties", "loss on negatives, with penalties")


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

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"history": []}
