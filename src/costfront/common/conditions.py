"""Our errors and warnings. Code tells them apart by their class, never by their words."""

import inspect
import warnings


class TooLargeError(ValueError):
    """The input is past a stated limit. The message says what to do instead.

    Examples
    --------
    >>> import costfront as cf
    >>> issubclass(cf.TooLargeError, ValueError)
    True
    """


class UnmetLimitsError(ValueError):
    """No rule meets `max_fnr` and `max_fpr`. The message gives the best limits that one can meet.

    Examples
    --------
    >>> import costfront as cf
    >>> front = cf.MOBAProblem([1, 2, 3, 4], [0, 1, 0, 1]).exact_front()
    >>> try:
    ...     rule = front.best(max_fnr=0, max_fpr=0)
    ... except cf.UnmetLimitsError:
    ...     rule = front.best(max_fnr=0)
    >>> rule
    Rule(t1=1.5, t2=1.5)
    """


class NotBinaryError(ValueError):
    """The labels have more than two classes."""


class CostfrontWarning(UserWarning):
    """The base of every warning that costfront gives, so that one filter reaches them all.

    Examples
    --------
    >>> import warnings
    >>> import costfront as cf
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", cf.CostfrontWarning)
    ...     backwards = cf.MOBAProblem([4, 3, 2, 1], [0, 0, 1, 1])
    """


class BackwardsScoresWarning(CostfrontWarning):
    """The scores rank the classes worse than chance."""


class SmallSampleWarning(CostfrontWarning):
    """There are too few examples for what was asked."""


class NoFeasiblePointWarning(CostfrontWarning):
    """A search found no rule within the caps."""


class NoPlaneWarning(CostfrontWarning):
    """A twin SVM left a class without its plane."""


_OURS = ("costfront", "cvxpy")  # cvxpy calls our solve method on the user's behalf


def warn(message: str, category: type[CostfrontWarning] = CostfrontWarning) -> None:
    """Warn at the first caller outside costfront."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OURS:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
