"""A lookup table from quantiles to cuts, which saves a binary search in each line.

`lines.py` defines lines and cuts. A quantile makes the first cut whose `next_rank` reaches it.
"""

import numpy as np

from costfront.common.types import FloatArray, IntArray

_PER_CUT = 2  # the least number of buckets for each cut


class Buckets:
    """Splits each line's [0, 1] into equal buckets, and stores the first cut of each bucket."""

    def __init__(self, next_rank: FloatArray, first: IntArray, last: IntArray) -> None:
        self._next_rank = next_rank  # rising in each line, to 1 at its last cut
        # A power of two multiplies a quantile without rounding.
        self._sizes = 2 ** np.ceil(np.log2(_PER_CUT * (last - first + 1)))
        ends = np.cumsum(self._sizes + 1).astype(np.int64)  # One more, for the quantile 1.
        self._offsets = np.r_[0, ends[:-1]]

        line = np.repeat(np.arange(len(first)), last - first + 1)
        bucket = self._offsets[line] + (next_rank * self._sizes[line]).astype(np.int64)
        held = np.bincount(bucket)
        self._least_cut = np.r_[0, np.cumsum(held)]
        # Most buckets hold one rank at most. The others are marked, and bisected.
        self._table = np.where(held > 1, -1, self._least_cut[:-1])
        self._n_steps = int(held.max()).bit_length()

    def cuts(self, quantiles: FloatArray) -> IntArray:
        """The cut that each quantile makes. A row holds quantiles in [0, 1], line after line."""
        per_line = quantiles.shape[1] // len(self._sizes)
        bucket = (quantiles * self._sizes.repeat(per_line)).astype(np.int64)
        bucket += self._offsets.repeat(per_line)
        cuts = self._table.take(bucket)
        crowded = (cuts.ravel() < 0).nonzero()[0]
        cuts += self._next_rank.take(cuts) < quantiles
        if len(crowded):
            np.put(cuts, crowded, self._bisect(quantiles.take(crowded), bucket.take(crowded)))
        return cuts

    def _bisect(self, quantiles: FloatArray, bucket: IntArray) -> IntArray:
        low = self._least_cut[bucket]
        high = np.minimum(self._least_cut[bucket + 1], len(self._next_rank) - 1)
        for _ in range(self._n_steps):
            middle = (low + high) // 2
            is_short = self._next_rank[middle] < quantiles
            low = np.where(is_short, middle + 1, low)
            high = np.where(is_short, high, middle)
        return low
