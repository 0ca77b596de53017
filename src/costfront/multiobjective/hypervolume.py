"""The volume that a set of objective vectors dominates: exact where that is quick, else to 1%.

Seen from the reference point, each vector spans a box from the origin. The functions here take a
row of side lengths for each box, and give the volume of the boxes' union. moocore's own estimate
is not used, since past a dozen objectives it can miss by far more than 1%.
"""

import math

import moocore
import numpy as np
from scipy.stats import qmc

from costfront.common.conditions import TooLargeError
from costfront.common.types import FloatArray

# The sizes up to which each exact method is quick. They are counts and not a timer, so that every
# machine gives the same result. The keys are numbers of objectives.
_MAX_SWEPT_BOXES = {5: 10_000, 6: 300, 7: 120, 8: 60, 9: 40, 10: 30, 11: 24, 12: 20}
_ALWAYS_SWEPT = 4  # objectives
_MAX_INTERSECTED_BOXES = 20
_MAX_CELLS = 2**24

_TOLERANCE = 0.01
_STANDARD_ERRORS = 5  # Sampling stops when this many standard errors are within the tolerance.
_REPLICATES = 16
_FIRST_SAMPLES = 2**11  # of each replicate
_MAX_WORK = 2**31  # operations on a word of 64 boxes
_LOOKUP_WORK = 32  # the cost, in such operations, of drawing and looking up one coordinate
_BOXES_AT_ONCE = 2048
_SAMPLES_AT_ONCE = 4096


def hypervolume(F: FloatArray, reference: float = 1.0) -> float:
    """The volume that the rows dominate, up to `reference` in every objective."""
    F = F[(reference > F).all(axis=1)]
    if not F.size:
        return 0.0
    if F.shape[1] == 1:
        return float(reference - F.min())
    if F.shape[1] <= _ALWAYS_SWEPT:
        return float(moocore.hypervolume(F, ref=np.full(F.shape[1], reference)))

    # Sorted, so that an estimate depends on the front alone and not on the order of its rows.
    sides = reference - np.unique(F[moocore.is_nondominated(F)], axis=0)
    longest = sides.max(axis=0)
    varies = sides.min(axis=0) < longest
    return float(longest.prod() * _share_of_unit_cube((sides / longest)[:, varies]))


def _share_of_unit_cube(sides: FloatArray) -> float:
    """The union's volume, by an exact method if one is quick."""
    n_boxes, n_obj = sides.shape
    if not n_obj:
        return 1.0
    if n_obj <= _ALWAYS_SWEPT or n_boxes <= _MAX_SWEPT_BOXES.get(n_obj, 0):
        return float(moocore.hypervolume(-sides, ref=np.zeros(n_obj)))
    if n_boxes <= _MAX_INTERSECTED_BOXES:
        return _by_inclusion_exclusion(sides)
    n_levels = [len(np.unique(column)) for column in sides.T]
    if math.prod(n_levels) // max(n_levels) <= _MAX_CELLS:
        return _on_grid(sides[:, np.argsort(n_levels)])
    return _estimate(sides)


def _by_inclusion_exclusion(sides: FloatArray) -> float:
    """The volumes of the intersections of all subsets of the boxes, with alternating signs."""
    # The bits of an index say which boxes are in its subset.
    subsets = np.arange(2 ** len(sides))
    terms = np.where(np.bitwise_count(subsets) % 2, 1.0, -1.0)
    shortest = np.ones(len(subsets))
    for column in sides.T:
        for box, side in enumerate(column):
            n_before = 2**box
            np.minimum(shortest[:n_before], side, out=shortest[n_before : 2 * n_before])
        terms *= shortest
    return float(terms[1:].sum())


def _on_grid(sides: FloatArray) -> float:
    """Cut all axes but the last at every side, and add up the union's height over each cell.

    An error rate is a ratio of small counts, so even a large front may have few distinct sides.
    """
    # Each axis runs from its longest side down, so a box covers its own cell and all later ones.
    levels = [np.unique(-column, return_inverse=True) for column in sides.T[:-1]]
    widths = [np.diff(cuts, append=0) for cuts, _ in levels]
    heights, height_of_box = np.unique(np.r_[0, sides[:, -1]], return_inverse=True)

    tallest = np.zeros([len(width) for width in widths], np.min_scalar_type(len(heights)))
    own_cells = tuple(cell for _, cell in levels)
    np.maximum.at(tallest, own_cells, height_of_box[1:].astype(tallest.dtype))
    for width in widths:
        # Each axis takes its turn as the first, whose layers are contiguous.
        layers = tallest.reshape(len(width), -1)
        for k in range(1, len(layers)):
            np.maximum(layers[k], layers[k - 1], out=layers[k])
        tallest = np.ascontiguousarray(layers.T)

    volume = heights[tallest]
    for width in reversed(widths):
        volume = volume.reshape(-1, len(width)) @ width
    return float(volume[0])


