"""From a table with categories and gaps to scaled numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils.validation import check_is_fitted

from costfront.common.checks import check_count, listing
from costfront.common.conditions import warn
from costfront.common.stored import Stored
from costfront.datasets import preprocess_checks as checks
from costfront.decisions.spellings import find_names, is_declared, usual_spellings

_MIN_ROWS_FOR_UNSEEN = 20  # Fewer rows may all hold new categories by chance.


class Preprocessor(Stored, ColumnTransformer):
    """What `make_preprocessor` returns.

    A `ColumnTransformer` that checks its table, and also takes one with no rows, as
    `Dataset.X_unlabeled` may be.
    """

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Decide which columns are numbers, fit to them and the others, and transform them."""
        X = checks.as_table(X)
        checks.refuse_times(X)
        checks.convert_numbers(X, checks.find_numbers(X))
        text = as_text(X.select_dtypes(exclude="number"))
        checks.warn_of_identifiers(text)
        spellings = {name: _spellings(X[name], column) for name, column in text.items()}
        self.spellings_ = _with_distinct_features(spellings, X.columns.difference(text.columns))
        self._respell(X)
        return super().fit_transform(X, y, **params)

    def transform(self, X: Any, **params: Any) -> Any:
        """Transform rows, with each column of the kind that it had in fitting."""
        if X is None:
            return None
        check_is_fitted(self)
        if len(X) == 0:
            return pd.DataFrame(columns=self.get_feature_names_out(), dtype=float)
        # Release 0.1 took integer names for positions, and stored no names for them.
        X = checks.as_table(X, rename=hasattr(self, "feature_names_in_"))
        _, _, numeric = self.transformers_[0]
        _, encoding_steps, categorical = self.transformers_[1]
        checks.refuse_times(X.loc[:, X.columns.isin([*numeric, *categorical])])
        checks.convert_numbers(X, numeric)
        self._respell(X)
        numbers = super().transform(X, **params)

        # The encoder is never fitted where there is no categorical column.
        known_categories = getattr(encoding_steps[-1], "categories_", ())
        for name, known in zip(categorical, known_categories, strict=True):
            values = set(as_text(X[[name]])[name])
            if len(X) >= _MIN_ROWS_FOR_UNSEEN and values.isdisjoint(known):
                warn(
                    f"No value of {name!r} was seen in fitting, so the column is ignored. Spell "
                    f"its values as then, such as {listing(known[:3])}, or drop it."
                )
        return numbers

    def _respell(self, X: pd.DataFrame) -> None:
        """Write each category, in place, as it was spelled in fitting."""
        for name, categories in self.spellings_.items():
            if name not in X:
                continue
            known = list(categories)
            typed = as_text(X[[name]])[name].to_numpy()
            found = find_names(typed, known)
            if X[name].dtype.kind in "iuf":
                found = np.where(found < 0, find_names(X[name].to_numpy(object), known), found)
            encoded = np.array(list(categories.values()), dtype=object)
            X[name] = np.where(found < 0, typed, encoded[found])

    def pickled_state(self) -> dict[str, Any]:
        # scikit-learn cannot transform without its own private attributes.
        return dict(ColumnTransformer.__getstate__(self))

    def restore_state(self, state: dict[str, Any]) -> None:
        # One that was fitted before spellings were matched goes on taking them as they stand.
        ColumnTransformer.__setstate__(self, {"spellings_": {}} | state)


def make_preprocessor(*, max_categories: int = 50) -> ColumnTransformer:
    """A scikit-learn transformer from a DataFrame to a DataFrame of finite numbers.

    A column of numbers has its gaps filled with the median and is standardised, also where they
    are held as objects or text. Any other, and every `category` column, is one-hot encoded, with
    "missing" as a category. Values that differ only in letter case or spacing are one category,
    unless a `category` column holds both. Fit it on the training rows, then transform the test rows
    and the unlabeled rows with it.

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
        Of a column that looks like IDs or dates, and of one whose values are all new.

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
    """How each category is encoded: as it is, with a ' added where its feature's name is taken."""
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


def _spell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    if text.lower() in ("true", "false"):
        return text.lower()
    return text


def feature_name(feature: str, category: Any) -> str:
    """The name of a one-hot column."""
    return f"{feature}={category}"


# Preprocessors stored by release 0.1 know the two functions by these names.
_as_text = as_text
_feature_name = feature_name
