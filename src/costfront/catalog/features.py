"""From a [preprocessing] table to the rows of a CosLapLR problem."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from costfront._checks import check_choice, check_count
from costfront._typing import BoolArray, IntArray
from costfront.catalog.keys import Spec, check_keys
from costfront.datasets import Dataset, make_preprocessor
from costfront.datasets.preprocess import as_text
from costfront.datasets.readers.shared.column_roles import find_column

_OWN_KEYS = {"standard": (), "none": (), "one-hot": ("cross",), "substrings": ("lengths",)}


def table_rows(data: Dataset, steps: Spec) -> tuple[Any, IntArray, Any]:
    """X, y and the unlabeled rows of a table."""
    method = check_choice("method", steps.get("method", "standard"), _OWN_KEYS)
    check_keys("key", steps, ("method", "unlabeled_every", *_OWN_KEYS[method]))
    X, y, U = data.X, data.y, data.X_unlabeled
    if (hidden := _hidden(len(y), steps)).any():
        X, y, U = X[~hidden], y[~hidden], pd.concat([U, X[hidden]])
    if method == "none":
        return X, y, U
    if method == "standard":
        preprocessor = make_preprocessor()
        return preprocessor.fit_transform(X), y, preprocessor.transform(U)
    table = pd.concat([X, U]) if len(U) else X
    if method == "one-hot":
        rows = _one_hot(table, steps.get("cross"))
    else:
        rows = _substrings(table, steps.get("lengths"))
    return (rows[: len(y)], y, rows[len(y) :]) if len(U) else (rows, y, None)


def libsvm_rows(X: sparse.csr_array, y: IntArray, steps: Spec) -> tuple[Any, IntArray, Any]:
    """X, y and the unlabeled rows of a LIBSVM file."""
    check_keys("key", steps, ("method", "unlabeled_every"))
    if steps.get("method", "none") != "none":
        raise ValueError(
            f"method = {steps['method']!r} is for tables. A LIBSVM file is used as it is, so that "
            "it stays sparse. Delete the key."
        )
    hidden = _hidden(len(y), steps)
    return (X[~hidden], y[~hidden], X[hidden]) if hidden.any() else (X, y, None)


def _hidden(n: int, steps: Spec) -> BoolArray:
    hidden = np.zeros(n, dtype=bool)
    if "unlabeled_every" in steps:  # no random numbers, whose stream a NumPy release may change
        hidden[:: check_count("unlabeled_every", steps["unlabeled_every"], 2)] = True
    return hidden


def _one_hot(table: pd.DataFrame, cross: Any) -> sparse.csr_array:
    """A column for each value that occurs, and for each that occurs with a value of `cross`."""
    codes = [_ranks(column) for _, column in table.items()]
    if cross is not None:
        k = find_column("cross", cross, list(table.columns))
        others = codes[:k] + codes[k + 1 :]
        codes += [_ranks(codes[k] * (other.max() + 1) + other) for other in others]
    starts = np.cumsum([0, *(column.max() + 1 for column in codes)])
    # liblinear takes only 32-bit indices.
    index = np.int32 if len(table) * len(codes) < 2**31 else np.int64
    indices = (np.column_stack(codes) + starts[:-1]).astype(index).ravel()
    pointers = np.arange(0, len(indices) + 1, len(codes), dtype=index)
    return sparse.csr_array((np.ones(len(indices)), indices, pointers), (len(table), starts[-1]))


def _ranks(values: Any) -> IntArray:
    return np.asarray(pd.factorize(values, sort=True, use_na_sentinel=False)[0], dtype=np.int64)


def _substrings(table: pd.DataFrame, lengths: Any) -> sparse.csr_array:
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
