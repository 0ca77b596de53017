"""Names of groups and categories, which people type in more than one way."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from costfront.common.types import Features, IntArray, Label

Given = TypeVar("Given", bound=Features)

TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def spelling_key(name: Label) -> Any:
    """A key that is equal for names that differ only in letter case, spacing or Unicode form."""
    if isinstance(name, tuple):
        return tuple(map(spelling_key, name))
    if not isinstance(name, str):
        return name
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def usual_spellings(names: Sequence[Label], counts: NDArray[np.integer]) -> IntArray:
    """For each of some distinct names, the position of its commonest spelling."""

    def rank(k: int) -> tuple[Any, ...]:
        # Of equally common ones the tidiest wins, so that the order of the rows does not matter.
        text = str(names[k])
        return -counts[k], text != " ".join(text.split()), not text.istitle(), text

    usual = np.arange(len(names))
    for positions in _by_key(names).values():
        if len(positions) > 1:
            usual[positions] = min(positions, key=rank)
    return usual


def find_names(names: Any, known: Sequence[Label]) -> IntArray:
    """Each name's position among the known ones, or -1.

    Without an exact match, a name matches a known name with the same `spelling_key`. Failing that,
    a number matches text that spells it, as 7 does "007". An ambiguous match counts as none.
    """
    codes, distinct = pd.factorize(_index(names), use_na_sentinel=False)
    positions = _index(known).get_indexer(distinct)
    unknown = np.flatnonzero(positions < 0)
    if len(unknown):
        spellings = _by_key(known)
        by_number = _by_key([_as_number(name) for name in known])
        for k in unknown.tolist():
            name = distinct[k]
            same_number = by_number.get(_as_number(name), [])
            others = spellings.get(spelling_key(name)) or [
                j for j in same_number if isinstance(known[j], str) != isinstance(name, str)
            ]
            if len(others) == 1:
                positions[k] = others[0]
    return positions[codes]


def with_fitted_names(X: Given, fitted: object) -> Given | pd.DataFrame:
    """The table with its column names as in fitting, where they differ only in case or spacing."""
    known = getattr(fitted, "feature_names_in_", None)
    if known is None or not isinstance(X, pd.DataFrame):
        return X
    missing = [name for name in known if name not in X.columns]
    if not missing:
        return X
    others = X.columns.difference(known, sort=False)
    found = find_names(missing, others.tolist()).tolist()
    renamed = {others[k]: name for k, name in zip(found, missing, strict=True) if k >= 0}
    return X.rename(columns=renamed)


def is_declared(names: object) -> bool:
    """Whether a column has the dtype `category`, whose values are taken as they stand."""
    return isinstance(getattr(names, "dtype", None), pd.CategoricalDtype)


def declare(names: Any) -> pd.Categorical:
    """The names with the dtype `category`, so that different spellings are not merged."""
    codes, distinct = pd.factorize(_index(names))
    return pd.Categorical.from_codes(codes, distinct)


def _as_number(name: Label) -> Any:
    if not isinstance(name, str):
        return name
    with suppress(ValueError):
        return float(name)
    return TRUTH_VALUES.get(name.lower(), name)


def _by_key(names: Sequence[Label]) -> dict[Any, list[int]]:
    positions = defaultdict(list)
    for k, name in enumerate(names):
        positions[spelling_key(name)].append(k)
    return positions


def _index(names: Any) -> pd.Index:
    return pd.Index(names, dtype=object, tupleize_cols=False)
