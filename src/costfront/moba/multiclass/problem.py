"""The multi-class MOBA problem."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costfront.common.checks import listing, read_only
from costfront.common.conditions import BackwardsScoresWarning, warn
from costfront.common.tables import as_pandas, check_aligned, check_dense
from costfront.common.types import FloatArray, IntArray, LabelArray
from costfront.decisions.labels import sorted_labels
from costfront.decisions.multiclass import check_class_scores
from costfront.moba.core.problem import AbstentionProblem
from costfront.moba.limits.caps import Caps, class_cap
from costfront.moba.multiclass.front import MulticlassFront
from costfront.moba.multiclass.space import ClassSpace


class MulticlassMOBAProblem(AbstentionProblem[MulticlassFront]):
    """MOBA for any number of classes, with a threshold for each predicted class.

    A row's predicted class k has the highest score, the first of equals. The row is rejected where
    that score is ≤ t_k (Fumera, Roli and Giacinto, 2000). Each true class has an objective, its
    error rate among its classified rows (1 if there are none), and a cap on its rejections.

    Parameters
    ----------
    scores : array-like of shape (n, n_classes)
        A column for each class in sorted order, as from `predict_proba`. Columns that are named
        after the classes are matched by name. Use rows that the model was not fitted on.
    y : array-like of shape (n,)
        The true labels, with examples of every class.
    max_reject_class : float or dict, optional
        The share of each true class that may be rejected: one for all, or `{label: cap}`. By
        default it is 0.2, or with `max_reject` there is no such cap.
    max_reject : float, optional
        The share of all examples that may be rejected.

    Attributes
    ----------
    classes : ndarray
        The sorted labels: the order of the columns, the variables and the objectives.
    scores, y : ndarray
        Read-only copies.
    max_reject_class : dict
        Each class's cap.
    allowed_rejections : tuple of int
        How many of each class a rule may reject, and with `max_reject` how many in all.

    Examples
    --------
    >>> import costfront as cf
    >>> scores = [[0.8, 0.1, 0.1], [0.4, 0.3, 0.3], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
    >>> y = ["cat", "dog", "dog", "fox"]
    >>> problem = cf.MulticlassMOBAProblem(scores, y, max_reject_class=0.5)
    >>> problem.exact_front().best().decide(scores).tolist()  # the doubtful dog is rejected
    [0, -1, 1, 2]
    """

    space: ClassSpace

    def __init__(
        self,
        scores: ArrayLike,
        y: ArrayLike,
        *,
        max_reject_class: float | Mapping[Any, float] | None = None,
        max_reject: float | None = None,
    ) -> None:
        check_aligned(scores=scores, y=y)
        scores = as_pandas(scores)
        check_dense(scores, "scores")
        true, classes = sorted_labels(y, len(np.atleast_1d(scores)))
        if len(classes) < 2:
            raise ValueError(f"y holds only one class, {listing(classes)}. It needs two or more.")
        values = read_only(check_class_scores(scores, classes))
        caps = Caps.build(
            _class_caps(max_reject_class, max_reject, classes), np.bincount(true), max_reject
        )
        _warn_if_shuffled(values, true, classes)
        super().__init__(ClassSpace(values, true, classes, caps))

    @property
    def classes(self) -> NDArray[Any]:
        """The sorted labels."""
        return self.space.classes

    @property
    def scores(self) -> FloatArray:
        """The scores, with a column for each class."""
        return self.space.scores

    @property
    def y(self) -> NDArray[Any]:
        """The label of each row of `scores`."""
        return self.space.classes[self.space.true]

    @property
    def max_reject_class(self) -> dict[Any, float]:
        """The share of each class that may be rejected, by label."""
        return dict(zip(self.classes.tolist(), self.space.caps.class_shares, strict=True))

    @property
    def objective_names(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(f"error rate of class {label}" for label in self.classes)

    def __repr__(self) -> str:
        caps = self.max_reject_class
        shown = f"{max(caps.values()):g}" if len(set(caps.values())) == 1 else caps
        total = "" if self.max_reject is None else f", max_reject={self.max_reject:g}"
        return (
            f"MulticlassMOBAProblem({len(self.scores)} rows, {len(caps)} classes, "
            f"max_reject_class={shown}{total})"
        )

    def make_front(self, cuts: IntArray) -> MulticlassFront:
        return MulticlassFront(
            thresholds=self.space.lines.thresholds(cuts),
            confusion=self.space.confusion(cuts),
            classes=self.classes,
            max_reject_class=self.max_reject_class,
            max_reject=self.max_reject,
        )

    def arguments(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("scores", "y", "max_reject_class", "max_reject")
        }


def _class_caps(caps: Any, max_reject: float | None, classes: LabelArray) -> list[float]:
    if not hasattr(caps, "items"):
        return [class_cap("max_reject_class", caps, max_reject)] * len(classes)
    given = dict(caps.items())
    labels = classes.tolist()
    needed = labels if max_reject is None else []
    if not set(needed) <= set(given) <= set(labels):
        raise ValueError(
            f"max_reject_class has caps for {listing(given)}, but the classes are "
            f"{listing(labels)}. Give a cap for each class, or one number for all."
        )
    return [
        class_cap(f"max_reject_class[{label!r}]", given.get(label), max_reject) for label in labels
    ]


def _warn_if_shuffled(scores: FloatArray, true: IntArray, classes: LabelArray) -> None:
    sizes = np.bincount(true)
    chance = 1 / len(classes)
    recall = (np.bincount(true, scores.argmax(axis=1) == true) / sizes).mean()
    # The standard deviation of that mean recall, for scores that say nothing.
    noise = np.sqrt((chance * (1 - chance) / sizes).sum()) * chance
    if recall < chance - 3 * noise:
        warn(
            f"The scores rank the classes worse than chance (balanced accuracy {recall:.2f}). "
            f"Their columns must be in the order {listing(classes)}, and higher means likelier.",
            BackwardsScoresWarning,
        )
