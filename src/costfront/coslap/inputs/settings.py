"""The five settings, checked and resolved to numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.checks import check_count, check_number, read_only
from costfront.common.tables import as_pandas, check_numbers
from costfront.common.types import BoolArray, FloatArray, Label
from costfront.coslap.inputs.features import MAX_MAGNITUDE

Bounds = tuple[FloatArray, FloatArray]
Phi = float | Literal["balanced"]
Ridge = float | Literal["auto"]
GraphWeight = float | Literal["scale"]
BoundsLike = Sequence[ArrayLike | None] | FloatArray | None  # (lower, upper), as users give them


class Settings(NamedTuple):
    """What `CosLapLRProblem.replace` can change."""

    phi: float
    lambda_h: float
    lambda_g: float
    l1: float
    bounds: Bounds | None


def is_word(value: object, word: str) -> bool:
    """Whether a setting is this word, and not a number or an array."""
    return isinstance(value, str) and value == word


def check_setting(name: str, value: object, remedy: str = "") -> Any:
    """Check a numeric value of phi, n_neighbors, gamma, lambda_h or lambda_g."""
    match name:
        case "phi":
            hint = 'It weighs the positives; "balanced" takes the share of negatives.'
            return check_number(name, value, 0, 1, strict=True, hint=hint)
        case "n_neighbors":
            if isinstance(value, float) and value.is_integer():  # as in a table's row
                value = int(value)
            return check_count(name, value)
        case "lambda_h":
            hint = "Without a ridge term, separable data has no optimum. Try 0.001, or l1 > 0."
            return check_number(name, value, 0, MAX_MAGNITUDE, strict=True, hint=hint)
        case _:
            return check_number(name, value, 0, MAX_MAGNITUDE, hint=remedy)


def check_penalties(lambda_h: object, lambda_g: Any, l1: object) -> tuple[float, Any, float]:
    """λ_H, λ_G (which may stay "scale") and the L1 weight."""
    l1 = check_number("l1", l1, 0, MAX_MAGNITUDE)
    if l1:  # The L1 term then keeps the optimum finite, and λ_H may be 0.
        lambda_h = check_number("lambda_h", lambda_h, 0, MAX_MAGNITUDE)
    else:
        lambda_h = check_setting("lambda_h", lambda_h)
    if not is_word(lambda_g, "scale"):
        lambda_g = check_setting("lambda_g", lambda_g, 'Or use "scale".')
    return lambda_h, lambda_g, l1


def resolve_phi(phi: object, positive: BoolArray, weights: FloatArray | None) -> float:
    """φ, where "balanced" is the negatives' share of the weight."""
    if not is_word(phi, "balanced"):
        return float(check_setting("phi", phi))
    if weights is None:
        return float((len(positive) - np.count_nonzero(positive)) / len(positive))
    return float(weights @ ~positive / weights.sum())


def as_repeats(weights: FloatArray | None, n_rows: int) -> FloatArray:
    """How many observations each row stands for.

    Weights count as repeats. But small ones, such as shares of 1, do not make the rows fewer.
    """
    if weights is None:
        return np.ones(n_rows)
    return weights * max(np.count_nonzero(weights) / weights.sum(), 1)


def automatic_ridge(phi: float, positive: BoolArray, weights: FloatArray | None) -> float:
    """λ_H = s / 2n, for the mean cost s: scikit-learn's C = 1, under costs that average 1."""
    repeats = as_repeats(weights, len(positive))
    n = repeats.sum()
    share = repeats @ positive / n
    mean_cost = phi * share + (1 - phi) * (1 - share)
    return float(mean_cost / (2 * n))


def check_bounds(bounds: BoundsLike, d: int, names: tuple[Label, ...] | None) -> Bounds | None:
    """A lower and an upper bound for each coefficient, or None where nothing is bounded."""
    if bounds is None:
        return None
    if isinstance(bounds, str | dict) or not hasattr(bounds, "__len__") or len(bounds) != 2:
        raise ValueError(
            "bounds must be (lower, upper), each a number, an array with an entry per feature, "
            f"or None. Got {bounds!r:.200}."
        )
    if d == 2 and isinstance(bounds, list) and all(isinstance(side, tuple) for side in bounds):
        raise ValueError(
            "bounds looks like scipy's list of a (low, high) pair per feature. Pass the tuple "
            "(lower bounds, upper bounds)."
        )
    lower = _side(bounds[0], -np.inf, d, names)
    upper = _side(bounds[1], np.inf, d, names)
    valid = (lower <= upper) & (lower < MAX_MAGNITUDE) & (upper > -MAX_MAGNITUDE)
    if not valid.all():
        k = valid.argmin()
        raise ValueError(
            f"The bounds of feature {names[k] if names else k} are {lower[k]} and {upper[k]}, "
            "which no coefficient meets. Pass (lower, upper), with None for no bound."
        )
    if not np.isfinite([lower, upper]).any():
        return None
    return lower, upper


def _side(side: Any, default: float, d: int, names: tuple[Label, ...] | None) -> FloatArray:
    """The lower or the upper bounds, with `default` for None. A Series is matched by name."""
    side = as_pandas(side)
    if names is not None and hasattr(side, "loc") and set(side.index) == set(names):
        side = side.loc[list(names)]
    check_numbers(side, "bounds")
    if not isinstance(side, np.ndarray) or side.dtype == object:
        side = np.array(side, dtype=object)
        side = np.where(np.equal(side, None), default, side)  # type: ignore[call-overload]
    if side.shape not in ((), (d,)):
        raise ValueError(f"A bound has shape {side.shape} for {d} features. Give one for each.")
    return read_only(np.full(d, side.astype(np.float64)))
