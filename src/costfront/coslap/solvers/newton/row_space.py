"""Newton's method within the span of all gradients so far, for a ridge problem with wide rows.

With no graph, L1 term or bounds, every gradient in β is a combination Xᵀr of the rows, and so every
iterate from 0 is β = Xᵀa. The method keeps a, with one entry for each row, in place of β. That pays
where the rows are wide, which means that X has far more columns than rows.

Each iteration makes one pass, which gives the gradient and the change of the scores along it. It
then takes a Newton step in the span of all those gradients, which needs no further pass. That takes
about half the passes of conjugate gradients, which forget their directions after each Newton step.
"""

from collections.abc import Callable

import numpy as np

from costfront.common.types import FloatArray
from costfront.coslap.objective.function import Objective
from costfront.coslap.solvers.newton.line_search import MAX_HALVINGS, SUFFICIENT_DECREASE
from costfront.coslap.solvers.newton.linear_systems import cholesky_solver

_MOST_DIRECTIONS = 50  # After this many gradients, `SmoothSteps` continues from the point reached.
# Narrower rows do better with conjugate gradients, which can scale each column.
_COLUMNS_PER_ROW = 5
_FEWEST_COLUMNS = 500
# The scores are summed up step by step, so their rounding limits the accuracy that this can reach.
_FINEST_TOL = 1e-13


def suits(f: Objective) -> bool:
    """Whether f has far more columns than rows, and no graph term, L1 term or bounds."""
    n, d = f.rows.X.shape
    is_wide = d >= max(_COLUMNS_PER_ROW * n, _FEWEST_COLUMNS)
    return is_wide and f.separable is None and f.quadratic.graph is None


def descend_in_row_space(
    f: Objective, tol: float, max_iter: int, callback: Callable[[FloatArray], object] | None
) -> tuple[FloatArray, int]:
    """Descend from `f.start()`, and return the variables reached and the number of steps taken.

    The result need not meet `tol`. The caller checks it, and takes any further steps.
    """
    loss = f.loss
    rows = f.rows
    ridge = 2 * f.quadratic.lambda_h
    # A unit step along direction k changes a by directions[k], and the scores by images[k]. If
    # there is an intercept, it is direction 0, which adds 1 to every score and leaves a as it is.
    # `penalties` is the ridge term's Hessian in these directions.
    first = int(rows.has_intercept)
    size = first + min(max_iter, _MOST_DIRECTIONS)
    directions = np.empty((size, rows.n))
    images = np.empty((size, rows.n))
    directions[:first] = 0
    images[:first] = 1
    penalties = np.zeros((size, size))
    shares = np.zeros(size)  # These are the iterate's coordinates along the directions.
    shares[:first] = f.start()[rows.d :]

    def variables() -> FloatArray:
        return np.append(rows.products.transposed_times(a), shares[:first])

    a = np.zeros(rows.n)
    scores = shares[:first] @ images[:first]
    fit = loss.of_scores(scores.copy())
    value = fit.value
    n_iter = 0
    for k in range(first, size):
        f.meter.read(rows.n)
        residuals = loss.signed_weights * fit.alpha
        directions[k] = ridge * a - residuals
        gradient = rows.products.transposed_times(directions[k])  # in β
        error = gradient @ gradient / (2 * min(ridge, 2))  # Compare `SmoothSteps.error`.
        if not error > max(tol, _FINEST_TOL) * value:
            break
        images[k] = rows.products.times(gradient)
        known = slice(k + 1)
        penalties[k, known] = penalties[known, k] = ridge * directions[known] @ images[k]

        # The gradient and the Hessian of f, as a function of the shares.
        from_penalty = penalties[known, known] @ shares[known]
        slopes = from_penalty - images[known] @ residuals
        weighted = images[known] * np.sqrt(loss.curvatures(fit.alpha))
        step = -cholesky_solver(weighted @ weighted.T + penalties[known, known])(slopes)

        change = step @ images[known]
        for _ in range(MAX_HALVINGS):
            trial_shares = shares[known] + step
            trial = loss.of_scores(scores + change)
            penalty = float(trial_shares @ penalties[known, known] @ trial_shares) / 2
            trial_value = trial.value + penalty
            if trial_value <= value + SUFFICIENT_DECREASE * min(float(slopes @ step), 0):
                break
            step /= 2
            change /= 2
        else:
            break
        shares[known] = trial_shares
        a += step @ directions[known]
        scores += change
        fit = trial
        value = trial_value
        n_iter += 1
        if callback is not None:
            callback(variables())
    return variables(), n_iter
