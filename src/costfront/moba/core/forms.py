"""The ways in which an optimiser can be shown a problem."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pymoo.core.problem import Problem

from costfront._stored import Stored
from costfront._tables import check_numbers
from costfront._typing import FloatArray, IntArray
from costfront.moba.core.space import RuleSpace
from costfront.moba.core.stored import SharingCopies

_GREATEST_POWER = 3.0  # of the scrambled form, whose least is the inverse
_MAP_STREAM = (2**31 + 7,)  # keeps a map's random numbers apart from an algorithm's of that seed
_DERIVED = {"_space", "_source", "_flipped", "_power", "cache", "callback"}
_DERIVED |= {"elementwise_func", "elementwise_runner"}


def check_points(X: ArrayLike | None, n_var: int) -> FloatArray:
    """A row per point. pymoo gives None where no point is feasible."""
    check_numbers(X, "X")
    if X is None:
        return np.empty((0, n_var))
    points = np.atleast_2d(np.asarray(X, dtype=np.float64))
    if points.shape[1:] != (n_var,) and points.size:
        raise ValueError(
            f"X must have a row of {n_var} variables per point, got shape {points.shape}."
        )
    return points.reshape(-1, n_var)


def refuse_gradients(X: Any, out: dict[str, Any]) -> None:
    """pymoo would give infinities for them, and its wrappers that differentiate zeros."""
    is_traced = np.iscomplexobj(X) or type(X).__module__.startswith(("autograd", "jax"))
    if is_traced or not out.keys().isdisjoint(("dF", "dG", "dH", "ddF")):
        raise ValueError(
            "A MOBA problem has no gradient, since its objectives are steps. Ask for F and G alone."
        )


def shaped_like(X: Any, rows: FloatArray) -> FloatArray:
    """The one row alone, where X was one point."""
    if np.ndim(X) == 1 and len(rows):
        return rows[0]
    return rows


class Form(Stored, SharingCopies):
    """A pymoo problem with the same front as `problem`, in other variables or constraints."""

    form_name: ClassVar[str]

    def __init__(self, problem: Any, space: RuleSpace, **shape: Any) -> None:
        super().__init__(n_var=problem.n_var, n_obj=problem.n_obj, vtype=float, **shape)
        self.problem = problem
        self._space = space
        self.paired = problem.paired

    def _state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _DERIVED}

    def _restore(self, state: dict[str, Any]) -> None:
        fresh = state["problem"].form(self.form_name, seed=state.get("seed"))
        self.__dict__.update(vars(fresh) | state)

    def thresholds(self, X: ArrayLike | None) -> FloatArray:
        """The thresholds of each point."""
        raise NotImplementedError

    def pareto_front(self, *args: Any, **kwargs: Any) -> FloatArray | None:
        """The exact front's objectives."""
        return self.problem.pareto_front()


