"""How near a set of objective vectors comes to the exact front."""

import zlib
from typing import Any

import moocore
import numpy as np
import pandas as pd

from costfront.common.types import FloatArray
from costfront.multiobjective.hypervolume import hypervolume

_REFERENCE = 1.1  # of a study's hypervolume, where the exact front spans 0 to 1


def missing_share(found: FloatArray, best: FloatArray, worst: float) -> float:
    """A problem's `gap`: the share of the best volume, up to `worst`, that `found` lacks."""
    live = (best < worst).any(axis=0)  # An objective that is always the worst leaves no volume.
    whole = hypervolume(best[:, live], worst)
    if not whole:
        return 0.0
    return max(1 - hypervolume(found[:, live], worst) / whole, 0.0)


class ReferenceFront:
    """An exact front, scaled to span the unit cube, against which other points are measured.

    An objective in which the front is narrower than `least_width` is scaled by that instead. A
    front that is not `complete` is a sample of the true one, so its hypervolume can be beaten. With
    `is_bound`, it is only a bound on the true front, which no point need reach.
    """

    def __init__(
        self,
        exact: FloatArray,
        least_width: Any = 0.0,
        complete: bool = False,
        is_bound: bool = False,
    ) -> None:
        self.F = exact
        self.is_bound = is_bound
        self.most = 1.0 if complete else np.inf
        width = np.maximum(np.ptp(exact, axis=0), least_width)
        self.ideal = exact.min(axis=0)
        self.unit = np.where(width > 0, width, 1.0)
        self.exact = self._scaled(exact)
        self.volume = hypervolume(self.exact, _REFERENCE)

    def checksum(self, *more: int) -> str:
        """A short hash of this front, its scale and any further numbers."""
        # Single precision hides the last digits, in which machines differ.
        numbers = np.concatenate([np.unique(self.F, axis=0).ravel(), self.unit, more])
        mantissas, exponents = np.frexp(numbers)
        return f"{zlib.crc32(mantissas.astype('<f4').tobytes() + exponents.tobytes()):08x}"

    def hv_ratio(self, F: FloatArray) -> float:
        """The share of the exact front's hypervolume that F reaches, up to 1.1."""
        return min(hypervolume(self._scaled(F), _REFERENCE) / self.volume, self.most)

    def igd_plus(self, F: FloatArray) -> float:
        """The mean distance by which the exact front's points are better than F's nearest."""
        if not len(F):
            return np.inf
        if F.shape[1] == 1:  # moocore needs two
            return float((self._scaled(F).min() - self.exact).clip(0).mean())
        return float(moocore.igd_plus(self._scaled(F), ref=self.exact))

    def recall(self, F: FloatArray) -> float:
        """The share of the exact front's points that are in F."""
        found = pd.MultiIndex.from_arrays(list(self._scaled(F).T))
        return float(pd.MultiIndex.from_arrays(list(self.exact.T)).isin(found).mean())

    def _scaled(self, F: FloatArray) -> FloatArray:
        return (F - self.ideal) / self.unit