def _estimate(sides: FloatArray) -> float:
    """Randomised quasi-Monte Carlo, with samples added until the replicates agree closely enough.

    Each replicate shifts the same Sobol points by a vector of its own, so their estimates are
    independent and unbiased. The seeds are fixed.
    """
    n_boxes, n_obj = sides.shape
    sobol = qmc.Sobol(n_obj + 1, seed=0)
    shifts = np.random.RandomState(0).random_sample((_REPLICATES, 1, n_obj + 1))
    work_per_sample = 2 * _REPLICATES * n_obj * (n_boxes / 64 + _LOOKUP_WORK)
    max_samples = _MAX_WORK / work_per_sample
    if max_samples < _FIRST_SAMPLES:
        raise _too_large(sides)
    union = _Union(sides)

    sums = np.zeros(_REPLICATES)
    n_samples = 0
    n_wanted = _FIRST_SAMPLES
    while n_wanted <= max_samples:
        while n_samples < n_wanted:
            uniform = (sobol.random(_FIRST_SAMPLES) + shifts).reshape(-1, n_obj + 1)
            uniform -= uniform >= 1
            sums += union.volume_estimates(uniform).reshape(_REPLICATES, -1).sum(axis=1)
            n_samples += _FIRST_SAMPLES
        standard_error = sums.std(ddof=1) / math.sqrt(_REPLICATES)
        if _STANDARD_ERRORS * standard_error <= _TOLERANCE * sums.mean():
            return float(sums.mean() / n_samples)
        n_wanted *= 2
    raise _too_large(sides)


def _too_large(sides: FloatArray) -> TooLargeError:
    n_boxes, n_obj = sides.shape
    return TooLargeError(
        f"The hypervolume of {n_boxes:,} points in {n_obj} objectives is too slow to compute, or "
        f"to estimate within {_TOLERANCE:.0%}. Use fewer points or objectives, or measure the "
        "front by pymoo's IGDPlus."
    )


class _Union:
    """Boxes within the unit cube, indexed to count quickly how many of them hold a point."""

    def __init__(self, sides: FloatArray) -> None:
        volumes = sides.prod(axis=1)
        order = np.argsort(volumes, kind="stable")
        self.sides = sides[order]
        self.total = volumes.sum()
        self.shares = volumes[order].cumsum()[:-1] / self.total
        self.blocks = [
            [_reaching_sets(column) for column in sides[start : start + _BOXES_AT_ONCE].T]
            for start in range(0, len(sides), _BOXES_AT_ONCE)
        ]

    def volume_estimates(self, uniform: FloatArray) -> FloatArray:
        """An estimate from each row of uniform numbers: one picks a box, the others a point.

        A point drawn from the cube suits boxes that fill much of it. One drawn from a box, chosen
        by its volume, suits boxes that overlap little. Both are drawn, and each that lies in the
        union counts as 1 over the sum of the two densities there.
        """
        in_cube = uniform[:, 1:]
        in_box = in_cube * self.sides[self.shares.searchsorted(uniform[:, 0])]
        counts = np.array([self._count(in_cube), self._count(in_box)])
        return ((counts > 0) / (1 + counts / self.total)).sum(axis=0)

    def _count(self, points: FloatArray) -> FloatArray:
        counts = np.zeros(len(points))
        for start in range(0, len(points), _SAMPLES_AT_ONCE):
            some = slice(start, start + _SAMPLES_AT_ONCE)
            for block in self.blocks:
                holding = ~np.uint64(0)
                for (levels, sets), coordinate in zip(block, points[some].T, strict=True):
                    holding &= sets.take(levels.searchsorted(coordinate), axis=0)
                counts[some] += np.bitwise_count(holding).sum(axis=1)
        return counts


def _reaching_sets(sides: FloatArray) -> tuple[FloatArray, np.ndarray]:
    """One axis's distinct sides, and a bit set of the boxes that reach each, then an empty set."""
    levels = np.unique(sides)
    whole_words = np.pad(sides, (0, -len(sides) % 64))
    reaches = whole_words >= np.r_[levels, np.inf][:, None]
    return levels, np.packbits(reaches, axis=1).view(np.uint64)
