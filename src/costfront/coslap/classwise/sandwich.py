"""The trade-off front, proven from both sides.

The objectives are F = (L₊ + P, L₋ + P), and each must be at most `COIN`, the loss of a coin toss.

A fit at weights (w, 1 - w) is a point of the front. Its duality gap gives a lower bound, or
*floor*, on w F₁ + (1 - w) F₂, which is a half-plane that holds every point. And by convexity a mix
of two fits is no worse than their chord. So the front lies between the chords and the half-planes.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from costfront.common.types import FloatArray, IntArray
from costfront.coslap.classwise.front import COIN
from costfront.coslap.classwise.losses import ClassLosses
from costfront.coslap.classwise.path import Path, RootSearch, log_odds_of
from costfront.multiobjective.dominance import efficient
from costfront.multiobjective.hypervolume import hypervolume

# The proof leaves open under 1e-4 of the front's area. These are the shares allowed to each cause.
_BETWEEN_CHORDS = 6e-5  # the triangles between the chords and the half-planes
_UNDER_STEPS = 2.5e-5  # the staircase that stands for the half-planes
_FROM_FITS = 5e-6  # the fits' own gaps
_WIDEST_GAP = 1e-3  # A proof that leaves more open than this is refused.
_UNDER_CHORDS = 0.02  # the share of the area that the fits may miss without their chords

# A model's *lead* is by how much it beats a coin on its worse class. The best lead sets the size of
# the front.
_LEAST_LEAD = 1e-7
_SMALL_LEAD = 1e-2
_FIRST_TOL = 1e-8  # of the fits, until that size is known
_END_ROOM = 2e-3  # The front's ends may stop short of a coin's loss by this share of the lead.

_MOST_T = 40.0
_MOST_TRIES = 50  # of one search along the path
_MOST_FITS = 400
_BOX_MARGIN = 1.05  # The box is this much wider than the fits, to hold the front between them too.


class Proof(NamedTuple):
    """Every fit in the order in which it was made, including those worse than a coin."""

    t: FloatArray  # logit w
    tol: FloatArray
    F: FloatArray
    floors: FloatArray
    radius: float = np.inf  # the least power of two that holds the front's variables

    def on_front(self) -> IntArray:
        feasible = np.flatnonzero((self.F <= COIN).all(axis=1))
        return feasible[efficient(self.F[feasible])]

    def chord_area(self) -> float:
        """What the fits and their mixes dominate, up to a coin's losses."""
        return _chord_area(self.F[self.on_front()])

    def outer_front(self) -> FloatArray:
        """The corners of a staircase just outside all the half-planes."""
        first, second = _weights(self.t)
        least = ((self.floors - second * COIN) / first).max()
        knots = np.unique(np.r_[least, self.F[self.on_front(), 0].clip(least), COIN])

        def envelope(x: FloatArray) -> FloatArray:
            heights = np.zeros(len(x))
            for floor, a, b in zip(self.floors, first, second, strict=True):
                np.maximum(heights, (floor - a * x) / b, out=heights)
            return heights.clip(max=COIN)

        # n steps on a stretch add ΔxΔy / 2n. For their number, the sum is least if n ∝ √(ΔxΔy).
        sizes = np.sqrt(np.abs(np.diff(knots) * np.diff(envelope(knots))))
        counts = np.ceil(sizes * sizes.sum() / (2 * _UNDER_STEPS * self.chord_area())).clip(1)
        x = np.interp(np.arange(counts.sum() + 1), np.r_[0, np.cumsum(counts)], knots)
        corners = np.column_stack([x[:-1], envelope(x[1:])])
        return corners[efficient(corners)]


def prove(losses: ClassLosses) -> tuple[Proof, FloatArray]:
    """The proof, and the user's variables of each of its fits."""
    sweep = _Sweep(losses)
    t, F = sweep.beat_coin(_FIRST_TOL)
    tol = _tol_for(COIN - F.max())
    if tol < _FIRST_TOL:  # The front is so small that those fits are too rough to be on it.
        sweep = _Sweep(losses)
        t, F = sweep.beat_coin(tol)
    lead = COIN - F.max()
    for side in (0, 1):
        sweep.reach_end(side, t, F, lead)
    sweep.fill(lead)

    X = np.array(sweep.X)
    proof = Proof(np.array(sweep.t), np.array(sweep.tol), np.array(sweep.F), np.array(sweep.floors))
    gap = 1 - proof.chord_area() / hypervolume(proof.outer_front(), COIN)
    if not gap <= _WIDEST_GAP:
        raise ValueError(
            f"After {len(X)} fits, the proof of the trade-off's front still leaves {gap:.2%} of "
            f"its area open, and {_WIDEST_GAP:.1%} is allowed. The best model beats a coin by only "
            f"{lead:.1e}. Weaken the penalties, or centre and scale the columns."
        )
    largest = _BOX_MARGIN * np.abs(X[proof.on_front()]).max()
    return proof._replace(radius=2.0 ** math.ceil(math.log2(largest))), X


