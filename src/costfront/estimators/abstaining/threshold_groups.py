"""A pair of thresholds for each group in a column of X. Small groups share a pair.

Throughout, `pairs[g]` is the number of group g's pair, and *pooled* means one pair for all rows.
"""

from dataclasses import replace
from numbers import Integral
from typing import Any

import moocore
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_list_like
from scipy import sparse

from costfront.common.checks import listing
from costfront.common.conditions import BackwardsScoresWarning, warn
from costfront.common.global_state import restoring_filters
from costfront.common.tables import as_pandas
from costfront.common.types import BoolArray, Features, FloatArray, IntArray, Label
from costfront.decisions.confusion import Confusion, merit
from costfront.decisions.costs import Costs
from costfront.decisions.grouped import GroupedRule
from costfront.decisions.labels import as_array
from costfront.decisions.rule import Rule, decisions_between
from costfront.decisions.spellings import find_names, spelling_key
from costfront.estimators.abstaining.choice import Choice
from costfront.estimators.abstaining.classifier import Search
from costfront.moba.grouped.front import GroupedFront
from costfront.moba.grouped.problem import GroupedMOBAProblem
from costfront.moba.one_pair.front import Front
from costfront.multiobjective.dominance import thin

_MOST_THRESHOLDS = 2**22  # in all, when pooled rules are copied out to every group
# A group needs this many rows of the rarer class to get its own pair. With fewer, one pair nearly
# always did better on new rows in examples/deciding/groups_or_one_pair.py.
_FEWEST_RARE_ROWS = 10
_FOLDS = 5
_RESAMPLES = 1000
_SURE_ENOUGH = 0.95  # the share of resamples of the held-out rows in which groups must win


def group_column(X: Any, by: Any) -> Any:
    """The column that `by` names: a table's Series, or an array."""
    if is_list_like(by) and not isinstance(by, tuple):  # A tuple can be a name.
        raise ValueError(
            f"by is a {type(by).__name__}, but it must name one column of X. Put the groups in X "
            'and pass that column\'s name, as in by="port", or its position in an array.'
        )
    X = as_pandas(X)
    if hasattr(X, "columns"):
        # Never by position: a scorer that picks columns by name accepts them in any order.
        alike = [name for name in X.columns if spelling_key(name) == spelling_key(by)]
        if len(alike) == 1:
            return X[alike[0]]
        count = list(X.columns).count(by)
        if count != 1:
            raise ValueError(
                f"X has {count or 'no'} columns named by={by!r}. "
                f"Give the name of one of {listing(X.columns)}."
            )
        return X[by]

    if not sparse.issparse(X):
        X = as_array(X)
    width = X.shape[1] if X.ndim == 2 else 0
    is_position = isinstance(by, Integral) and not isinstance(by, bool)
    if not (is_position and -width <= by < width):
        raise ValueError(
            f"by={by!r} is not the position of a column of X, which has shape {X.shape} "
            "and no column names. Give one position, or pass a DataFrame and one name."
        )
    if not isinstance(X, np.ndarray):
        return X.tocsr()[:, [by]].toarray()[:, 0]
    return X[:, by]


def share_pairs(problem: GroupedMOBAProblem) -> IntArray:
    """The number of each group's pair. Groups with few rows of the rarer class share one."""
    is_rare = problem.y == problem.pos_label
    if problem.n_pos > problem.n_neg:
        is_rare = ~is_rare
    rare_rows = np.bincount(_group_of_row(problem)[is_rare], minlength=len(problem.groups))

    shares = rare_rows < _FEWEST_RARE_ROWS
    if rare_rows[shares].sum() < _FEWEST_RARE_ROWS:
        # Even together they have too few rows. They join the largest group, which they move least.
        shares[rare_rows.argmax()] = True
    owner = np.where(shares, shares.argmax(), np.arange(len(shares)))
    return np.unique(owner, return_inverse=True)[1]


