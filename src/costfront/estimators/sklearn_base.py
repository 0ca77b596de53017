"""scikit-learn's base classes, declared for type checkers, to which they are otherwise `Any`."""

# mypy: disable-error-code=empty-body
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
from sklearn.utils import Tags

from costfront.common.types import Features, LabelArray

if not TYPE_CHECKING:
    from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
    from sklearn.compose import ColumnTransformer
else:

    class BaseEstimator:
        n_features_in_: int
        feature_names_in_: LabelArray
        get_metadata_routing: Callable[..., Any]

        def get_params(self, deep: bool = True) -> dict[str, Any]: ...
        def set_params(self, **params: object) -> Self: ...
        def set_fit_request(self, **requests: bool | str | None) -> Self: ...
        def set_score_request(self, **requests: bool | str | None) -> Self: ...
        def __sklearn_tags__(self) -> Tags: ...
        def __getstate__(self) -> dict[str, Any]: ...
        def __setstate__(self, state: dict[str, Any]) -> None: ...

    class ClassifierMixin:
        classes_: LabelArray

    class MetaEstimatorMixin: ...

    class ColumnTransformer(BaseEstimator):
        transformers_: list[tuple[str, Any, list[str]]]
        named_transformers_: dict[str, Any]

        def __init__(self, transformers: object, **options: object) -> None: ...
        def fit(self, X: Features, y: object = None) -> Self: ...
        def fit_transform(self, X: Features, y: object = None) -> pd.DataFrame: ...
        def transform(self, X: Features) -> pd.DataFrame: ...
        def get_feature_names_out(self) -> LabelArray: ...
        def set_output(self, *, transform: str | None = None) -> Self: ...


__all__ = ["BaseEstimator", "ClassifierMixin", "ColumnTransformer", "MetaEstimatorMixin"]
