"""From a cap on a reject rate to the number of examples that may be rejected."""

from bisect import bisect_left

from scipy.special import bdtr

from costfront._warnings import warn


def allowed_count(cap: float, size: int) -> int:
    """The largest k for which `k / size <= cap` holds in floating point."""
    return bisect_left(range(size + 1), True, key=lambda k: k / size > cap) - 1


def confident_counts(
    caps: tuple[float, float], sizes: tuple[int, int], confidence: float
) -> tuple[int, int]:
    """The positives and negatives that may be rejected if the caps are to hold on new data."""
    risk = (1 - confidence) / 2  # for each class
    counts = [_confident_count(cap, size, risk) for cap, size in zip(caps, sizes, strict=True)]
    if min(counts) >= 0 and max(counts) > 0:
        return counts[0], counts[1]
    if min(caps) > 0:
        needs = [
            f"{_needed_size(cap, risk):,} {name} (there are {size:,})"
            for name, cap, size, count in zip(
                ("positives", "negatives"), caps, sizes, counts, strict=True
            )
            if count < 1
        ]
        warn(
            f"With confidence={confidence} the sample is too small to allow any rejection, so no "
            f"rule rejects. It would take {' and '.join(needs)}. Add examples, raise the caps or "
            "lower the confidence.",
        )
    return 0, 0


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
