"""Which of two classes is the positive one, where the user has not said."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from costfront.common.types import Label

# (negative, positive) labels whose meaning tells which is positive. False and True equal 0 and 1.
_TELLING_PAIRS = [(0, 1), (-1, 1), ("no", "yes"), ("false", "true"), ("negative", "positive")]
RARE_SHARE = 0.45  # Nearer to a half, the rarer class could change from sample to sample.


def default_positive(classes: Sequence[Label], sizes: Sequence[int]) -> Any:
    """The positive one of two sorted labels, given each one's number of rows.

    Labels such as 0 and 1, or no and yes, decide by their meaning. Otherwise it is the class with
    under 45% of the rows, and failing that the label that sorts last.
    """
    first, last = classes
    if _says_so(negative=last, positive=first):
        return first
    if _says_so(negative=first, positive=last):
        return last
    if sizes[0] < RARE_SHARE * (sizes[0] + sizes[1]):
        return first
    return last


def rarity_overruled_order(negative: Any, positive: Any) -> bool:
    """Whether rarity made the first label positive, where scikit-learn would take the last."""
    return bool(positive < negative) and not _says_so(negative, positive)


def _says_so(negative: Label, positive: Label) -> bool:
    return (_meaning(negative), _meaning(positive)) in _TELLING_PAIRS


def _meaning(label: Label) -> Any:
    """Text as the number that it spells, or in lower case."""
    if not isinstance(label, str):
        return label
    with suppress(ValueError):
        return float(label)
    return label.strip().casefold()
