"""The rows that choose the thresholds: which are held out, and how often each counts."""

from collections.abc import Iterable, Sized
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import (
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    check_cv,
)
from sklearn.utils import _safe_indexing  # documented, despite its underscore

from costfront.common.checks import check_count, check_number, listing
from costfront.common.conditions import TooLargeError
from costfront.common.tables import check_numbers
from costfront.common.types import BoolArray, Features, FloatArray, IntArray, LabelArray, Splits
from costfront.decisions.grouped import Split, as_groups, check_groups_apart, sorted_groups
from costfront.decisions.labels import one_per_row
from costfront.estimators.targets import count_rows
from costfront.moba.core.lines import MAX_CLASS_SIZE

_OTHER_ROWS = ("X_unlabeled", "eval_set", "X_val", "y_val")  # arguments of fit that are never split


def split_rows(
    cv: float | str | Splits,
    X: Features,
    counted: IntArray,
    target: LabelArray,
    strata: IntArray,
    random: np.random.RandomState,
    split_params: dict[str, Any],
) -> list[Split]:
    """Split the rows `counted`, which have a label and a weight, with no group on both sides.

    `target` and `strata` have an entry for each counted row. The splits hold positions in X.
    """
    n_rows = count_rows(X)
    class_sizes = np.bincount(strata)
    all_strata = np.zeros(n_rows, dtype=np.int64)
    all_strata[counted] = strata

    def too_few(code: Any) -> ValueError:
        return ValueError(
            f"The class {listing(target[strata == code][:1])} has {class_sizes[code]} examples, "
            f"and cv={cv!r} leaves a part without it. Hold out another share, or add examples."
        )

    groups = None
    if split_params.get("groups") is not None:
        one_per_row(as_groups(split_params["groups"]), n_rows, "groups")
        groups, names = sorted_groups(_safe_indexing(split_params["groups"], counted), len(counted))
        all_groups = np.zeros(n_rows, dtype=np.int64)
        all_groups[counted] = groups

    if isinstance(cv, Real):  # We draw the split ourselves, from the counted rows alone.
        # scikit-learn refuses too few rows too, but names no remedy.
        if not _has_enough(cv, class_sizes):
            raise too_few(class_sizes.argmin())
        drawn = _draw_splits(cv, strata, groups, random)
        splits = [Split(counted[train], counted[held_out]) for train, held_out in drawn]
    else:  # A user's splitter may name rows by their position in X.
        given = check_cv(cv, classifier=True).split(X, all_strata, **split_params)
        splits = [Split(*(_among(counted, part, n_rows) for part in parts)) for parts in given]

    all_held_out = np.concatenate([split.test for split in splits])
    for part in (*(split.train for split in splits), all_held_out):
        sizes_in_part = np.bincount(all_strata[part], minlength=len(class_sizes))
        if not sizes_in_part.all():
            raise too_few(sizes_in_part.argmin())
    if groups is not None:
        for split in splits:
            check_groups_apart(all_groups, names, *split)
    return splits


def _has_enough(cv: float | str | Splits, class_sizes: IntArray) -> bool:
    if isinstance(cv, Integral):
        return bool(class_sizes.min() >= check_count("cv", cv, 2))
    share = check_number("cv", cv, 0, 1, strict=True, hint="It is the share held out.")
    n_held_out = np.ceil(share * class_sizes.sum())
    smaller_part = min(n_held_out, class_sizes.sum() - n_held_out)
    return bool(class_sizes.min() >= 2 and smaller_part >= len(class_sizes))


def _draw_splits(
    cv: Any,
    strata: IntArray,
    groups: IntArray | None,
    random: np.random.RandomState,
) -> Iterable[tuple[IntArray, IntArray]]:
    """`cv` folds if it is an integer, or else one split that holds out the share `cv`."""
    if isinstance(cv, Integral):
        folds = StratifiedKFold if groups is None else StratifiedGroupKFold
        return folds(cv, shuffle=True, random_state=random).split(strata, strata, groups)
    if groups is None:
        return StratifiedShuffleSplit(1, test_size=cv, random_state=random).split(strata, strata)
    is_held_out = _hold_out_groups(cv, strata, groups, random)[groups]
    return [(np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out))]


