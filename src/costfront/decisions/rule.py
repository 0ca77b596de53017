"""The two-threshold rule."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costfront.common.stored import Stored
from costfront.common.types import BoolArray, FloatArray, Label
from costfront.decisions.confusion import Confusion
from costfront.decisions.labels import Labels, at_least_one_row, check_scores, labeled_scores


class BaseRule(Stored):
    """A frozen dataclass that checks itself in `__post_init__`, and may hold arrays."""

    def __post_init__(self) -> None:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        """What equal rules share. The spelling of the labels is no part of it."""
        held = (value for name, value in vars(self).items() if name != "labels")
        return tuple(tuple(np.ravel(value).tolist()) for value in held)

    def pickled_state(self) -> dict[str, Any]:
        state = dict(vars(self))
        if state.get("labels") is not None:
            state["labels"] = tuple(state["labels"])  # so that the pickle does not name Labels
        return state

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self.__post_init__()


@dataclass(frozen=True)
class Rule(BaseRule):
    """Positive where score > t2, negative where score ≤ t1, otherwise reject.

    To reject an example is to leave it undecided, for a person to look at. This is eq. 1 of the
    MOBA paper.

    Parameters
    ----------
    t1, t2 : float
        The thresholds, t1 ≤ t2. A threshold of -inf lies below every score, -inf included.
    labels : tuple, optional
        The negative and the positive label. A rule that a problem finds has them.

    Examples
    --------
    >>> import costfront as cf
    >>> rule = cf.Rule(0.3, 0.7)
    >>> rule.evaluate([0.1, 0.5, 0.8, 0.9], [0, 1, 0, 1])
    Confusion(tp=1, fn=0, rp=1, fp=1, tn=1, rn=0)
    """

    t1: float
    t2: float
    labels: Labels | None = field(default=None, repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        if not self.t1 <= self.t2:
            raise ValueError(f"A rule needs t1 <= t2, got t1={self.t1!r} and t2={self.t2!r}.")
        object.__setattr__(self, "t1", float(self.t1))
        object.__setattr__(self, "t2", float(self.t2))
        if self.labels is not None:
            object.__setattr__(self, "labels", Labels(*self.labels))

    def decide(self, scores: ArrayLike) -> NDArray[np.int8]:
        """Classify each score, or abstain.

        Parameters
        ----------
        scores : array-like of shape (n,)
            Higher means more likely positive.

        Returns
        -------
        ndarray of shape (n,)
            +1 for positive, -1 for negative and 0 for reject, whatever the labels are.

        Examples
        --------
        >>> import costfront as cf
        >>> cf.Rule(0.3, 0.7).decide([0.1, 0.5, 0.9]).tolist()
        [-1, 0, 1]
        """
        values = check_scores(at_least_one_row(scores))
        return decisions_between(values, self.t1, self.t2)

    def evaluate(self, scores: ArrayLike, y: ArrayLike, *, pos_label: Label = None) -> Confusion:
        """Count the outcomes on labeled scores.

        Parameters
        ----------
        scores, y : array-like of shape (n,)
            The scores, and their true labels.
        pos_label : optional
            The positive class; by default the rule's own, or else as in `MOBAProblem`.

        Returns
        -------
        Confusion
        """
        values, positive, _ = labeled_scores(at_least_one_row(scores), y, pos_label, self.labels)
        return count_decisions(self.decide(values), positive)


def decisions_between(
    scores: FloatArray, t1: FloatArray | float, t2: FloatArray | float
) -> NDArray[np.int8]:
    """+1 above t2, -1 at or below t1, and 0 between."""
    above = (scores > t2).astype(np.int8)
    below = (scores <= t1).astype(np.int8)
    return above - below


def count_decisions(decisions: NDArray[np.int8], positive: BoolArray) -> Confusion:
    """What the decisions did with each class."""
    # Adding 1 puts the decisions in the bins 0 (negative), 1 (reject) and 2 (positive).
    fn, rp, tp = np.bincount(decisions[positive] + 1, minlength=3).tolist()
    tn, rn, fp = np.bincount(decisions[~positive] + 1, minlength=3).tolist()
    return Confusion(tp=tp, fn=fn, rp=rp, fp=fp, tn=tn, rn=rn)
