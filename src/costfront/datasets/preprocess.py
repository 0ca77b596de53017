"""From a table with categories and gaps to scaled numbers."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted

from costfront.common.checks import check_count, listing
from costfront.common.stored import Stored
from costfront.common.types import BoolArray, Features, IntArray, Label
from costfront.datasets import preprocess_checks as checks
from costfront.datasets.readers.shared.cells import is_gap, label_key
from costfront.decisions.spellings import (
    TRUTH_VALUES,
    find_names,
    is_declared,
    usual_spellings,
    with_fitted_names,
)
from costfront.estimators.sklearn_base import ColumnTransformer


class Preprocessor(Stored, ColumnTransformer):
    """What `make_preprocessor` returns.

    A `ColumnTransformer` that checks its table, and also takes one with no rows, as
    `Dataset.X_unlabeled` may be.
    """

    def fit_transform(self, X: Features, y: object = None, **params: Any) -> Any:
        """Decide which columns are numbers, fit to them and the others, and transform them."""
        X = checks.as_table(X)
        checks.refuse_times(X)
        checks.convert_numbers(X, checks.find_numbers(X))
        text = as_text(X.select_dtypes(exclude="number"))
        checks.warn_of_identifiers(text)
        spellings = {name: _spellings(X[name], text[name]) for name in text.columns}
        self.spellings_ = _with_distinct_features(spellings, X.columns.difference(text.columns))
        X = self._respelled(X)

        # For each column, estimate the chances that a new row's cell is empty, and that it holds a
        # new category. Good-Turing takes the second as the share of rows with a unique category.
        self.usual_shares_ = {}
        for name, column in X.items():
            n_alone = (column.value_counts() == 1).sum() if name in spellings else 0
            counts = np.array([_is_empty(column).sum(), n_alone])
            self.usual_shares_[name] = ((counts + 1) / (len(X) + 2)).tolist()
        return super().fit_transform(X, y, **params)

    def transform(self, X: Features | None, **params: Any) -> Any:
        """Transform rows, with each column of the kind that it had in fitting."""
        if X is None:
            return None
        table = self._as_fitted(X)
        for name, column in table.items():
            if name in self.usual_shares_:
                self._refuse_change(str(name), column)
        return self._encode(table, **params)

    def encode(self, X: Features) -> Any:
        """As `transform`, but accepting columns that are mostly empty or of new categories."""
        return self._encode(self._as_fitted(X))

    def _encode(self, X: pd.DataFrame, **params: Any) -> Any:
        if len(X) == 0:
            return pd.DataFrame(columns=self.get_feature_names_out(), dtype=float)
        return super().transform(X, **params)

    def _as_fitted(self, X: Features) -> pd.DataFrame:
        """The rows with each column's name, kind and spellings as they were in fitting."""
        check_is_fitted(self)
        # Release 0.1 took integer names for positions, and stored no names for them.
        table = checks.as_table(X, rename=hasattr(self, "feature_names_in_"))
        table = with_fitted_names(table, self)
        (_, _, numeric), (_, _, categorical), *_ = self.transformers_
        checks.refuse_times(table.loc[:, table.columns.isin([*numeric, *categorical])])
        checks.convert_numbers(table, numeric)
        return self._respelled(table)

    def _respelled(self, X: pd.DataFrame) -> pd.DataFrame:
        """Write each category, in place, as it was spelled in fitting."""
        for name, categories in self.spellings_.items():
            if name not in X:
                continue
            codes, values = pd.factorize(X[name], use_na_sentinel=False)
            typed = ["?" if pd.isna(value) else _spell(value) for value in values]
            found = _find_categories(name, typed, list(categories), X[name].dtype.kind in "iuf")
            encoded = np.array(list(categories.values()), dtype=object)
            X[name] = np.where(found < 0, np.array(typed, dtype=object), encoded[found])[codes]
        return X

    def _refuse_change(self, name: str, column: pd.Series) -> None:
        """Refuse a column that is empty, or of unseen categories, far more often than expected."""
        empty_share, new_share = self.usual_shares_[name]
        is_empty = _is_empty(column)
        if checks.is_beyond_chance(is_empty, empty_share):
            raise ValueError(
                f"{name!r} is empty in {is_empty.sum():,} of these {len(column):,} rows, against "
                f"{empty_share:.0%} in fitting. Fill it in, or fit again without that column."
            )
        if name not in self.spellings_:
            return
        filled = column[~is_empty]
        is_new = ~filled.isin(self.spellings_[name].values()).to_numpy()
        if checks.is_beyond_chance(is_new, new_share):
            raise ValueError(
                f"{name!r} holds categories that were not seen in fitting in {is_new.sum():,} of "
                f"these {len(column):,} rows, such as {listing(filled[is_new].unique(), 3)}. Spell "
                f"them as then, such as {listing(self.spellings_[name], 3)}, or fit again without "
                "that column."
            )

    def pickled_state(self) -> dict[str, Any]:
        # scikit-learn cannot transform without its own private attributes.
        return dict(ColumnTransformer.__getstate__(self))

    def restore_state(self, state: dict[str, Any]) -> None:
        # A preprocessor that an older release fitted lacks these two attributes, and works without.
        ColumnTransformer.__setstate__(self, {"spellings_": {}, "usual_shares_": {}} | state)
        if "transformers_" in state:  # Fitted under scikit-learn 1.6, it lacks what 1.8 asks for.
            (_, numbers, _), *_ = self.transformers_
            vars(numbers[0]).setdefault("_fill_dtype", np.dtype(float))


