"""Feasible rules from one side of the optimum and a proven bound from the other, at any size.

Both come from running the exact methods for one pair of thresholds on a ranking of all rows. The
manual's page on grouped MOBA has the proof of the bound.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from costfront.common.conditions import UnmetLimitsError
from costfront.common.types import FloatArray, IntArray
from costfront.decisions.costs import Costs
from costfront.moba.grouped.pooled_lines import BestPrefixes, Hulls, MergedRanking, ideal_ranking
from costfront.moba.limits.error_rates import ErrorLimits
from costfront.moba.one_pair.cheapest import cheapest_pair, near_misses
from costfront.moba.one_pair.exact import exact_pairs
from costfront.moba.two_class.roc import Roc
from costfront.moba.two_class.space import PairSpace
from costfront.multiobjective.dominance import efficient, thin

MOST_RULES = 1000  # A whole front can have a rule for each row, with thresholds for each group.


class Sandwich:
    """Brackets one problem's optimum between good feasible rules and a proven bound."""

    def __init__(self, space: PairSpace, groups: Sequence[Roc]) -> None:
        self.space = space
        self._allowed = space.caps.counts.tolist()
        self._hulls = Hulls(space.lines)
        self._best_prefixes = None
        if BestPrefixes.is_affordable(space.lines):
            self._best_prefixes = BestPrefixes(space.lines, groups)

    def inner_front(self) -> IntArray:
        """At most `MOST_RULES` feasible rules, as `RuleSpace.efficient` would order them."""
        space = self.space
        others = np.empty((0, space.n_var), dtype=np.int64)
        if self._best_prefixes is not None:
            i, j, F = self._front_of(self._best_prefixes.roc)
            kept = thin(F, MOST_RULES)
            others = self._best_prefixes.rules(i[kept], j[kept])
            others = others[space.caps.allows(space.rejected(others))]

        # The isotonic rules have the counts of their ranking, so only the chosen need be built.
        i, j, F = self._front_of(self._isotonic.roc)
        F = np.vstack([F, space.objectives(others)])
        n_rejected = np.r_[self._isotonic.roc.rejected(i, j), space.rejected(others).sum(axis=1)]
        chosen = efficient(F, n_rejected)
        chosen = chosen[thin(F[chosen], MOST_RULES)]
        is_isotonic = chosen < len(i)
        rules = np.empty((len(chosen), space.n_var), dtype=np.int64)
        rules[is_isotonic] = self._isotonic.rules(i[chosen[is_isotonic]], j[chosen[is_isotonic]])
        rules[~is_isotonic] = others[chosen[~is_isotonic] - len(i)]
        return rules

    @cached_property
    def outer_front(self) -> FloatArray:
        """Points (fpr, fnr) such that every feasible rule is weakly dominated by one of them."""
        _, _, F = self._front_of(self._ideal)
        return F

    def cheapest(self, costs: Costs, errors: ErrorLimits) -> IntArray:
        """One row, with the cheapest feasible rule that some ranking gives."""
        space = self.space
        # With the ranking by raw scores, the result is never dearer than one pair for all groups.
        rankings: list[MergedRanking | BestPrefixes] = [
            self._isotonic,
            MergedRanking(space.lines, space.lines.next_score),
        ]
        if self._best_prefixes is not None:
            rankings.append(self._best_prefixes)
        found = [np.empty((0, space.n_var), dtype=np.int64)]
        for ranking in rankings:
            if pair := cheapest_pair(ranking.roc, self._allowed, costs, errors):
                found.append(ranking.rules(*np.array(pair)[:, None]))

        rules = np.vstack(found)
        rules = rules[space.caps.allows(space.rejected(rules))]
        rules = rules[errors.allows(space.confusion(rules))]
        if not len(rules):
            nearest = near_misses(self._isotonic.roc, self._allowed, errors)
            raise errors.refusal("rule that was found", nearest)
        confusion = space.confusion(rules)
        return rules[np.lexsort([confusion.reject_rate, confusion.expected_cost(costs)])[:1]]

    def cost_bound(self, costs: Costs, errors: ErrorLimits) -> float:
        """An expected cost that no feasible rule is below."""
        # The proof needs right answers to be the cheapest outcomes. Lowering a price keeps a bound
        # valid, and so does raising that of a rejection, if the most that this adds is taken off.
        tp = min(costs.tp, costs.fn)
        tn = min(costs.tn, costs.fp)
        covered = replace(costs, tp=tp, tn=tn, rp=max(costs.rp, tp), rn=max(costs.rn, tn))
        surcharge = self._greatest_total(covered.rp - costs.rp, covered.rn - costs.rn)

        ideal = self._ideal
        pair = cheapest_pair(ideal, self._allowed, covered, errors)
        if pair is None:
            raise UnmetLimitsError(
                f"No feasible rule meets {errors}, so there is no cost to bound. Relax the limits."
            )
        least = ideal.confusion(*pair).expected_cost(covered)
        return float(least - surcharge / (ideal.n_pos + ideal.n_neg))

    def _greatest_total(self, per_positive: float, per_negative: float) -> float:
        """The most that rejections within the caps can cost, at prices that are not negative."""
        caps = self.space.caps
        total = 0.0
        room = caps.total
        by_class = zip((per_positive, per_negative), caps.per_class(), strict=True)
        for price, most in sorted(by_class, reverse=True):
            count = min(most, room)
            total += price * count
            room -= count
        return total

    @cached_property
    def _isotonic(self) -> MergedRanking:
        return self._hulls.ranking()

    @cached_property
    def _ideal(self) -> Roc:
        tightest = self._best_prefixes or self._hulls
        return ideal_ranking(tightest.most_negatives())

    def _front_of(self, roc: Roc) -> tuple[IntArray, IntArray, FloatArray]:
        i, j = exact_pairs(roc, roc.reach(*self._allowed))
        return i, j, np.column_stack(roc.objectives(i, j))
