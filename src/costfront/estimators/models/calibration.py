"""From a model's scores to risks: risk = expit(slope × score + offset)."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from costfront.common.types import BoolArray, FloatArray
from costfront.coslap.objective.loss import softplus

# Extreme weights can round the share of positives to 0 or 1, whose log-odds are infinite.
_MIN_RATE = 1e-300
_MAX_RATE = 1 - 1e-15

_MAX_STEPS = 100
_MAX_HALVINGS = 60
_TOL = 1e-12  # of Newton's decrement, relative to the objective


class Calibration(NamedTuple):
    slope: float
    offset: float


def fit_calibration(scores: FloatArray, positive: BoolArray, repeats: FloatArray) -> Calibration:
    """Platt's (1999) fit to held-out scores, by Newton's method.

    It minimises the log loss plus slope - log(slope). That term keeps the slope above 0, so the
    rows keep their order, and near 1 where there are too few labels to say otherwise.
    """
    # As in Platt's targets, up to one row of each class is taken to have the wrong label. Here it
    # is as much in both classes, so the risks still add up to the number of positives.
    n_pos = repeats @ positive
    n_neg = repeats @ ~positive
    doubted = min(n_pos, n_neg) / (min(n_pos, n_neg) + 2)
    targets = np.where(positive, 1 - doubted / n_pos, doubted / n_neg)
    centre = np.average(scores, weights=repeats)
    columns = np.array([scores - centre, np.ones(len(scores))])

    def objective(line: FloatArray) -> float:
        if line[0] <= 0:
            return np.inf
        log_odds = line @ columns
        loss = repeats @ (softplus(log_odds) - targets * log_odds)
        return float(loss + line[0] - math.log(line[0]))

    # Huge scores would start every risk at 0 or 1, where the loss has no curvature.
    spread = math.sqrt(np.average(columns[0] ** 2, weights=repeats))
    line = np.array([1 / max(spread, 1), _rate_log_odds(positive, repeats)])
    value = objective(line)
    for _ in range(_MAX_STEPS):
        risks = expit(line @ columns)
        gradient = columns @ (repeats * (risks - targets))
        hessian = (columns * (repeats * risks * (1 - risks))) @ columns.T
        gradient[0] += 1 - 1 / line[0]
        hessian[0, 0] += 1 / line[0] ** 2
        step = np.linalg.solve(hessian + np.diag([0, _MIN_RATE]), gradient)
        if gradient @ step <= _TOL * value:
            break
        for _ in range(_MAX_HALVINGS):
            if (trial := objective(line - step)) < value:
                break
            step /= 2
        else:
            break
        line -= step
        value = trial
    slope, offset = line.tolist()
    return Calibration(slope, offset - slope * centre)


def class_weight_offset(phi: float) -> float:
    """What undoes the class weights φ and 1 - φ in the log-odds."""
    return math.log1p(-phi) - math.log(phi)


def rate_matching_offset(scores: FloatArray, positive: BoolArray, repeats: FloatArray) -> float:
    """The shift of the log-odds at which the mean risk is the share of positives."""
    middle = _rate_log_odds(positive, repeats)

    def excess(offset: float) -> float:
        return float(np.average(expit(scores + offset), weights=repeats) - expit(middle))

    reach = 2 * np.abs(scores).max() + 1  # takes every row's risk to one side of the rate
    return float(brentq(excess, middle - reach, middle + reach, maxiter=1000))


def _rate_log_odds(positive: BoolArray, repeats: FloatArray) -> float:
    return float(logit(np.clip(np.average(positive, weights=repeats), _MIN_RATE, _MAX_RATE)))