def make_preprocessor(*, max_categories: int = 50) -> Preprocessor:
    """A scikit-learn transformer from a DataFrame to a DataFrame of finite numbers.

    A column of numbers has its gaps filled with the median and is standardised, also where they are
    held as objects or text. Any other, and every `category` column, is one-hot encoded, with
    "missing" as a category. Values that differ only in letter case or spacing are one category,
    unless a `category` column holds both. Fit it on the training rows, then transform the test rows
    and the unlabeled rows with it. `transform` refuses 20 rows or more in which a column is mostly
    empty, or mostly of new categories, if the training rows show that this cannot be chance.

    Parameters
    ----------
    max_categories : int
        The most columns that one feature becomes. The rarest categories then share the last,
        together with those that were not seen in fitting. Otherwise an unseen one is all 0.

    Returns
    -------
    ColumnTransformer
        Not yet fitted. Its output has the numbers first, then a column per category.

    Warns
    -----
    CostfrontWarning
        Of a column that looks like IDs.

    Examples
    --------
    >>> import pandas as pd
    >>> from costfront.datasets import make_preprocessor
    >>> train = pd.DataFrame({"age": [10, 30], "flag": ["Malta", "Togo"]})
    >>> new = pd.DataFrame({"age": [40, None], "flag": ["Togo", "Peru"]})
    >>> make_preprocessor().fit(train).transform(new)
       age  flag=Malta  flag=Togo
    0  2.0         0.0        1.0
    1  0.0         0.0        0.0
    """
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        max_categories=check_count("max_categories", max_categories, 2),
        sparse_output=False,
        feature_name_combiner=feature_name,
    )
    categories = make_pipeline(
        FunctionTransformer(as_text, feature_names_out="one-to-one"), encoder
    )
    parts = [
        ("numbers", numbers, make_column_selector(dtype_include="number")),
        ("categories", categories, make_column_selector(dtype_exclude="number")),
    ]
    return Preprocessor(parts, verbose_feature_names_out=False).set_output(transform="pandas")


def _is_empty(column: pd.Series) -> BoolArray:
    """Which cells are empty, in a column of numbers or one that `_respelled` has rewritten."""
    return (column.isna() if column.dtype.kind in "iufc" else column.isin(["?", ""])).to_numpy()


def _find_categories(name: str, typed: list[str], known: list[str], as_numbers: bool) -> IntArray:
    """Each value's position among a column's categories, or -1.

    `as_numbers` says that the column was parsed as numbers, so 7 may stand for "007", NaN for "NA".
    """

    def meaning(text: str) -> float | str:
        return "?" if is_gap(text) else TRUTH_VALUES.get(text, label_key(text))

    found = find_names(typed, known)
    by_meaning = defaultdict(list)
    for position, category in enumerate(known):
        by_meaning[meaning(category)].append(position)
    for k in np.flatnonzero(found < 0):
        is_truth = TRUTH_VALUES.keys() & {typed[k], *known}
        candidates = by_meaning[meaning(typed[k])] if as_numbers or is_truth else []
        if len(candidates) > 1:
            raise ValueError(
                f"{name!r} came as numbers, so {typed[k]} may be any of the categories "
                f"{listing([known[j] for j in candidates])}. Read it with categorical=[{name!r}]."
            )
        found[k] = candidates[0] if candidates else -1
    return found


def _spellings(column: pd.Series, text: pd.Series) -> list[str]:
    """The categories of a column: all that it declares, or the commonest spelling of each."""
    if is_declared(column):
        return list(dict.fromkeys([*map(_spell, column.cat.categories), *text.unique()]))
    counts = text.value_counts()
    names = counts.index.tolist()
    return [names[k] for k in np.unique(usual_spellings(names, counts.to_numpy()))]


def _with_distinct_features(
    spellings: dict[str, list[str]], numeric: Iterable[str]
) -> dict[str, dict[str, str]]:
    """The text to encode for each category: itself, plus ' if its one-hot name is taken."""
    taken = set(numeric)
    encodings: dict[str, dict[str, str]] = {name: {} for name in spellings}
    for name, categories in spellings.items():
        for category in categories:
            encoded = category
            while feature_name(name, encoded) in taken:
                encoded += "'"
            taken.add(feature_name(name, encoded))
            encodings[name][category] = encoded
    return encodings


def as_text(X: pd.DataFrame) -> pd.DataFrame:
    """One spelling for each category and one for gaps, whichever reader typed the column."""
    columns = {}
    for name, column in X.items():
        codes, values = pd.factorize(column)
        texts = [*map(_spell, values), "?"]  # A gap has the code -1, which picks the last.
        columns[name] = np.array(texts, dtype=object)[codes]
    return pd.DataFrame(columns, X.index, dtype=object)


def _spell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    if text.lower() in TRUTH_VALUES:
        return text.lower()
    return text


def feature_name(feature: str, category: Label) -> str:
    """The name of a one-hot column."""
    return f"{feature}={category}"


# Preprocessors stored by release 0.1 know the two functions by these names.
_as_text = as_text
_feature_name = feature_name
