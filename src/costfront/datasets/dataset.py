"""Labeled and unlabeled rows, with where they came from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from costfront.common.checks import check_share
from costfront.common.stored import Stored
from costfront.common.tables import as_pandas
from costfront.common.types import IntArray


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Stored):
    """A two-class data set. `make_preprocessor` turns its rows into numbers.

    `read_dataset`, `load_dataset` and `make_ships` return one. To wrap a table of your own, pass
    the attributes in their order. The last three are optional.

    Attributes
    ----------
    X : DataFrame
        The labeled rows. Columns are float or categorical, and missing cells are NaN.
    y : ndarray of int
        1 for the positive class and 0 otherwise.
    X_unlabeled : DataFrame
        The rows without a label, in the same columns. It may have no rows.
    pos_label : str
        The class that `y` marks with 1, as the file spells it.
    name, source, credit : str
        What the data is called, where it is published, and who made it.

    Examples
    --------
    >>> import pandas as pd
    >>> from costfront.datasets import Dataset
    >>> X = pd.DataFrame({"age": [3.0, 8.0, 12.0, 31.0]})
    >>> Dataset(X, [0, 0, 0, 1], X.iloc[:0], "detained", name="mine")
    Dataset('mine', 4 x 1, 1 positive ('detained'), 0 unlabeled)
    """

    X: pd.DataFrame
    y: IntArray
    X_unlabeled: pd.DataFrame
    pos_label: str
    name: str = ""
    source: str = ""
    credit: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "X", as_pandas(self.X))
        object.__setattr__(self, "X_unlabeled", as_pandas(self.X_unlabeled))
        y = np.asarray(self.y)
        if not isinstance(self.X, pd.DataFrame) or not isinstance(self.X_unlabeled, pd.DataFrame):
            raise TypeError("X and X_unlabeled must be DataFrames. For no rows, pass X.iloc[:0].")
        if y.shape != (len(self.X),) or not np.isin(y, (0, 1)).all():
            raise ValueError("y must hold a 0 or a 1 for each row of X: pass labels == pos_label.")
        object.__setattr__(self, "y", y.astype(np.int64, copy=False))

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}, {len(self.X):,} x {self.X.shape[1]:,}, {self.y.sum():,} "
            f"positive ({self.pos_label!r}), {len(self.X_unlabeled):,} unlabeled)"
        )

    def hide_labels(self, share: float, *, random_state: int | None = None) -> Self:
        """Make some rows unlabeled, to test a method that learns from such rows.

        Parameters
        ----------
        share : float
            The share of each class, from 0 to 1, whose labels are hidden. It must leave a labeled
            row in each class.
        random_state : int, optional
            The seed that chooses the rows.

        Returns
        -------
        Dataset
            A copy, in which those rows have moved to the end of `X_unlabeled`. Rows keep their
            index.

        Examples
        --------
        >>> from costfront.datasets import make_ships
        >>> data = make_ships(100, n_detained=20, n_unlabeled=0, random_state=0)
        >>> data.hide_labels(0.25, random_state=0)
        Dataset('synthetic ships', 75 x 14, 15 positive ('detained'), 25 unlabeled)
        """
        share = check_share("share", share)
        random = np.random.default_rng(random_state)
        hidden = np.zeros(len(self.y), dtype=bool)
        for label in (0, 1):
            rows = np.flatnonzero(self.y == label)
            count = round(share * len(rows))
            if count == len(rows):
                raise ValueError(f"share={share:g} would hide a whole class. Hide fewer labels.")
            hidden[random.choice(rows, count, replace=False)] = True
        return replace(
            self,
            X=self.X[~hidden],
            y=self.y[~hidden],
            X_unlabeled=pd.concat([self.X_unlabeled, self.X[hidden]]),
        )