class Unconstrained(Form):
    """The paper's form: the variables are thresholds, and an infeasible rule scores 1 in all."""

    form_name = "unconstrained"

    def __init__(self, problem: Any, space: RuleSpace) -> None:
        super().__init__(problem, space, xl=problem.xl, xu=problem.xu)

    def thresholds(self, X: ArrayLike | None) -> FloatArray:
        """The thresholds of each point."""
        return self.problem.thresholds(X)

    def pareto_set(self, *args: Any, **kwargs: Any) -> FloatArray | None:
        """The exact front's variables, row for row with `pareto_front`."""
        return self.problem.pareto_set()

    def _evaluate(self, X: FloatArray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        refuse_gradients(X, out)
        F, G = self._space.score(check_points(X, self.n_var))
        out["F"] = np.where((G > 0).any(axis=1, keepdims=True), 1.0, F)


class Quantiles(Form):
    """Each threshold is a quantile of its scores, and pairs are sorted. The caps are constraints.

    The search is then the same under any monotone map of the scores.
    """

    form_name = "quantiles"
    has_caps: ClassVar[bool] = True

    def __init__(self, problem: Any, space: RuleSpace) -> None:
        n_caps = len(space.caps.counts) if self.has_caps else 0
        super().__init__(problem, space, xl=0.0, xu=1.0, n_ieq_constr=n_caps)

    def thresholds(self, X: ArrayLike | None) -> FloatArray:
        """The thresholds of each point."""
        return shaped_like(X, self._space.lines.thresholds(self._cuts(X)))

    def quantiles(self, thresholds: ArrayLike) -> FloatArray:
        """The point for each row of thresholds."""
        lines = self._space.lines
        return lines.quantiles(lines.locate(check_points(thresholds, self.n_var)))

    def pareto_set(self, *args: Any, **kwargs: Any) -> FloatArray | None:
        """The exact front's variables, row for row with `pareto_front`."""
        thresholds = self.problem.pareto_set()
        if thresholds is None:
            return None
        return self.quantiles(thresholds)

    def _cuts(self, X: ArrayLike | None) -> IntArray:
        return self._space.at_quantiles(check_points(X, self.n_var))

    def _evaluate(self, X: FloatArray, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        refuse_gradients(X, out)
        cuts = self._cuts(X)
        out["F"] = self._space.objectives(cuts)
        # With these, a population can start a run in another form.
        out["thresholds"] = self._space.lines.thresholds(cuts)
        if self.has_caps:
            out["G"] = self._space.excess(cuts)


class Ranks(Quantiles):
    """Quantiles whose reject bands are narrowed until the caps hold: every point is feasible."""

    form_name = "ranks"
    has_caps = False

    def _cuts(self, X: ArrayLike | None) -> IntArray:
        return self._space.narrow(super()._cuts(X))


class Scrambled(Quantiles):
    """Quantiles behind a map that hides their pairing, their order and their common scale.

    Quantile k is variable `source[k]`, or 1 less that variable where it is flipped, to a power.
    """

    form_name = "scrambled"

    def __init__(self, problem: Any, space: RuleSpace, seed: int = 0) -> None:
        super().__init__(problem, space)
        self.paired = False
        self.seed = seed
        self._draw_map(_MAP_STREAM)

    def _draw_map(self, stream: tuple[int, ...]) -> None:
        self.stream = stream
        # NumPy promises that these bits stay the same in every release, unlike a Generator's.
        source = np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=stream))
        bits = source.random_raw((3, self.n_var))
        for_order, for_flips, for_powers = (bits >> np.uint64(11)) / 2**53  # uniform in [0, 1)
        self._source = np.argsort(for_order, kind="stable")
        self._flipped = for_flips < 0.5
        self._power = _GREATEST_POWER ** (2 * for_powers - 1)

    def quantiles(self, thresholds: ArrayLike) -> FloatArray:
        """The point for each row of thresholds."""
        # Aim at the middle of each cut's quantiles, since the way back through the map rounds.
        lines = self._space.lines
        cuts = lines.locate(check_points(thresholds, self.n_var))
        is_first = cuts == lines.first[lines.line_of_cut[cuts]]
        least = np.where(is_first, 0, lines.quantiles(cuts - 1))
        straight = ((least + lines.quantiles(cuts)) / 2) ** (1 / self._power)
        X = np.empty_like(straight)
        X[:, self._source] = np.where(self._flipped, 1 - straight, straight)
        return X

    def _cuts(self, X: ArrayLike | None) -> IntArray:
        shuffled = check_points(X, self.n_var).take(self._source, axis=1).clip(0, 1)
        straight = np.abs(self._flipped - shuffled)
        return self._space.at_quantiles(straight**self._power)

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._draw_map(state.get("stream", ()))  # Release 0.3 drew from the seed's own stream.


def _plain(problem: Any, space: RuleSpace) -> Problem:
    """The problem itself, marked so that a study does not put it in another form."""
    twin = copy.copy(problem)
    twin.form_name = "plain"
    return twin


FORMS: dict[str, Callable[[Any, RuleSpace], Problem]] = {
    "ranks": Ranks,
    "quantiles": Quantiles,
    "scrambled": Scrambled,
    "plain": _plain,
    "unconstrained": Unconstrained,
}


def form_for_run(problem: Any, name: str, seed: int | None) -> Problem:
    """The form that a run sees. Under one seed, all algorithms meet the same scrambled map."""
    if name == Scrambled.form_name:
        return problem.form(name, seed=seed)
    return problem.form(name)
