"""How `MOBAClassifier` chooses its rule."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from costfront.common.checks import check_confidence
from costfront.common.conditions import TooLargeError, UnmetLimitsError
from costfront.decisions.confusion import Metric, merit
from costfront.decisions.costs import Costs
from costfront.decisions.grouped import GroupedRule
from costfront.decisions.rule import Rule
from costfront.moba.grouped.problem import GroupedMOBAProblem
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.one_pair.problem import MOBAProblem
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import one_line


def error_limits(
    confidence: float | None, max_fnr: float | None, max_fpr: float | None
) -> dict[str, float | None]:
    """The arguments that limit a rule's errors. They and the caps each get half the risk."""
    if not ErrorLimits.build(max_fnr, max_fpr).given:
        return {}
    if confidence is not None:
        confidence = (1 + check_confidence(confidence)) / 2
    return {"max_fnr": max_fnr, "max_fpr": max_fpr, "confidence": confidence}


@dataclass(frozen=True)
class Choice:
    """What the user asks of a rule, beyond the problem's caps."""

    select: Metric | Costs
    errors: dict[str, Any]  # max_fnr, max_fpr and their confidence
    exact: bool  # as in `cheapest`

    def rule(self, problem: Any, front: Any) -> Any:
        """The best rule of the front, or for costs the cheapest of all feasible ones."""
        try:
            if isinstance(self.select, Costs):
                return self._cheapest(problem)
            return front.best(self.select, **self.errors)
        except UnmetLimitsError as error:
            if self.errors["confidence"] is not None:
                error.add_note(
                    "That confidence is higher than the classifier's own, since the caps on "
                    "rejections take half of the risk."
                )
            raise

    def quick_rule(self, problem: GroupedMOBAProblem) -> GroupedRule:
        """Nearly the best rule, at any size, and within the limits where they can be met."""
        if isinstance(self.select, Costs):
            best = partial(problem.cheapest, self.select, exact=False)
        else:
            best = partial(problem.solve("isotonic").best, self.select)
        with suppress(UnmetLimitsError):
            return best(**self.errors)
        return best()

    def _cheapest(self, problem: Any) -> Any:
        """Past a grouped problem's exact limit, the rule is one that is nearly the cheapest."""
        with suppress(TooLargeError):
            return problem.cheapest(self.select, exact=self.exact, **self.errors)
        return problem.cheapest(self.select, exact=False, **self.errors)

    def cut(self, problem: MOBAProblem, rule: Rule) -> float:
        """The best single threshold from t1 to t2."""
        line, _ = one_line(problem.scores, problem.y, problem.pos_label)
        ((low, high),) = line.locate(np.array([[rule.t1, rule.t2]]))
        band = np.arange(low, high + 1)
        values = merit(Roc.of(line).confusion(band, band), self.select)
        tied = band[values == values.max()]
        return float(line.thresholds(tied[len(tied) // 2]))
