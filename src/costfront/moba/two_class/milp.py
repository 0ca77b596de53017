"""The cheapest rule as a mixed-integer linear program, and the way back from its solution.

Each row has two booleans: whether it is called negative, and whether positive. With neither it is
rejected. The rows are in the order of `Lines.rows`.
"""

import hashlib

import cvxpy as cp
import numpy as np

from costfront.common.types import BoolArray, FloatArray, IntArray
from costfront.decisions.costs import Costs
from costfront.moba.core.lines import Lines
from costfront.moba.two_class.space import PairSpace

_DECISIONS = "negative", "positive"
_ORIGIN = "costfront_origin"  # an attribute that ties those variables to their problem
_TOLERANCE = 1e-4  # Solvers' default tolerances, on integrality and constraints, are 1e-5 or less.
_RELATIVE_TOLERANCE = 1e-6  # for constraints in large units, such as money
_NO_RELAXATION = "A relaxation gives a bound and no rule, so solve it with its variables boolean."


def formulate(space: PairSpace, costs: Costs) -> cp.Problem:
    """The least expected cost, over decisions that thresholds make and that the caps allow."""
    cuts, classes = space.lines.rows()
    n = len(cuts)
    negative, positive = (cp.Variable(n, boolean=True, name=name) for name in _DECISIONS)
    origin = _origin(space)
    setattr(negative, _ORIGIN, origin)
    setattr(positive, _ORIGIN, origin)

    # cvxpy keeps an objective's constant from the solver, whose relative gap would then be a share
    # of some other number than the cost. With variables for these counts there is no constant.
    rejected_pos = cp.Variable(nonneg=True)
    rejected_neg = cp.Variable(nonneg=True)
    is_pos = classes == 0
    total_cost = (
        np.where(is_pos, costs.fn, costs.tn) @ negative
        + np.where(is_pos, costs.tp, costs.fp) @ positive
        + costs.rp * rejected_pos
        + costs.rn * rejected_neg
    )

    # The caps are whole counts, so that no tolerance lets one more rejection through.
    rejected = 1 - negative - positive
    allowed_pos, allowed_neg = space.caps.per_class()
    caps = [
        rejected_pos == cp.sum(rejected[is_pos]),
        rejected_neg == cp.sum(rejected[~is_pos]),
        rejected_pos <= allowed_pos,
        rejected_neg <= allowed_neg,
        rejected_pos + rejected_neg <= space.caps.total,
    ]
    thresholds = _threshold_constraints(space.lines, cuts, negative, positive)
    return cp.Problem(cp.Minimize(total_cost / n), [*thresholds, *caps])


def _threshold_constraints(
    lines: Lines, cuts: IntArray, negative: cp.Variable, positive: cp.Variable
) -> list[cp.Constraint]:
    """Along each line come negatives, rejections and then positives, with equal scores alike."""
    line = lines.line_of_cut[cuts]
    is_tied = cuts[:-1] == cuts[1:]
    tied = np.flatnonzero(is_tied)
    rising = np.flatnonzero((line[:-1] == line[1:]) & ~is_tied)

    constraints: list[cp.Constraint] = [negative + positive <= 1]
    if len(rising):
        constraints.append(negative[rising] >= negative[rising + 1])
        constraints.append(positive[rising] <= positive[rising + 1])
    if len(tied):
        constraints.append(negative[tied] == negative[tied + 1])
        constraints.append(positive[tied] == positive[tied + 1])
    return constraints


def _origin(space: PairSpace) -> str:
    """A digest of the rows and the caps, which a copy of the problem shares."""
    digest = hashlib.sha256()
    for array in (space.lines.next_score, space.lines.below, space.caps.counts):
        digest.update(array.tobytes())
    return digest.hexdigest()


def solved_cuts(space: PairSpace, model: object) -> IntArray:
    """The rule that a solved model stands for, as one row of cuts."""
    if not isinstance(model, cp.Problem):
        raise TypeError(f"Expected a solved cvxpy.Problem, got a {type(model).__name__}.")
    variables = [_find_variable(model, name, _origin(space)) for name in _DECISIONS]
    values = _solution(model)
    negative, positive = (_booleans(values[v.id], v.name()) for v in variables)

    cuts = _cuts_of(space.lines, negative, positive)
    rejected = space.rejected(cuts)
    if not space.caps.allows(rejected).all():
        used = tuple(space.caps.usage(rejected)[0].tolist())
        raise ValueError(
            f"The model's decisions break the caps: they reject {used}, and allowed_rejections is "
            f"{tuple(space.caps.counts.tolist())}. Keep all the constraints of to_cvxpy."
        )
    return cuts


