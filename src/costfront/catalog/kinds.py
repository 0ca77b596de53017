"""Each kind of problem file, and how its problem is built."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from costfront.catalog.data import load_classes, load_libsvm, load_with_groups, load_with_label
from costfront.catalog.features import libsvm_rows, table_rows
from costfront.catalog.fronts import attach_front, stored_tradeoff
from costfront.catalog.recipe import Recipe, Spec
from costfront.common.checks import listing
from costfront.common.types import Label
from costfront.coslap.classwise.capped import CappedProblem
from costfront.coslap.classwise.tradeoff import TradeoffProblem
from costfront.coslap.problem import CosLapLRProblem
from costfront.datasets import Dataset
from costfront.datasets.readers.libsvm import is_libsvm_file
from costfront.datasets.readers.shared.cells import label_key
from costfront.moba.grouped.problem import GroupedMOBAProblem
from costfront.moba.multiclass.problem import MulticlassMOBAProblem
from costfront.moba.one_pair.problem import MOBAProblem


def coslap_arguments(recipe: Recipe) -> Spec:
    """All arguments of a CosLapLR problem, by name, and the cap of a capped one."""
    more = ["cap"] if recipe.spec["kind"] == "capped" else []
    settings = recipe.settings(CosLapLRProblem, *more)
    steps = recipe.spec["preprocessing"]
    file = recipe.spec["data"].get("file")
    if file is not None and is_libsvm_file(recipe.locate(file)):
        X, y = load_libsvm(recipe)
        X, y, unlabeled = libsvm_rows(X, y, steps)
        settings["pos_label"] = None
    else:
        data, settings["pos_label"] = load_with_label(recipe, recipe.spec["data"])
        X, y, unlabeled = table_rows(data, steps)
    return {"X": X, "y": y, "X_unlabeled": unlabeled} | settings


def _build_coslap(recipe: Recipe) -> CosLapLRProblem:
    arguments = coslap_arguments(recipe)
    if recipe.spec["kind"] == "sparse" and not sparse.issparse(arguments["X"]):
        raise ValueError(
            'kind = "sparse" needs sparse rows. Name a LIBSVM file, or write method = "one-hot" or '
            '"substrings" under [preprocessing]. For dense rows, write kind = "coslap".'
        )
    if recipe.spec["kind"] == "l1" and "l1" not in arguments:
        raise ValueError(
            'kind = "l1" needs the weight of its L1 term. Write l1 = 0.001, say, under [settings].'
        )
    return CosLapLRProblem(**arguments)


def _build_tradeoff(recipe: Recipe) -> TradeoffProblem:
    problem = _build_coslap(recipe)
    return stored_tradeoff(problem, recipe.path) or problem.tradeoff()


def _build_capped(recipe: Recipe) -> CappedProblem:
    arguments: Spec = {"fit_intercept": True} | coslap_arguments(recipe)
    if "cap" not in arguments:
        raise ValueError('kind = "capped" needs its cap. Write cap = 0.1, say, under [settings].')
    cap = arguments.pop("cap")
    return CosLapLRProblem(**arguments).capped(cap)


def _build_moba(recipe: Recipe) -> MOBAProblem:
    settings = _moba_settings(recipe, MOBAProblem)
    data, settings["pos_label"] = load_with_label(recipe, recipe.spec["data"])
    return MOBAProblem(_scores(data), data.y, **settings)


def _build_grouped(recipe: Recipe) -> GroupedMOBAProblem:
    settings = _moba_settings(recipe, GroupedMOBAProblem)
    data, settings["pos_label"], groups = load_with_groups(recipe)
    problem = GroupedMOBAProblem(_scores(data), data.y, groups, **settings)
    attach_front(problem, recipe.path)
    return problem


def _build_multiclass(recipe: Recipe) -> MulticlassMOBAProblem:
    settings = _moba_settings(recipe, MulticlassMOBAProblem)
    X, y = load_classes(recipe)
    classes = np.unique(y).tolist()
    caps = settings.get("max_reject_class")
    if isinstance(caps, dict):
        capped = _as_labels(caps, classes)
        settings["max_reject_class"] = dict(zip(capped, caps.values(), strict=True))
    problem = MulticlassMOBAProblem(_class_scores(X, classes), y, **settings)
    attach_front(problem, recipe.path)
    return problem


KINDS: dict[str, Callable[[Recipe], Any]] = {
    "coslap": _build_coslap,
    "moba": _build_moba,
    "grouped": _build_grouped,
    "multiclass": _build_multiclass,
    "sparse": _build_coslap,
    "l1": _build_coslap,
    "large": _build_grouped,
    "tradeoff": _build_tradeoff,
    "capped": _build_capped,
}


def _moba_settings(recipe: Recipe, problem: Callable[..., object]) -> Spec:
    settings = recipe.settings(problem)
    if recipe.spec["preprocessing"]:
        raise ValueError(
            "[preprocessing] has no meaning in a MOBA file, whose scores are used as they "
            'are. Delete the table, or write kind = "coslap".'
        )
    return settings


def _scores(data: Dataset) -> pd.Series:
    if data.X.shape[1] != 1:
        raise ValueError(
            f"A MOBA file needs one column of scores beside the labels, and this has "
            f"{listing(data.X.columns)}. Name the others in drop."
        )
    return data.X.iloc[:, 0]


def _class_scores(X: pd.DataFrame, classes: list[Label]) -> pd.DataFrame:
    if X.shape[1] != len(classes) or X.select_dtypes("number").shape != X.shape:
        raise ValueError(
            f"A multi-class file needs a column of numbers for each class, {listing(classes)}, "
            f"and this has {listing(X.columns)}. Name other columns in drop, and the labels in "
            "target. Every class needs a labeled row."
        )
    return X.set_axis(_as_labels(X.columns, classes), axis=1)


def _as_labels(names: Iterable[Label], classes: list[Label]) -> list[Any]:
    """Match TOML keys or headers, which are always text, to classes. Other names stay the same."""
    class_of = {label_key(str(label)): label for label in classes}
    found = []
    for name in names:
        if name in classes:
            found.append(name)
        else:
            found.append(class_of.get(label_key(str(name)), name))
    if len(set(found)) < len(found):
        raise ValueError(f"{listing(names)} name one class twice. Name each class once.")
    return found
