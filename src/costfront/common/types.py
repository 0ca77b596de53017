"""The types that annotations share. pymoo and scikit-learn ship none, so theirs are protocols."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.signedinteger[Any]]
BoolArray = NDArray[np.bool_]
Matrix = FloatArray | sparse.csr_array  # rows once they are checked

Label = Hashable  # of a class or a group, as the user spells it
LabelArray = NDArray[np.generic]
Batch = int | slice | Sequence[int] | NDArray[np.integer] | BoolArray  # some of the rows
RandomSeed = int | np.random.RandomState | None


class Table(Protocol):
    """A DataFrame of pandas or polars, or an Arrow table."""

    @property
    def columns(self) -> object: ...
    def __len__(self) -> int: ...


Features = ArrayLike | Table | sparse.sparray | sparse.spmatrix  # rows as users hold them


class Estimator(Protocol):
    """Any estimator with scikit-learn's interface."""

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...
    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
    def set_params(self, **params: object) -> Any: ...


class FittedClassifier(Estimator, Protocol):
    classes_: LabelArray

    def predict(self, X: Any) -> Any: ...


class Splitter(Protocol):
    def split(self, *args: Any, **kwargs: Any) -> Iterable[tuple[ArrayLike, ArrayLike]]: ...


Splits = int | Splitter | Iterable[tuple[ArrayLike, ArrayLike]]  # as scikit-learn's `cv`


class PymooAlgorithm(Protocol):
    def setup(self, problem: Any, **kwargs: Any) -> Any: ...


class PymooTermination(Protocol):
    def has_terminated(self) -> bool: ...


Optimizer = PymooAlgorithm | Callable[..., object]
Algorithm = Optimizer | tuple[Optimizer, Mapping[str, object]]  # alone, or with its options
Termination = PymooTermination | tuple[str, *tuple[object, ...]]  # such as ("n_eval", 1000)

if TYPE_CHECKING:
    from typing import Generic as Generic
else:

    class Generic:
        """Replaces `typing.Generic`, which pymoo's wrappers cannot use as a base class.

        They build a new class from all of a problem's bases, and `typing.Generic` refuses that.
        """

        def __class_getitem__(cls, _):
            return cls