def replay(losses: ClassLosses, proof: Proof) -> FloatArray:
    """The variables of a stored proof's fits, which are too large to store."""
    path = Path(losses, _weights)
    fits = [path.fit(t, tol) for t, tol in zip(proof.t.tolist(), proof.tol, strict=True)]
    return np.array([losses.rows.uncentred(fit.w) for fit in fits])


def _tol_for(lead: float) -> float:
    """The fits' tolerance. Their losses err by its square root, so a small front needs a finer."""
    return _FROM_FITS * lead * min(lead / _SMALL_LEAD, 1) ** 2


def _weights(t: float | FloatArray) -> FloatArray:
    return expit(np.array([t, -t]))


def _chord_area(F: FloatArray) -> float:
    x = np.r_[F[:, 0], COIN]
    y = np.r_[F[:, 1], F[-1, 1]]
    return float(np.trapezoid(COIN - y, x))


class _Sweep:
    """The fits so far, and the three stages that add to them."""

    def __init__(self, losses: ClassLosses) -> None:
        self._path = Path(losses, _weights)
        self.t: list[float] = []
        self.tol: list[float] = []
        self.F: list[FloatArray] = []
        self.floors: list[float] = []
        self.X: list[FloatArray] = []

    def add(self, t: float, tol: float) -> FloatArray:
        fit = self._path.fit(t, tol)
        self.t.append(t)
        self.tol.append(tol)
        self.F.append(fit.losses + fit.penalty)
        self.floors.append(self._path.last_floor())
        self.X.append(self._path.losses.rows.uncentred(fit.w))
        return self.F[-1]

    def beat_coin(self, tol: float) -> tuple[float, FloatArray]:
        """A fit with at least half of the greatest lead over a coin on both classes."""
        search = RootSearch(_MOST_T)
        t = 0.0
        for _ in range(_MOST_TRIES):
            F = self.add(t, tol)
            best_lead = COIN - max(self.floors)  # max(F) is at least any weighted mean of F.
            if best_lead <= _LEAST_LEAD:
                raise ValueError(
                    f"No model beats a coin on both classes by more than {_LEAST_LEAD:g}, with its "
                    "penalties, so there is no trade-off. Weaken the penalties, widen the bounds, "
                    "or use features that tell the classes apart."
                )
            if COIN - F.max() >= best_lead / 2:
                return t, F
            t = search.next(t, log_odds_of(F[1]) - log_odds_of(F[0]))
        raise ValueError(
            "The trade-off's front cannot be proven, since its fits' gaps are lost in rounding. "
            "Centre and scale the columns, as make_preprocessor() does."
        )

    def reach_end(self, side: int, t: float, F: FloatArray, lead: float) -> None:
        """Go on until one class's loss is just short of a coin's, or its weight is all but 0."""
        room = _END_ROOM * lead
        target = log_odds_of(COIN - room / 2)
        direction = 1 if side else -1
        search = RootSearch(_MOST_T)
        for _ in range(_MOST_TRIES):
            if COIN - room <= F[side] <= COIN:
                return
            following = search.next(t, direction * (log_odds_of(F[side]) - target))
            if following == t:
                return
            t = following
            F = self.add(t, _tol_for(lead))

    def fill(self, lead: float) -> None:
        """Split the largest triangles between the chords and the half-planes, round by round."""
        while len(self.t) < _MOST_FITS:
            order = np.argsort(self.t)
            order = order[(np.array(self.F)[order] <= COIN).all(axis=1)]
            t = np.array(self.t)[order]
            F = np.array(self.F)[order]
            whole = _chord_area(F[efficient(F)])
            areas = _triangles(t, F)
            excess = areas.sum() - _BETWEEN_CHORDS * whole
            if excess <= 0:  # On a nearly straight front, the fits may still be too few.
                areas = np.abs(np.diff(F, axis=0).prod(axis=1)) / 2
                excess = areas.sum() - _UNDER_CHORDS * whole
            if excess <= 0:
                return
            # A split leaves a quarter of a triangle's area, or half of a step's.
            for k in np.argsort(-areas):
                if excess <= 0 or areas[k] < areas.max() / 4:
                    break
                excess -= 0.75 * areas[k]
                self.add(_normal_to_chord(t[k : k + 2], F[k : k + 2]), _tol_for(lead))


def _triangles(t: FloatArray, F: FloatArray) -> FloatArray:
    """The area between each chord and the tangents at its two ends."""
    normals = _weights(t).T
    chords = np.diff(F, axis=0)
    rise = (normals[:-1] * chords).sum(axis=1).clip(0)
    fall = -(normals[1:] * chords).sum(axis=1).clip(max=0)
    cross = normals[1:, 0] * normals[:-1, 1] - normals[1:, 1] * normals[:-1, 0]
    return rise * fall / (2 * cross.clip(1e-300))


def _normal_to_chord(t: FloatArray, F: FloatArray) -> float:
    """The t whose fit lies furthest from a chord, but never very near one of its ends."""
    across, up = np.abs(F[1] - F[0]).clip(1e-300)
    margin = (t[1] - t[0]) / 5
    return float(np.clip(math.log(up) - math.log(across), t[0] + margin, t[1] - margin))
