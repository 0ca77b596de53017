"""From a [preprocessing] table to the rows of a CosLapLR problem."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder

from costfront.catalog.recipe import Spec, check_keys
from costfront.common.checks import check_choice, check_count
from costfront.common.types import BoolArray, IntArray
from costfront.datasets import Dataset
from costfront.datasets.preprocess import as_text, make_preprocessor
from costfront.datasets.readers.shared.column_roles import Column, find_column

# Each preprocessing method, and the keys of [preprocessing] that only that method takes.
_OWN_KEYS = {"standard": (), "none": (), "one-hot": ("cross",), "substrings": ("lengths",)}


def table_rows(data: Dataset, steps: Spec) -> tuple[Any, IntArray, Any]:
    """X, y and the unlabeled rows of a table."""
    method = check_choice("method", steps.get("method", "standard"), _OWN_KEYS)
    check_keys("key", steps, ("method", "unlabeled_every", *_OWN_KEYS[method]))
    X = data.X
    y = data.y
    unlabeled = data.X_unlabeled
    hidden = _hidden_labels(len(y), steps)
    if hidden.any():
        unlabeled = pd.concat([unlabeled, X[hidden]])
        X = X[~hidden]
        y = y[~hidden]

    if method == "none":
        return X, y, unlabeled
    if method == "standard":
        preprocessor = make_preprocessor()
        return preprocessor.fit_transform(X), y, preprocessor.encode(unlabeled)
    if len(unlabeled) == 0:
        return _sparse_rows(X, steps), y, None
    # Encoded together, so that both parts get the same columns.
    rows = _sparse_rows(pd.concat([X, unlabeled]), steps)
    return rows[: len(y)], y, rows[len(y) :]


def libsvm_rows(X: sparse.csr_array, y: IntArray, steps: Spec) -> tuple[Any, IntArray, Any]:
    """X, y and the unlabeled rows of a LIBSVM file."""
    check_keys("key", steps, ("method", "unlabeled_every"))
    if steps.get("method", "none") != "none":
        raise ValueError(
            f"method = {steps['method']!r} is for tables. A LIBSVM file is used as it is, so that "
            "it stays sparse. Delete the key."
        )
    hidden = _hidden_labels(len(y), steps)
    if not hidden.any():
        return X, y, None
    return X[~hidden], y[~hidden], X[hidden]


def _sparse_rows(table: pd.DataFrame, steps: Spec) -> sparse.csr_array:
    if steps["method"] == "one-hot":
        return _one_hot(table, steps.get("cross"))
    return _substrings(table, steps.get("lengths"))


def _hidden_labels(n: int, steps: Spec) -> BoolArray:
    hidden = np.zeros(n, dtype=bool)
    if "unlabeled_every" in steps:  # no random numbers, whose stream a NumPy release may change
        every = check_count("unlabeled_every", steps["unlabeled_every"], 2)
        hidden[::every] = True
    return hidden


def _one_hot(table: pd.DataFrame, cross: Column | None) -> sparse.csr_array:
    """One-hot encode each column, and also each other column's pairs with the column `cross`."""
    codes = [_ranks(column) for _, column in table.items()]
    if cross is not None:
        k = find_column("cross", cross, list(table.columns))
        others = codes[:k] + codes[k + 1 :]
        for other in others:
            pairs = codes[k] * (other.max() + 1) + other
            codes.append(_ranks(pairs))

    return sparse.csr_array(OneHotEncoder().fit_transform(np.column_stack(codes)))


def _ranks(values: Any) -> IntArray:
    codes, _ = pd.factorize(values, sort=True, use_na_sentinel=False)
    return np.asarray(codes, dtype=np.int64)


def _substrings(table: pd.DataFrame, lengths: object) -> sparse.csr_array:
    """TF-IDF of the substrings of each row's cells, joined."""
    if not isinstance(lengths, list) or len(lengths) != 2:
        raise ValueError(
            f'"substrings" needs lengths = [shortest, longest], such as [3, 8]. Got {lengths!r}.'
        )
    shortest = check_count("The shortest of lengths", lengths[0])
    longest = check_count("The longest of lengths", lengths[1], shortest)
    texts = ["".join(row) for row in as_text(table).to_numpy()]
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(shortest, longest), lowercase=False)
    return sparse.csr_array(vectorizer.fit_transform(texts).sorted_indices())
