"""How much of a class can lie below a threshold, given how many of its scores do.

Whatever the distribution, the share of a class below its (k + 1)-th lowest of m scores is
distributed as the (k + 1)-th lowest of m uniform numbers, or with ties is smaller. That is
Beta(k + 1, m - k). A band takes the same upper quantile of each of these, and chooses it so that
all hold together with the probability that was asked for. So it holds for every threshold at once,
also for one that was picked by looking at the scores.
"""

from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainccinv, gammaln, xlogy

from costfront.common.checks import read_only
from costfront.common.types import FloatArray, IntArray

_CALIBRATED_UP_TO = 10**5  # scores. With more, a union bound loosens the share by under 0.005.
_LEAST_RISK = 1e-6  # The calibration cannot tell a smaller risk from its own rounding error.
_LEVEL_TOLERANCE = 0.01  # in the logarithm of the quantile's level


@lru_cache(maxsize=16)
def upper_band(m: int, risk: float) -> FloatArray:
    """For k = 0, ..., m, a bound on the true share up to any threshold that has k scores below.

    The chance that any of the bounds fails is at most `risk`.
    """
    # Bound only some hundreds of counts, densest near 0 and m. The others use the next one up.
    angles = np.linspace(0, np.pi / 2, max(500, int(4 * np.sqrt(m))))
    counts = np.unique(np.round((m - 1) * np.sin(angles) ** 2).astype(np.int64))

    def bounds(log_level: float) -> FloatArray:
        return betainccinv(counts + 1, m - counts, np.exp(log_level))

    def excess(log_level: float) -> float:
        true_risk = 1 - _coverage(m, counts, bounds(log_level))
        return float(np.log(max(true_risk, 1e-300) / risk))

    level = np.log(risk / len(counts))  # the union bound, which is always safe
    if 1 < m <= _CALIBRATED_UP_TO and risk >= _LEAST_RISK and excess(level) < 0:
        root = brentq(excess, level, np.log(risk), xtol=_LEVEL_TOLERANCE)
        level = max(root - 2 * _LEVEL_TOLERANCE, level)  # on the safe side of the root
    next_count = counts.searchsorted(np.arange(m))
    return read_only(np.append(bounds(level)[next_count], 1.0))


def _coverage(m: int, counts: IntArray, bounds: FloatArray) -> float:
    """The chance that more than counts[j] of m uniform numbers lie below bounds[j], for every j.

    The numbers are a Poisson process of rate m, given that it has m points. So the distribution of
    the points so far goes from bound to bound by a convolution. Cutting off its far tail can only
    make the answer smaller.
    """
    # chances[k] is that of `least` + k points so far, with every bound so far met.
    chances = np.ones(1)
    least = 0
    tail = int(7 * np.sqrt(m)) + 40
    for count, rate in zip(counts.tolist(), m * np.diff(bounds, prepend=0), strict=True):
        arrivals = _poisson(np.arange(int(rate + 8 * np.sqrt(rate)) + 20), rate)
        enough = np.convolve(chances, arrivals)[count + 1 - least :]
        chances = enough[: min(tail, m - count)]
        least = count + 1
    # The points that are still missing arrive above the last bound.
    rest = _poisson(m - least - np.arange(len(chances)), m * (1 - bounds[-1]))
    return float(chances @ rest / _poisson(np.array(m), m))


def _poisson(k: IntArray, rate: float) -> FloatArray:
    return np.exp(xlogy(k, rate) - rate - gammaln(k + 1))