def groups_pay(problem: GroupedMOBAProblem, pairs: IntArray, choice: Choice) -> bool:
    """Whether these pairs clearly beat a single one in cross-validation."""
    positive = problem.y == problem.pos_label
    pair_of_row = pairs[_group_of_row(problem)]
    # Each fold gets an equal part of each class in each pair's rows.
    random = np.random.default_rng(0)
    shuffled = random.permutation(len(positive))
    dealt = shuffled[np.lexsort([positive[shuffled], pair_of_row[shuffled]])]
    folds = np.argsort(dealt) % _FOLDS

    def held_out_decisions(pair_of_row: IntArray) -> NDArray[np.int8]:
        decisions = np.zeros(len(positive), dtype=np.int8)
        for fold in range(_FOLDS):
            held = folds == fold
            rule = choice.quick_rule(_regrouped(problem, pair_of_row, ~held))
            t1, t2 = rule.thresholds[pair_of_row[held]].T
            decisions[held] = decisions_between(problem.scores[held], t1, t2)
        return decisions

    # Count the rows by (class, decision with groups, decision with one pair), and bootstrap that.
    with_groups = held_out_decisions(pair_of_row) + 1
    with_one_pair = held_out_decisions(np.zeros_like(pair_of_row)) + 1
    counts = np.bincount(9 * positive + 3 * with_groups + with_one_pair, minlength=18)
    tables = random.multinomial(len(positive), counts / len(positive), _RESAMPLES)
    tables = tables.reshape(_RESAMPLES, 2, 3, 3)

    def merits(outcomes: IntArray) -> FloatArray:
        tn, rn, fp, fn, rp, tp = outcomes.reshape(_RESAMPLES, 6).T
        return merit(Confusion(tp=tp, fn=fn, rp=rp, fp=fp, tn=tn, rn=rn), choice.select)

    wins = merits(tables.sum(axis=3)) > merits(tables.sum(axis=2))
    return bool(wins.mean() >= _SURE_ENOUGH)


def grouped_front(
    problem: GroupedMOBAProblem, pairs: IntArray, pooled: Front, search: Search
) -> GroupedFront:
    """The front of the rules in which the groups share their pairs in this way."""
    if not pairs.any():
        fields: dict[str, Any] = vars(pooled) | {
            "thresholds": np.tile(pooled.thresholds, len(pairs))
        }
        return GroupedFront(**fields, groups=problem.groups)

    of_pairs = _problem_of_pairs(problem, pairs)
    found = search(of_pairs)
    # The search over many thresholds can miss good rules of the pooled front, so add those back.
    is_best = moocore.is_nondominated(np.vstack([pooled.F, found.F]), keep_weakly=True)
    missed = np.flatnonzero(is_best[: len(pooled)])
    missed = missed[thin(pooled.F[missed], _MOST_THRESHOLDS // problem.n_var + 2)]
    if len(missed):
        shared = np.tile(pooled.thresholds[missed], len(of_pairs.groups))
        merged = of_pairs.front(np.vstack([found.thresholds, shared]))
        found = replace(merged, history=found.history)

    thresholds = found.thresholds.reshape(len(found), -1, 2)[:, pairs].reshape(len(found), -1)
    return replace(found, thresholds=thresholds, groups=problem.groups)


def grouped_rule(
    problem: GroupedMOBAProblem, pairs: IntArray, front: GroupedFront, choice: Choice, pooled: Rule
) -> GroupedRule:
    """The chosen rule, with a row of thresholds for each group."""
    if not pairs.any():
        thresholds = np.tile([pooled.t1, pooled.t2], (len(pairs), 1))
        return GroupedRule(problem.groups, thresholds, labels=pooled.labels)
    if not isinstance(choice.select, Costs):
        return choice.rule(problem, front)
    rule = choice.rule(_problem_of_pairs(problem, pairs), None)
    return replace(rule, groups=problem.groups, thresholds=rule.thresholds[pairs])


def bands(X: Features, by: Label, rule: GroupedRule, pooled: Rule) -> tuple[Any, Any]:
    """t1 and t2 for the rows of X."""
    groups = np.asarray(group_column(X, by), dtype=object)
    codes = find_names(groups, rule.groups.tolist())
    unseen = codes < 0
    if unseen.any():
        warn(
            f"The thresholds have not seen the groups {listing(pd.unique(groups[unseen]))} of "
            f"the column {by!r}, so {unseen.sum():,} of {len(codes):,} rows get the pooled rule, "
            "pooled_rule_."
        )
    # An unseen group has the code -1, which picks the pooled pair from the end.
    t1, t2 = np.vstack([rule.thresholds, [pooled.t1, pooled.t2]])[codes].T
    return t1, t2


def _group_of_row(problem: GroupedMOBAProblem) -> IntArray:
    return pd.factorize(problem.row_groups)[0]  # The rows are in the order of their groups.


def _problem_of_pairs(problem: GroupedMOBAProblem, pairs: IntArray) -> GroupedMOBAProblem:
    """The problem in which the groups that share a pair are one."""
    if pairs.max() + 1 == len(pairs):
        return problem
    return _regrouped(problem, pairs[_group_of_row(problem)], slice(None))


def _regrouped(
    problem: GroupedMOBAProblem, groups: IntArray, rows: BoolArray | slice
) -> GroupedMOBAProblem:
    """The same problem on some of its rows, given another group for each row."""
    with restoring_filters(BackwardsScoresWarning):  # The original problem has warned already.
        return GroupedMOBAProblem(
            problem.scores[rows],
            problem.y[rows],
            groups[rows],
            max_reject_pos=problem.max_reject_pos,
            max_reject_neg=problem.max_reject_neg,
            max_reject=problem.max_reject,
            pos_label=problem.pos_label,
        )
