"""Forms: a problem restated for an optimiser, in other variables or constraints."""

import copy
from collections.abc import Collection
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costfront.common.stored import Stored
from costfront.common.tables import check_numbers
from costfront.common.types import FloatArray, IntArray
from costfront.multiobjective.pymoo_base import Problem

FormName = Literal["ranks", "quantiles", "scrambled", "plain", "unconstrained"]
FORM_NAMES = get_args(FormName)
MAP_STREAM = (2**31 + 7,)  # a spawn key, so a scramble and an algorithm can use one seed
_PYMOOS_OWN = {"cache", "callback", "elementwise_func", "elementwise_runner"}


Points = NDArray[Any]  # a row each; or, where the variables are mixed, a dict each
Values = dict[str, Any]  # the results of an evaluation, under pymoo's names: "F", "G", "dF", ...


class SharingCopies(Problem):
    """A pymoo problem whose copies have their own attributes and bounds, and share all else.

    pymoo's wrappers edit a deep copy, and its history makes one in every generation.
    """

    def evaluate(self, X: Any, *args: Any, **kwargs: Any) -> Any:
        """pymoo's `evaluate`, which here also takes lists and tuples, as other libraries pass."""
        if not isinstance(X, np.ndarray | dict):
            X = np.array(X)
        return super().evaluate(X, *args, **kwargs)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = copy.copy(self)
        twin.xl = copy.copy(self.xl)
        twin.xu = copy.copy(self.xu)
        twin.__dict__.pop("cache", None)  # pymoo's ideal point, which a wrapper may change
        return twin


class View(SharingCopies):
    """The interface that a search uses, shared by our problems and by their forms."""

    #: None on a problem that is in no form yet.
    form_name: str | None = None
    # Whether a pymoo algorithm is judged by its last population, and not by all that it tried.
    keeps_last_population = False

    @property
    def original(self) -> Any:
        return self

    def values(self, X: FloatArray, asked: Collection[str]) -> Values:
        """F and G for rows of points, and whatever else is asked for."""
        wanted = sorted({"F", "G", *asked})
        return self.evaluate(X, return_values_of=wanted, return_as_dictionary=True)

    def decode(self, X: ArrayLike | None) -> FloatArray:
        """Each point in the problem's own variables."""
        return check_points(X, self.n_var)

    def encode(self, points: ArrayLike) -> FloatArray:
        """The reverse of `decode`."""
        return check_points(points, self.n_var)

    def violation(self, X: FloatArray, G: FloatArray) -> FloatArray:
        """Each point's total constraint violation, including constraints that the form hides."""
        return G.clip(0).sum(axis=1)


class Form(Stored, View):
    """A pymoo problem with the same front as `problem`, in other variables or constraints."""

    def __init__(self, problem: Any, **shape: Any) -> None:
        super().__init__(n_var=problem.n_var, n_obj=problem.n_obj, vtype=float, **shape)
        self.problem = problem

    @property
    def original(self) -> Any:
        return self.problem

    def _evaluate(self, X: FloatArray, out: Values, *args: object, **kwargs: object) -> None:
        # Also store each point in the problem's own variables, so that the population can start a
        # run in any other form.
        out.update(self.values(X, [*out, self.problem.noted_as]))

    def values(self, X: FloatArray, asked: Collection[str]) -> Values:
        raise NotImplementedError

    def pickled_state(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in super().pickled_state().items()
            if name not in _PYMOOS_OWN
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        fresh = state["problem"].form(self.form_name, seed=state.get("seed"))
        self.__dict__.update(vars(fresh) | state)

    def pareto_front(self, *args: object, **kwargs: object) -> FloatArray | None:
        """The known front's objectives."""
        return self.problem.pareto_front()

    def pareto_set(self, *args: object, **kwargs: object) -> FloatArray | None:
        """The known front's variables, row for row with `pareto_front`."""
        points = self.problem.pareto_set()
        if points is None:
            return None
        return self.encode(points)


class Scramble(NamedTuple):
    """A random shuffle and flip of the unit cube's variables, with a random number for each."""

    source: IntArray
    signs: FloatArray  # -1 where it is flipped
    shapes: FloatArray  # uniform in [0, 1); a form bends or shifts each variable by its number

    @classmethod
    def draw(cls, n_var: int, seed: int, stream: tuple[int, ...] = MAP_STREAM) -> Self:
        # NumPy promises that these bits stay the same in every release, unlike a Generator's.
        generator = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=stream))
        for_order, for_flips, shapes = (generator.random_raw((3, n_var)) >> np.uint64(11)) / 2**53
        return cls(
            np.argsort(for_order, kind="stable"), np.where(for_flips < 0.5, -1.0, 1.0), shapes
        )

    def undo(self, X: FloatArray) -> FloatArray:
        """Variable k is X's `source[k]`, or 1 less that where it is flipped."""
        straight = X.take(self.source, axis=1)
        straight *= self.signs
        straight += self.signs < 0
        return straight

    def apply(self, straight: FloatArray) -> FloatArray:
        X = np.empty_like(straight)
        X[:, self.source] = np.where(self.signs < 0, 1 - straight, straight)
        return X


def check_points(X: ArrayLike | None, n_var: int) -> FloatArray:
    """A row per point. pymoo gives None where no point is feasible."""
    if type(X) is np.ndarray and X.dtype == np.float64 and X.shape[1:] == (n_var,):
        return X  # A search's usual input. The checks would take longer than scoring one point.
    check_numbers(X, "X")
    if X is None:
        return np.empty((0, n_var))
    points = np.atleast_2d(np.asarray(X, dtype=np.float64))
    if points.shape[1:] != (n_var,) and points.size:
        raise ValueError(
            f"X must have a row of {n_var} variables per point, got shape {points.shape}."
        )
    return points.reshape(-1, n_var)


def shaped_like(X: Any, rows: FloatArray) -> FloatArray:
    """The one row alone, where X was one point."""
    if np.ndim(X) == 1 and len(rows):
        return rows[0]
    return rows
