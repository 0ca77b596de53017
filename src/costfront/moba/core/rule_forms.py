"""The ways in which an optimiser can be shown a MOBA problem."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from costfront.common.types import FloatArray, IntArray
from costfront.moba.core.space import RuleSpace
from costfront.multiobjective.forms import (
    MAP_STREAM,
    Form,
    Scramble,
    Values,
    check_points,
    shaped_like,
)
from costfront.multiobjective.task import GRADIENTS

_BLOCK = 2**16  # numbers that stay in the cache while they are scored
_GREATEST_POWER = 3.0  # The scrambled form raises variables to powers from 1/3 to 3.


def refuse_gradients(X: Any, asked: Collection[str]) -> None:
    """Refuse to give gradients. pymoo would give infinities, and its autodiff wrappers zeros."""
    is_traced = np.iscomplexobj(X) or type(X).__module__.startswith(("autograd", "jax"))
    if is_traced or not GRADIENTS.isdisjoint(asked):
        raise ValueError(
            "A MOBA problem has no gradient, since its objectives are steps. Ask for F and G alone."
        )


class RuleForm(Form):
    """A form whose points stand for thresholds."""

    def __init__(self, problem: Any, **shape: Any) -> None:
        super().__init__(problem, **shape)
        self.paired = problem.paired

    @property
    def space(self) -> RuleSpace:
        return self.problem.space

    def thresholds(self, X: ArrayLike | None) -> FloatArray:
        """The thresholds of each point."""
        return shaped_like(X, self.decode(X).copy())


class Unconstrained(RuleForm):
    """The paper's form: the variables are thresholds, and an infeasible rule scores 1 in all."""

    form_name = "unconstrained"
    keeps_last_population = True

    def __init__(self, problem: Any) -> None:
        super().__init__(problem, xl=problem.xl, xu=problem.xu)

    def violation(self, X: FloatArray, G: FloatArray) -> FloatArray:
        _, hidden = self.space.score(check_points(X, self.n_var))
        return super().violation(X, hidden)

    def values(self, X: FloatArray, asked: Collection[str]) -> Values:
        refuse_gradients(X, asked)
        F, G = self.space.score(check_points(X, self.n_var))
        return {"F": np.where((G > 0).any(axis=1, keepdims=True), 1.0, F)}


class Quantiles(RuleForm):
    """Each threshold is a quantile of its scores, and pairs are sorted. The caps are constraints.

    The search is then the same under any monotone map of the scores.
    """

    form_name = "quantiles"
    has_caps: ClassVar[bool] = True

    def __init__(self, problem: Any) -> None:
        n_caps = len(problem.allowed_rejections) if self.has_caps else 0
        super().__init__(problem, xl=0.0, xu=1.0, n_ieq_constr=n_caps)

    def decode(self, X: ArrayLike | None) -> FloatArray:
        return self.space.lines.thresholds(self._cuts(X))

    def encode(self, points: ArrayLike) -> FloatArray:
        return self.quantiles(points)

    def quantiles(self, thresholds: ArrayLike) -> FloatArray:
        """The point for each row of thresholds."""
        lines = self.space.lines
        return lines.quantiles(lines.locate(check_points(thresholds, self.n_var)))

    def _cuts(self, X: ArrayLike | None) -> IntArray:
        return self.space.at_quantiles(check_points(X, self.n_var).clip(0, 1))

    def values(self, X: FloatArray, asked: Collection[str]) -> Values:
        refuse_gradients(X, asked)
        points = check_points(X, self.n_var)
        step = max(_BLOCK // self.n_var, 1)
        if len(points) > step:
            return self._in_blocks(points, asked, step)

        cuts = self._cuts(points)
        F, G = self.space.measure(cuts)
        values = {"F": F}
        if self.has_caps:
            values["G"] = G
        if "thresholds" in asked:
            values["thresholds"] = self.space.lines.thresholds(cuts)
        return values

    def _in_blocks(self, points: FloatArray, asked: Collection[str], step: int) -> Values:
        """`values` for `step` points at a time. Each block's memory is reused by the next."""
        whole: Values = {}
        for start in range(0, len(points), step):
            block = slice(start, start + step)
            for name, part in self.values(points[block], asked).items():
                if name not in whole:
                    whole[name] = np.empty((len(points), part.shape[1]))
                whole[name][block] = part
        return whole


class Ranks(Quantiles):
    """Quantiles whose reject bands are narrowed until the caps hold: every point is feasible."""

    form_name = "ranks"
    has_caps = False

    def _cuts(self, X: ArrayLike | None) -> IntArray:
        return self.space.narrow(super()._cuts(X))


class ScrambledQuantiles(Quantiles):
    """Quantiles behind a map that hides their pairing, their order and their common scale."""

    form_name = "scrambled"

    def __init__(self, problem: Any, seed: int) -> None:
        super().__init__(problem)
        self.paired = False
        self.seed = seed
        self._draw_map(MAP_STREAM)

    def _draw_map(self, stream: tuple[int, ...]) -> None:
        self.stream = stream
        self._scramble = Scramble.draw(self.n_var, self.seed, stream)
        self._power = _GREATEST_POWER ** (2 * self._scramble.shapes - 1)

    def quantiles(self, thresholds: ArrayLike) -> FloatArray:
        """The point for each row of thresholds."""
        # Aim at the middle of each cut's quantiles, since the way back through the map rounds.
        lines = self.space.lines
        cuts = lines.locate(check_points(thresholds, self.n_var))
        is_first = cuts == lines.first[lines.line_of_cut[cuts]]
        least = np.where(is_first, 0, lines.quantiles(cuts - 1))
        return self._scramble.apply(((least + lines.quantiles(cuts)) / 2) ** (1 / self._power))

    def _cuts(self, X: ArrayLike | None) -> IntArray:
        straight = self._scramble.undo(check_points(X, self.n_var))
        np.minimum(np.maximum(straight, 0, out=straight), 1, out=straight)  # quicker than clip
        straight **= self._power
        return self.space.at_quantiles(straight)

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self._draw_map(state.get("stream", ()))  # Release 0.3 drew from the seed's own stream.


FORMS = {
    "ranks": Ranks,
    "quantiles": Quantiles,
    "scrambled": ScrambledQuantiles,
    "unconstrained": Unconstrained,
}
