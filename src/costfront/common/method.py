"""A solver or an algorithm, as a study, `solve` and the estimators all call it."""

import copy
import inspect
import pickle
from typing import Any, NamedTuple

from costfront.common.types import Estimator, RandomSeed


class BudgetSpent(BaseException):
    """Raised to end a run. It is not an `Exception`, so `except Exception` cannot swallow it."""


class BudgetSpentInThread(BudgetSpent, Exception):
    """`BudgetSpent` for a thread that a method started. Thread pools pass on only `Exception`s."""


class Method(NamedTuple):
    """A solver or an algorithm, with the user's options for it."""

    optimizer: Any  # a solver's name, a function or a pymoo algorithm
    options: dict[str, Any]  # the user's keyword arguments for the optimizer
    parameters: frozenset[str]  # the names in the optimizer's signature
    accepted: frozenset[str]  # the parameters that no `functools.partial` has set
    required: frozenset[str]  # the accepted parameters that have no default

    @property
    def own_seed(self) -> Any:
        """The seed among its options, or that of a pymoo algorithm, or None."""
        return self.options.get("seed", getattr(self.optimizer, "seed", None))

    def copy(self) -> "Method":
        """A deep copy for one run. Values that cannot be copied are shared."""
        options = {name: _copy_if_possible(value) for name, value in self.options.items()}
        return self._replace(optimizer=_copy_if_possible(self.optimizer), options=options)

    def options_with(self, **offers: object) -> dict[str, Any]:
        """The user's options, plus each offer that the optimizer takes and the user left unset."""
        taken = {
            name: value
            for name, value in offers.items()
            if name in self.accepted and value is not None
        }
        options = taken | self.options
        if "seed" in self.required and "seed" not in options:
            raise TypeError("This function needs a seed. Pass seeds=range(5), for example")
        return options


def has_options(item: object) -> bool:
    """Whether this is a pair (optimizer, options), and not two methods."""
    return isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], dict)


def as_method(item: Any) -> Method:
    """The method that an optimizer, or a pair (optimizer, options), stands for."""
    optimizer, options = item if has_options(item) else (item, {})
    try:
        parameters = list(inspect.signature(optimizer).parameters.values())
    except (TypeError, ValueError):  # a name, a pymoo algorithm or a compiled function
        parameters = []
    bound = getattr(optimizer, "keywords", {})  # by functools.partial
    free = [parameter for parameter in parameters if parameter.name not in bound]
    return Method(
        optimizer,
        options,
        parameters=frozenset(parameter.name for parameter in parameters),
        accepted=frozenset(parameter.name for parameter in free),
        required=frozenset(
            parameter.name for parameter in free if parameter.default is parameter.empty
        ),
    )


def with_seed(estimator: Estimator, random_state: RandomSeed) -> Any:
    """Set every `random_state` that is None, in the estimator and its parts, in place."""
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{name: random_state})
    return estimator


def _copy_if_possible(value: Any) -> Any:
    try:
        return copy.deepcopy(value)
    except (TypeError, pickle.PicklingError, copy.Error):  # an open file, say
        return value
