"""Limits on the error rates of the rule that is chosen."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from costfront.common.checks import check_confidence, check_share
from costfront.common.conditions import UnmetLimitsError
from costfront.common.types import BoolArray, FloatArray
from costfront.decisions.confusion import Confusion, rate
from costfront.moba.limits.band import upper_band


@dataclass(frozen=True)
class ErrorLimits:
    """Upper limits on fnr and fpr: on the given scores, or with `confidence` on new data.

    `given` has "fnr", "fpr", both or neither.
    """

    given: dict[str, float]
    confidence: float | None = None

    @classmethod
    def build(
        cls,
        max_fnr: float | None = None,
        max_fpr: float | None = None,
        confidence: float | None = None,
    ) -> Self:
        """Check the user's settings."""
        asked = {"fnr": max_fnr, "fpr": max_fpr}
        given = {name: check_share(f"max_{name}", v) for name, v in asked.items() if v is not None}
        if confidence is not None and not given:
            raise ValueError(
                "confidence applies to max_fnr and max_fpr here, and neither is given. For the "
                "caps on rejections, pass it to MOBAProblem."
            )
        if confidence is not None:
            confidence = check_confidence(confidence)
        return cls(given, confidence)

    def __str__(self) -> str:
        return " and ".join(f"max_{name}={limit:g}" for name, limit in self.given.items())

    def for_groups(self) -> Self:
        """Return these limits, but refuse `confidence`, which covers only a single pair."""
        if self.confidence is not None:
            raise ValueError(
                "confidence covers one pair of thresholds, not a pair per group. Drop it and check "
                "the rule on held-out rows, or use MOBAProblem."
            )
        return self

    def bound(self, name: str, c: Confusion) -> FloatArray:
        """Each rule's fnr or fpr, or with `confidence` the most that its true rate can be."""
        outcomes = {"fnr": (c.fn, c.rp, c.tp), "fpr": (c.fp, c.rn, c.tn)}
        wrong, rejected, right = outcomes[name]
        if self.confidence is None or not len(wrong):
            return rate(wrong, wrong + right, 1.0)
        size = int(wrong[0] + rejected[0] + right[0])
        band = upper_band(size, (1 - self.confidence) / len(self.given))
        # Sorted from its worst score to its best, a class has its errors first, then rejections.
        most_wrong = band[wrong]
        least_right = 1 - band[wrong + rejected]
        return most_wrong / (most_wrong + least_right)

    def meets(self, name: str, c: Confusion) -> BoolArray:
        """Whether each rule is within one of the limits."""
        if name not in self.given:
            return np.ones(np.shape(c.tp), dtype=bool)
        return self.bound(name, c) <= self.given[name]

    def allows(self, c: Confusion) -> BoolArray:
        """Whether each rule is within the limits on both fnr and fpr."""
        return self.meets("fnr", c) & self.meets("fpr", c)

    def refusal(self, which: str, c: Confusion) -> UnmetLimitsError:
        """The error to raise when no rule meets the limits. It names the best that can be met."""
        asked = str(self)
        remedy = "Relax the limits"
        if self.confidence is not None:
            asked += f" with confidence={self.confidence:g}"
            remedy += ", add examples or lower the confidence"
        offers = ", or ".join(self._offers(c))
        return UnmetLimitsError(
            f"No {which} meets {asked}. The best that can be promised is {offers}. {remedy}."
        )

    def _offers(self, c: Confusion) -> list[str]:
        """The least changes to the limits that some rule would meet."""
        offers = []
        for name, other in (("fnr", "fpr"), ("fpr", "fnr")):
            within_other = self.meets(other, c)
            if name in self.given and within_other.any():
                offer = f"max_{name}={_rounded_up(self.bound(name, c)[within_other].min())}"
                if other in self.given:
                    offer += f" with max_{other} as it is"
                offers.append(offer)
        if offers:
            return offers
        # Neither limit can be met, even alone.
        worse_rate = np.maximum(self.bound("fnr", c), self.bound("fpr", c))
        return [f"{_rounded_up(worse_rate.min())} for both"]


def _rounded_up(share: float) -> str:
    """Round up to four decimals, so that a suggested limit can be met as it is printed."""
    return f"{np.ceil(share * 1e4) / 1e4:g}"
