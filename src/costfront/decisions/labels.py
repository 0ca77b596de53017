"""Two-class labels, and the scores that go with them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from costfront.common.checks import listing, read_only
from costfront.common.conditions import NotBinaryError
from costfront.common.tables import (
    as_pandas,
    check_aligned,
    check_dense,
    check_numbers,
    check_unmasked,
)
from costfront.common.types import BoolArray, FloatArray, IntArray, Label, LabelArray
from costfront.decisions.positive_class import default_positive, rarity_overruled_order


class Labels(NamedTuple):
    """The two classes as the user spells them."""

    negative: Any
    positive: Any


def encode_labels(
    y: ArrayLike, n_rows: int, pos_label: Label = None, known: Labels | None = None
) -> tuple[BoolArray, Labels]:
    """Mark the positives in y. With `known` labels, y may lack one of the two.

    `pos_label` is a label; "minority", for the rarer class; or None, for `default_positive`.
    """
    values = label_column(y, n_rows)
    classes = _distinct(values)
    if known is not None and pos_label is None:
        check_known(classes, known)
        labels = known
    else:
        labels = _choose_positive(values, _two_classes(classes), pos_label)
    return np.asarray(values == labels.positive, dtype=bool), labels


def labeled_scores(
    scores: ArrayLike, y: ArrayLike, pos_label: Label = None, known: Labels | None = None
) -> tuple[FloatArray, BoolArray, Labels]:
    """Checked scores, the positives among them, and the two labels."""
    check_aligned(scores=scores, y=y)
    values = check_scores(scores)
    positive, labels = encode_labels(y, len(values), pos_label, known)
    if pos_label is None and known is None and rarity_overruled_order(*labels):
        _refuse_backwards(values, positive, labels)
    return values, positive, labels


def ranks_backwards(auc: float, n_pos: int, n_neg: int) -> bool:
    """Whether negatives outrank positives by more than chance explains."""
    # The standard deviation of the AUC of scores that say nothing (Mann and Whitney).
    noise = np.sqrt((n_pos + n_neg + 1) / (12 * n_pos * n_neg))
    return bool(auc < 0.5 - min(3 * noise, 0.1))


def _refuse_backwards(scores: FloatArray, positive: BoolArray, labels: Labels) -> None:
    """Refuse scores that favour the negative class. They are likely meant for the last label.

    That is the label which scikit-learn scores, whereas here the rarer class was made positive.
    """
    n_neg, n_pos = np.bincount(positive).tolist()
    auc = (rankdata(scores)[positive].mean() - (n_pos + 1) / 2) / n_neg
    if ranks_backwards(auc, n_pos, n_neg):
        common, rare = (listing([label]) for label in labels)
        raise ValueError(
            f"{rare} is the rarer class, and so the positive one, but the scores are higher for "
            f"{common} (ROC AUC {auc:.2f}). Negate the scores to look for {rare}, or pass "
            f"pos_label={common} to look for that class."
        )


def as_array(values: Any) -> NDArray[Any]:
    """An array that keeps a list's types. NumPy would turn a NaN among strings into "nan"."""
    if isinstance(values, list | tuple):
        return np.asarray(values, dtype=object)
    return np.asarray(as_pandas(values))


def one_per_row(y: ArrayLike, n_rows: int, name: str = "y") -> NDArray[Any]:
    """One label for each row. Some may be missing."""
    check_unmasked(y, name)
    check_dense(y, name)
    values = as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{name} must be one column of labels, got shape {values.shape}.")
    if len(values) != n_rows:
        raise ValueError(f"{name} has {len(values)} labels for {n_rows} rows. Give one per row.")
    return values


def label_column(y: ArrayLike, n_rows: int, name: str = "y") -> NDArray[Any]:
    """One label for each row, with none missing."""
    values = one_per_row(y, n_rows, name)
    missing = pd.isna(values)
    if missing.any():
        remedy = "pass them as X_unlabeled" if name == "y" else "give them a label"
        raise ValueError(
            f"{name} has {missing.sum()} missing labels (NaN or None), the first at position "
            f"{missing.argmax()}. Drop those rows, or {remedy}."
        )
    return values