def _hold_out_groups(
    share: float, strata: IntArray, groups: IntArray, random: np.random.RandomState
) -> BoolArray:
    """Whole groups with about this share of the rows, stratified by each one's rarest class."""
    rarity_of_class = np.bincount(strata).argsort(kind="stable").argsort()
    sizes = np.bincount(groups)
    stratum = np.full(len(sizes), len(rarity_of_class))
    np.minimum.at(stratum, groups, rarity_of_class[strata])

    is_held_out = np.zeros(len(sizes), dtype=bool)
    for rarity in np.unique(stratum):
        members = random.permutation(np.flatnonzero(stratum == rarity))
        rows_so_far = sizes[members].cumsum()
        # The nearest to the share, with a group on each side wherever there are two.
        misses = np.abs(rows_so_far - share * rows_so_far[-1])[:-1]
        if len(misses):
            is_held_out[members[: misses.argmin() + 1]] = True
    return is_held_out


def _among(counted: IntArray, part: Any, n_rows: int) -> IntArray:
    rows = np.arange(n_rows)[part]  # from a mask or a list, too
    return rows[np.isin(rows, counted)]


def take_params(params: dict[str, Any], rows: IntArray, n_rows: int) -> dict[str, Any]:
    """The arguments of a `fit` on some of the rows. Those with an entry per row are cut to them."""
    taken = {name: _safe_indexing(value, rows) for name, value in per_row(params, n_rows).items()}
    return params | taken


def per_row(params: dict[str, Any], n_rows: int) -> dict[str, Any]:
    """The arguments of a `fit` that have an entry for each row."""
    return {name: value for name, value in params.items() if _is_per_row(name, value, n_rows)}


def _is_per_row(name: str, value: object, n_rows: int) -> bool:
    # A Pipeline puts its step's name in front of the argument's.
    if name.endswith(_OTHER_ROWS) or isinstance(value, str | dict):
        return False
    if hasattr(value, "shape"):
        return bool(value.shape[:1] == (n_rows,))
    return isinstance(value, Sized) and len(value) == n_rows


def count_repeats(of_rows: dict[str, Any], of_scorer: dict[str, Any], n_rows: int) -> IntArray:
    """How often each row counts, given the weights among `fit`'s arguments by name.

    `of_rows` are the repeats. Without them each row counts once, unless all the weights meant for
    the scorer alone, `of_scorer`, are 0 for it.
    """
    weights = {name: _read_weights(given, name, n_rows) for name, given in of_rows.items()}
    if not weights:
        others = [_read_weights(given, name, n_rows) for name, given in of_scorer.items()]
        return np.any(others or [np.ones(n_rows)], axis=0).astype(np.int64)

    name, first = next(iter(weights.items()))
    if any((other != first).any() for other in weights.values()):
        raise ValueError(
            f"{' and '.join(weights)} differ, and the thresholds can follow only one. Send the "
            f"others to the scorer alone, by putting estimator__ before their names."
        )
    return _as_repeats(first, name)


def _as_repeats(weights: FloatArray, name: str) -> IntArray:
    counted = weights != 0
    is_count = (weights >= 0) & (weights == np.round(weights))
    if not is_count.all():
        if weights.min() >= 0 and np.ptp(weights[counted]) == 0:
            return counted.astype(np.int64)
        raise ValueError(
            f"{name} holds {weights[is_count.argmin()]:g}, but thresholds and caps count rows, so "
            "a weight is a whole number of repeats. To weigh the scorer alone, pass "
            f"estimator__{name}. To weigh a class in the choice of rule, use select."
        )
    if weights.sum() > MAX_CLASS_SIZE:
        raise TooLargeError(
            f"{name} repeats the rows {weights.sum():,.0f} times in all, and the limit is "
            f"{MAX_CLASS_SIZE:,}. Use smaller whole numbers, or weigh the scorer alone with "
            f"estimator__{name}."
        )
    return weights.astype(np.int64)


def _read_weights(given: ArrayLike, name: str, n_rows: int) -> FloatArray:
    check_numbers(given, name)
    weights = np.asarray(given, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.size != n_rows or not np.isfinite(weights).all():
        raise ValueError(f"{name} needs a finite weight for each of the {n_rows:,} rows.")
    return weights.ravel()
