"""Aliases for annotations."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]
Features = Any  # rows as users hold them: an array, a list, a sparse matrix or a table
Batch = Any
Table = Any  # a DataFrame of pandas or polars, or an Arrow table
Matrix = Any  # a FloatArray, or a scipy sparse array of floats

if TYPE_CHECKING:
    from typing import Generic as Generic
else:

    class Generic:
        """pymoo's wrappers make a class from all of a problem's bases, which typing's refuses."""

        def __class_getitem__(cls, _):
            return cls
