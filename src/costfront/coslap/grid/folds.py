"""The folds of a cross-validation, from the user's `cv` and `groups`."""

from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv

from costfront.common.checks import check_count
from costfront.common.types import BoolArray, FloatArray, Splits
from costfront.decisions.grouped import Split, check_groups_apart, sorted_groups
from costfront.decisions.labels import Labels


def make_folds(
    cv: Splits, seed: int | None, X: FloatArray, positive: BoolArray, labels: Labels, groups: Any
) -> list[Split]:
    """Folds that each train on both classes, and that between them score both."""
    n_groups = None
    split_options = {}
    if groups is not None:
        codes, names = sorted_groups(groups, len(X))
        n_groups = len(names)
        split_options["groups"] = names[codes]
    if np.isscalar(cv):
        cv = _stratified_splitter(check_count("cv", cv, 2), seed, positive, labels, n_groups)

    numbers = np.arange(len(X))  # a splitter may give masks
    splits = check_cv(cv).split(X, positive, **split_options)
    folds = [Split(numbers[train], numbers[test]) for train, test in splits]

    is_scored = np.zeros(len(X), dtype=bool)
    for fold in folds:
        is_scored[fold.test] = True
        if groups is not None:
            check_groups_apart(codes, names, *fold)
    trains_on_one_class = any(lacks_a_class(positive[fold.train]) for fold in folds)
    if trains_on_one_class or lacks_a_class(positive[is_scored]):
        raise ValueError("cv leaves a class out of a training part or unscored. Stratify it.")
    return folds


def lacks_a_class(positive: BoolArray) -> bool:
    """Whether there is no positive or no negative."""
    return bool(positive.all() or not positive.any())


def _stratified_splitter(
    n_folds: int, seed: int | None, positive: BoolArray, labels: Labels, n_groups: int | None
) -> Any:
    for label, count in zip(labels, np.bincount(positive), strict=True):
        if count < n_folds:
            raise ValueError(
                f"The class {label!r} has {count} examples, too few for cv={n_folds}: a fold "
                "needs one. Lower cv, or add examples."
            )
    random = np.random.RandomState(seed)  # For None, scikit-learn would use the global one.
    if n_groups is None:
        return StratifiedKFold(n_folds, shuffle=True, random_state=random)
    if n_groups < n_folds:
        raise ValueError(f"There are {n_groups} groups, too few for cv={n_folds}. Lower cv.")
    return StratifiedGroupKFold(n_folds, shuffle=True, random_state=random)