def _find_variable(model: cp.Problem, name: str, origin: str) -> cp.Variable:
    posed = [v for v in model.variables() if v.name() == name and hasattr(v, _ORIGIN)]
    if not posed:
        raise ValueError(
            f"The model has no variable {name!r} from to_cvxpy. Build it on the objective and the "
            "constraints of this problem's to_cvxpy(costs)."
        )
    own = [v for v in posed if getattr(v, _ORIGIN) == origin]
    if not own:
        raise ValueError(
            "The model is that of another problem, with other rows or other caps. Call from_cvxpy "
            "on the problem whose to_cvxpy made it."
        )
    if len(own) > 1:
        raise ValueError(
            f"The model mixes the variables of {len(own)} calls of to_cvxpy. Call it once, and "
            "take the objective, the constraints and var_dict from that result."
        )
    return own[0]


def _solution(model: cp.Problem) -> dict[int, FloatArray]:
    """Each variable's value by its id, from this model's last solve.

    The variables' own values may be those of another model that shares them.
    """
    status = model.status
    if status is None:
        raise ValueError('The model is unsolved. Call its solve("HIGHS") first.')
    if status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE, cp.USER_LIMIT):
        raise ValueError(
            f"The model has no solution: its status is {status!r}. That of to_cvxpy always has "
            "one, so look at what you added."
        )
    values = model.solution.primal_vars
    constants = {id(v): cp.Constant(values[v.id]) for v in model.variables()}
    is_feasible = all(_holds(constraint.tree_copy(constants)) for constraint in model.constraints)

    # A solver that is stopped before it has any point may hand back zeros.
    if status == cp.USER_LIMIT and not is_feasible:
        raise ValueError(
            "The model is unsolved: the solver reached its limit before it found a feasible "
            "point. Give it more time."
        )
    # cvxpy may round the booleans of a relaxation, which then shows only in what they fail to meet.
    objective = model.objective.expr.tree_copy(constants)
    claimed = model.solution.opt_val
    is_as_claimed = np.isclose(objective.value, claimed, rtol=_TOLERANCE, atol=_TOLERANCE)
    is_linear = model.objective.expr.is_affine()  # The solver's value of any other may be slack.
    if not is_feasible or (is_linear and not is_as_claimed):
        raise ValueError(
            "The model's solution is fractional, or a parameter has changed since: in whole "
            f"numbers it misses the model's constraints or the solver's value. {_NO_RELAXATION}"
        )
    return values


def _holds(constraint: cp.Constraint) -> bool:
    size = max(np.abs(side.value).max(initial=0) for side in constraint.args)
    return bool(constraint.value(_TOLERANCE + _RELATIVE_TOLERANCE * size))


def _booleans(values: FloatArray, name: str) -> BoolArray:
    decided = values > 0.5
    is_whole = np.abs(values - decided) <= _TOLERANCE
    if not is_whole.all():
        row = np.argmin(is_whole)
        raise ValueError(
            f"The model's solution is fractional: {name}[{row}] is {values[row]:.4g}. "
            f"{_NO_RELAXATION}"
        )
    return decided


def _cuts_of(lines: Lines, negative: BoolArray, positive: BoolArray) -> IntArray:
    """The pair of cuts on each line that makes these decisions."""
    cuts, _ = lines.rows()
    line = lines.line_of_cut[cuts]
    lower = lines.first.copy()
    upper = lines.last.copy()
    np.maximum.at(lower, line[negative], cuts[negative] + 1)
    np.minimum.at(upper, line[positive], cuts[positive])

    differs = (negative != (cuts < lower[line])) | (positive != (cuts >= upper[line]))
    wrong = differs | (negative & positive)
    if wrong.any():
        raise ValueError(
            f"The model's decisions are not those of thresholds, first at row {wrong.argmax()} of "
            "scores. Keep all the constraints of to_cvxpy."
        )
    return np.column_stack([lower, upper]).reshape(1, -1)
