"""Which rows share a pair of thresholds: all, or those that agree in a column of X.

These objects hold nothing fitted and are made when needed, so that no pickle names them.
"""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_list_like
from scipy import sparse

from costfront._checks import listing
from costfront._conditions import SmallSampleWarning, UnmetLimitsError, warn
from costfront.decisions.grouped import GroupedRule
from costfront.decisions.labels import as_array, sorted_labels
from costfront.decisions.rule import Rule
from costfront.estimators.choice import Choice
from costfront.estimators.moba_base import Search
from costfront.moba.core.dominance import dominated_in_plane, thin
from costfront.moba.grouped.problem import GroupedMOBAProblem
from costfront.moba.single.front import Front
from costfront.moba.single.problem import MOBAProblem

_MOST_THRESHOLDS = 2**22  # that the pooled rules may take, once each group has a copy
# Of the rarer class in a group. With fewer, one pair nearly always did better on new rows in
# examples/groups_or_one_pair.py.
_FEWEST_RARE_ROWS = 10


class OnePair:
    """Every row gets the pooled rule."""

    def check(self, X: Any, confidence: float | None) -> None:
        """Refuse what cannot work, before anything is fitted."""

    def refine(
        self, pooled: MOBAProblem, front: Front, search: Search, X: Any, **arguments: Any
    ) -> tuple[Any, Any]:
        """The problem and its front, from the pooled ones and the arguments that posed them."""
        return pooled, front

    def pooled_rule(self, choice: Choice, problem: MOBAProblem, front: Front) -> Rule:
        """The rule with one pair for all rows."""
        return choice.rule(problem, front)

    def choose(self, choice: Choice, problem: Any, front: Any, pooled: Rule) -> Any:
        """The rule, given the pooled one."""
        return pooled

    def bands(self, X: Any, rule: Rule, pooled: Rule) -> tuple[Any, Any]:
        """t1 and t2 for the rows of X."""
        return rule.t1, rule.t2


@dataclass(frozen=True)
class PairPerGroup:
    """Each value of the column `by` has its own pair. The methods are those of `OnePair`."""

    by: Any

    def check(self, X: Any, confidence: float | None) -> None:
        if is_list_like(self.by) and not isinstance(self.by, tuple):  # A tuple can be a name.
            raise ValueError(
                f"by is a {type(self.by).__name__}, but it must name one column of X. Put the "
                'groups in X and pass that column\'s name, as in by="port", or its position in an '
                "array."
            )
        if confidence is not None:
            raise ValueError(
                f"confidence={confidence!r} cannot be used with by={self.by!r}: its bound covers "
                "one pair of thresholds only. Drop one of the two."
            )
        groups = self._column(X)
        sorted_labels(groups, len(groups), f"The column by={self.by!r}")

    def refine(
        self, pooled: MOBAProblem, front: Front, search: Search, X: Any, **arguments: Any
    ) -> tuple[Any, Any]:
        problem = GroupedMOBAProblem(groups=self._column(X), **arguments)
        self._warn_if_small(problem)
        found = search(problem)
        # A search in many variables can miss what one in two finds.
        missed = np.flatnonzero(~dominated_in_plane(front.F, found.F))
        missed = missed[thin(front.F[missed], _MOST_THRESHOLDS // problem.n_var + 2)]
        if not len(missed):
            return problem, found
        shared = np.tile(front.thresholds[missed], len(problem.groups))
        merged = problem.front(np.vstack([found.thresholds, shared]))
        return problem, replace(merged, history=found.history)

    def pooled_rule(self, choice: Choice, problem: MOBAProblem, front: Front) -> Rule:
        try:
            return choice.rule(problem, front)
        except UnmetLimitsError:  # a pair per group may still meet them
            return replace(choice, errors={}).rule(problem, front)

    def choose(self, choice: Choice, problem: Any, front: Any, pooled: Rule) -> Any:
        return choice.grouped_rule(problem, front)

    def bands(self, X: Any, rule: GroupedRule, pooled: Rule) -> tuple[Any, Any]:
        groups = pd.Index(self._column(X), dtype=object)
        codes = pd.Index(rule.groups, dtype=object).get_indexer(groups)
        unseen = codes < 0
        if unseen.any():
            warn(
                f"The thresholds have not seen the groups {listing(groups[unseen].unique())} of "
                f"the column {self.by!r}, so {unseen.sum():,} of {len(codes):,} rows get the "
                "pooled rule, pooled_rule_. Check the spelling, or merge rare groups."
            )
        # An unseen group has the code -1, which picks the pooled pair from the end.
        pairs = np.vstack([rule.thresholds, [pooled.t1, pooled.t2]])
        t1, t2 = pairs[codes].T
        return t1, t2

    def _warn_if_small(self, problem: GroupedMOBAProblem) -> None:
        n_groups = len(problem.groups)
        if n_groups == 1:  # which is one pair
            return
        is_rare = problem.y == problem.pos_label
        if problem.n_pos > problem.n_neg:
            is_rare = ~is_rare
        codes, _ = pd.factorize(problem.row_groups)
        rare_rows = np.bincount(codes[is_rare], minlength=n_groups)
        n_small = np.count_nonzero(rare_rows < _FEWEST_RARE_ROWS)
        if n_small > n_groups / 2:
            warn(
                f"{n_small:,} of the {n_groups:,} groups of by={self.by!r} have fewer than "
                f"{_FEWEST_RARE_ROWS} held-out rows of the rarer class, and the median group has "
                f"{np.median(rare_rows):g}. Their thresholds are likely to do worse on new rows "
                "than one pair. Merge small groups, hold out more rows with cv, or drop by.",
                SmallSampleWarning,
            )

    def _column(self, X: Any) -> NDArray[Any]:
        if hasattr(X, "columns"):
            # Never by position: a scorer that picks columns by name accepts them in any order.
            count = list(X.columns).count(self.by)
            if count != 1:
                raise ValueError(
                    f"X has {count or 'no'} columns named by={self.by!r}. "
                    f"Give the name of one of {listing(X.columns)}."
                )
            return np.asarray(X[self.by])
        if not sparse.issparse(X):
            X = as_array(X)
        width = X.shape[1] if X.ndim == 2 else 0
        is_position = isinstance(self.by, Integral) and not isinstance(self.by, bool)
        if not (is_position and -width <= self.by < width):
            raise ValueError(
                f"by={self.by!r} is not the position of a column of X, which has shape {X.shape} "
                "and no column names. Give one position, or pass a DataFrame and one name."
            )
        if sparse.issparse(X):
            return X.tocsr()[:, [self.by]].toarray()[:, 0]
        return X[:, self.by]


def grouping(by: Any) -> OnePair | PairPerGroup:
    """What `MOBAClassifier`'s argument `by` stands for."""
    if by is None:
        return OnePair()
    return PairPerGroup(by)
