"""Rivals that change one variable at a time."""

from itertools import cycle

import numpy as np

from costfront.common.types import FloatArray, IntArray
from costfront.multiobjective.dominance import efficient
from costfront.multiobjective.task import Task
from costfront.studies.rivals.cube import HIGHEST_PRICE, POPULATION, Cube, violation

_REMEMBERED = 20  # settings of each variable
_CHILDREN = 20  # at a time


def coordinate_search(task: Task, seed: int) -> None:
    """Redraw up to 100 variables one at a time, and then keep all the gains at once.

    A point's cost is a weighted sum of its objectives, plus a multiplier times each constraint.
    """
    cube = Cube(task)
    random = np.random.default_rng(seed)
    _redraw_coordinates(cube, random.random(cube.n_var), random)


def corner_search(task: Task, seed: int) -> None:
    """Flip variables between their bounds until a corner is feasible, then search coordinates.

    It starts at a random corner, tries each variable at most once, and keeps a flip that lowers the
    violation.
    """
    cube = Cube(task)
    random = np.random.default_rng(seed)
    _redraw_coordinates(cube, _feasible_corner(cube, random), random)


def archive_search(task: Task, seed: int) -> None:
    """Keep every point that is not dominated, and change one variable of a random one of them.

    It starts as `corner_search` does. Half of its children first mix two parents, and a change has
    any scale from 0.0001 to 1 of the variable's range.
    """
    cube = Cube(task)
    random = np.random.default_rng(seed)
    X = _feasible_corner(cube, random)[None]
    F, G = cube.score(X)
    violations = violation(G)
    while True:
        first, second = X[random.integers(len(X), size=(2, _CHILDREN))]
        is_mixed = random.random((_CHILDREN, 1)) < 0.5
        children = np.where(is_mixed & (random.random(first.shape) < 0.5), second, first)
        changed = np.arange(_CHILDREN), random.integers(cube.n_var, size=_CHILDREN)
        children[changed] += random.normal(0, 10 ** random.uniform(-4, 0, _CHILDREN))
        children = children.clip(0, 1)

        # Of equal points the first is kept. That is the child, so the search can cross a plateau.
        new_F, new_G = cube.score(children)
        X = np.vstack([children, X])
        F = np.vstack([new_F, F])
        violations = np.append(violation(new_G), violations)
        kept = np.flatnonzero(violations == violations.min())
        kept = kept[efficient(F[kept])]
        X, F, violations = X[kept], F[kept], violations[kept]


def _feasible_corner(cube: Cube, random: np.random.Generator) -> FloatArray:
    """A corner that is feasible, or else the best after one try of each variable."""
    x = random.integers(2, size=cube.n_var).astype(float)
    least = violation(cube.score(x[None])[1])
    for k in random.permutation(cube.n_var):
        if least == 0:
            break
        x[k] = 1 - x[k]
        flipped = violation(cube.score(x[None])[1])
        if flipped < least:
            least = flipped
        else:
            x[k] = 1 - x[k]
    return x


def _redraw_coordinates(cube: Cube, x: FloatArray, random: np.random.Generator) -> None:
    size = min(cube.n_var, POPULATION)
    values = _values(cube, x[None])[0]
    multipliers = np.ones(cube.n_constraints)
    while True:
        prices = np.r_[cube.weights(), multipliers]
        chosen = random.choice(cube.n_var, size, replace=False)
        redrawn = random.random(size)
        copies = _copies(x, chosen, redrawn)
        of_copies = _values(cube, copies)

        merged = x.copy()
        gains = of_copies @ prices < values @ prices
        merged[chosen[gains]] = redrawn[gains]
        # Gains add up only where the problem is separable, so one alone may do better.
        tried = np.vstack([_values(cube, merged[None]), of_copies])
        best = (tried @ prices).argmin()
        x = copies[best - 1] if best else merged
        values = tried[best]
        multipliers = _adjusted(multipliers, values[cube.n_obj :])


def memory_search(task: Task, seed: int) -> None:
    """A coordinate search that remembers what its last 20 settings of each variable changed.

    Where changes add up, that memory predicts the best point for any weights at no cost. Each round
    tries it for the present weights, and for ten others. The new settings alone are tried too.
    """
    cube = Cube(task)
    random = np.random.default_rng(seed)
    x = random.random(cube.n_var)
    values = _values(cube, x[None])[0]
    multipliers = np.ones(cube.n_constraints)
    # Variable j would change the values by changes[j, k] if it were set to settings[j, k].
    # Place 0 holds its present setting, which changes nothing.
    settings = np.tile(x[:, None], _REMEMBERED + 1)
    changes = np.zeros((*settings.shape, len(values)))
    variables = np.arange(cube.n_var)

    for place in cycle(range(1, _REMEMBERED + 1)):
        for chosen in np.array_split(random.permutation(variables), -(-cube.n_var // POPULATION)):
            prices = np.r_[cube.weights(), multipliers]
            settings[chosen, place] = random.random(len(chosen))
            of_copies = _values(cube, _copies(settings[:, 0], chosen, settings[chosen, place]))
            changes[chosen, place] = of_copies - values

            # A plan gives each variable one of its places.
            others = [np.r_[own, multipliers] for own in cube.random_weights(random)]
            plans = np.zeros((3 + len(others), cube.n_var), dtype=np.int64)
            plans[0, chosen[(of_copies @ prices).argmin()]] = place
            plans[1, chosen[changes[chosen, place] @ prices < 0]] = place
            plans[2:] = (changes @ np.transpose([prices, *others])).argmin(axis=1).T
            tried = _values(cube, settings[variables, plans])

            best = (tried @ prices).argmin()
            values = tried[best]
            multipliers = _adjusted(multipliers, values[cube.n_obj :])
            for memory in (settings, changes):  # The plan's settings move to place 0.
                taken = memory[variables, plans[best]]
                memory[variables, plans[best]] = memory[:, 0]
                memory[:, 0] = taken
            changes -= changes[:, :1].copy()


def _values(cube: Cube, points: FloatArray) -> FloatArray:
    """For each point its objectives, and then its constraints."""
    return np.hstack(cube.score(points))


def _copies(x: FloatArray, variables: IntArray, settings: FloatArray) -> FloatArray:
    """A copy of x for each of the variables, in which that one alone has a new setting."""
    copies = np.tile(x, (len(variables), 1))
    copies[np.arange(len(variables)), variables] = settings
    return copies


def _adjusted(multipliers: FloatArray, constraints: FloatArray) -> FloatArray:
    """The price of a constraint rises while it is broken, and falls while it is met."""
    factors = np.where(constraints > 0, 1.2, 1 / 1.2)
    return (multipliers * factors).clip(1 / HIGHEST_PRICE, HIGHEST_PRICE)
