"""From a cap on a reject rate to the number of examples that may be rejected."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import bdtr

from costfront.common.checks import check_confidence, check_share
from costfront.common.conditions import SmallSampleWarning, warn
from costfront.common.types import BoolArray, FloatArray, IntArray

_PAPERS_CAP = 0.2


def class_cap(name: str, given: Any, max_reject: float | None) -> float:
    """A class's cap. One that is not given is 0.2, unless `max_reject` is there to bind instead."""
    if given is not None:
        return check_share(name, given)
    return _PAPERS_CAP if max_reject is None else 1.0


@dataclass(frozen=True, eq=False)
class Caps:
    """A problem's caps. `counts` has an entry per class, and one more for `max_reject`."""

    class_shares: tuple[float, ...]
    max_reject: float | None
    confidence: float | None
    class_sizes: IntArray
    counts: IntArray

    @classmethod
    def build(
        cls,
        class_shares: Sequence[float],
        class_sizes: IntArray,
        max_reject: float | None,
        confidence: float | None = None,
    ) -> Self:
        """Turn shares into counts. The caller checks `class_shares`; this checks the rest."""
        shares = list(class_shares)
        sizes = class_sizes.tolist()
        if max_reject is not None:
            max_reject = check_share("max_reject", max_reject)
            shares.append(max_reject)
            sizes.append(sum(sizes))
        if confidence is None:
            counts = list(map(allowed_count, shares, sizes))
        else:
            confidence = check_confidence(confidence)
            counts = confident_counts(shares, sizes, confidence)
        return cls(tuple(class_shares), max_reject, confidence, class_sizes, np.array(counts))

    @property
    def total(self) -> int:
        """How many examples may be rejected in all."""
        if self.max_reject is None:
            return int(self.counts.sum())
        return int(self.counts[-1])

    def per_class(self) -> list[int]:
        """How many of each class may be rejected, under all the caps."""
        return np.minimum(self.counts[: len(self.class_shares)], self.total).tolist()

    def usage(self, rejected: IntArray) -> IntArray:
        """What counts against each cap, from the rejections of each class."""
        if self.max_reject is None:
            return rejected
        return np.concatenate([rejected, rejected.sum(axis=-1, keepdims=True)], axis=-1)

    def allows(self, rejected: IntArray) -> BoolArray:
        """Whether each row of rejections is within the caps."""
        return np.all(self.usage(rejected) <= self.counts, axis=1)

    def excess(self, rejected: IntArray) -> FloatArray:
        """Each reject rate less its cap, which is at most 0 exactly where `allows`."""
        sizes, shares = self._sizes_and_shares
        return self.usage(rejected) / sizes - shares

    @cached_property
    def _sizes_and_shares(self) -> tuple[IntArray, FloatArray]:
        """For each cap, the examples that it covers and the share of them that it allows."""
        sizes = self.usage(self.class_sizes)
        if self.confidence is not None:
            return sizes, self.counts / sizes
        if self.max_reject is None:
            return sizes, np.array(self.class_shares)
        return sizes, np.array([*self.class_shares, self.max_reject])


def allowed_count(cap: float, size: int) -> int:
    """The largest k for which `k / size <= cap` holds in floating point."""
    return bisect_left(range(size + 1), True, key=lambda k: k / size > cap) - 1


def confident_counts(caps: Sequence[float], sizes: Sequence[int], confidence: float) -> list[int]:
    """How many may be rejected if the caps are to hold on new data.

    The caps are those of the positives, of the negatives and, if there is a third, of all examples.
    """
    risk = (1 - confidence) / len(caps)
    counts = [_confident_count(cap, size, risk) for cap, size in zip(caps, sizes, strict=True)]
    can_reject = max(counts[:2]) > 0 and all(counts[2:])
    if min(counts) >= 0 and can_reject:
        return counts
    if min(caps) > 0:
        names = "positives", "negatives", "examples in all"
        needs = [
            f"{_needed_size(cap, risk):,} {name} (there are {size:,})"
            for name, cap, size, count in zip(names, caps, sizes, counts, strict=False)
            if count < 1
        ]
        warn(
            f"With confidence={confidence} the sample is too small to allow any rejection, so no "
            f"rule rejects. It would take {' and '.join(needs)}. Add examples, raise the caps or "
            "lower the confidence.",
            SmallSampleWarning,
        )
    return [0] * len(caps)


def _risk(k: int, size: int, cap: float) -> float:
    """A bound on the chance that some interval with k of the scores has a mass above the cap.

    Such an interval lies within k + 1 neighbouring gaps between the sorted scores. There are
    size - k + 1 such runs, and each one's mass is Beta(k + 1, size - k), whose tail is binomial.
    """
    return float((size - k + 1) * bdtr(k, size, cap))


def _confident_count(cap: float, size: int, risk: float) -> int:
    """The largest safe count, or -1 where even an interval that holds no score is unsafe."""
    if cap == 1:
        return size
    return bisect_left(range(size + 1), True, key=lambda k: _risk(k, size, cap) > risk) - 1


def _needed_size(cap: float, risk: float) -> int:
    """The smallest class of which one example may be rejected."""
    return 1 + bisect_left(range(1, 2**31), True, key=lambda size: _risk(1, size, cap) <= risk)