def sorted_labels(y: ArrayLike, n_rows: int, name: str = "y") -> tuple[IntArray, NDArray[Any]]:
    """Each row's position among the distinct labels, and those labels in sorted order."""
    codes, found = pd.factorize(label_column(y, n_rows, name))
    try:
        order = np.argsort(found)
    except TypeError as error:
        raise ValueError(f"{name} mixes types of label: {listing(found)}. Use one type.") from error
    # The labels of a list are objects so far, and pandas finds their common dtype.
    labels = pd.Index(found[order], tupleize_cols=False).infer_objects()
    sorted_position = np.argsort(order)
    return sorted_position[codes], read_only(labels.to_numpy(copy=True))


def check_known(classes: Iterable[Label], known: Sequence[Label]) -> None:
    """Refuse labels that a rule was not found for."""
    unknown = [label for label in classes if label not in known]
    if unknown:
        remedy = "Spell the labels the same way"
        if isinstance(known, Labels):  # Only a rule of two classes takes a pos_label.
            remedy += ", or pass pos_label"
        raise ValueError(
            f"y holds {listing(unknown)}, but the rule was found for the classes "
            f"{listing(known)}. {remedy}."
        )


def _distinct(values: LabelArray) -> list[Any]:
    if values.dtype.kind in "biu" and len(values):  # spares a hash table for 0 and 1
        low = values.min().item()
        high = values.max().item()
        if high - low == 1:
            return [low, high]
    return list(pd.unique(values).tolist())


def _two_classes(classes: list[Any]) -> Labels:
    try:
        classes = sorted(classes)
    except TypeError as error:
        raise ValueError(f"y mixes types of label: {listing(classes)}. Use one type.") from error
    if len(classes) > 2:
        if -1 in classes:
            remedy = "-1 is a class here, never a mark for unlabeled rows: "
            remedy += "give those the label NaN in an estimator, or pass them as X_unlabeled."
        else:
            remedy = "Make one class the positive, for example y == label."
        raise NotBinaryError(
            "Only binary classification is supported. "
            f"y holds {len(classes)} classes: {listing(classes)}. {remedy}"
        )
    if len(classes) < 2:
        found = f"only one class, {listing(classes)}" if classes else "no labels"
        raise ValueError(f"y holds {found}. It needs examples of two classes.")
    return Labels(*classes)


def _choose_positive(values: LabelArray, labels: Labels, pos_label: Label) -> Labels:
    """Order two sorted labels as (negative, positive)."""
    lesser, greater = labels
    swapped = Labels(negative=greater, positive=lesser)

    def sizes() -> tuple[int, int]:
        n_lesser = int(np.count_nonzero(values == lesser))
        return n_lesser, len(values) - n_lesser

    if pos_label is None:
        pos_label = default_positive(labels, sizes())
    if pos_label in labels:  # first, since a class may itself be called "minority"
        return labels if pos_label == greater else swapped
    if pos_label == "minority":
        n_lesser, n_greater = sizes()
        return swapped if n_lesser < n_greater else labels
    raise ValueError(
        f"pos_label={pos_label!r} is not in y. Choose from {listing(labels)}, or use "
        'pos_label="minority", which also works where scikit-learn recodes y to 0 and 1, as in '
        "cross_val_predict and VotingClassifier."
    )


def at_least_one_row(scores: Any) -> Any:
    """The scores as they are, where a single number stands for one row."""
    check_dense(scores, "scores")
    return scores if np.ndim(scores) else np.atleast_1d(scores)


def check_scores(scores: ArrayLike) -> FloatArray:
    """Return scores as one float64 column, with infinities as the largest finite numbers.

    That keeps their order and leaves room for a threshold of -inf below every score.
    """
    check_dense(scores, "scores")
    scores = as_pandas(scores)
    check_numbers(scores, "scores")
    if np.iscomplexobj(scores):
        raise ValueError("scores must be real numbers, not complex ones.")
    try:
        values = np.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers, with none missing: {error}") from error
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(
            f"scores has shape {values.shape}. Pass one column, the positive class's: "
            "for example predict_proba(X)[:, 1]."
        )
    missing = np.isnan(values)
    if missing.any():
        raise ValueError(
            f"scores holds {missing.sum()} NaN, the first at position {missing.argmax()}. "
            "Drop those rows or mend the model that scored them."
        )
    largest = np.finfo(np.float64).max
    return np.clip(values, -largest, largest)
