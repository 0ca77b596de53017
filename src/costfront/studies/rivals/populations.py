"""Rivals that keep a whole population."""

import moocore
import numpy as np
from pymoo.operators.crossover.sbx import cross_sbx
from pymoo.operators.mutation.pm import mut_pm
from scipy.spatial.distance import cdist

from costfront.common.types import FloatArray, IntArray
from costfront.multiobjective.task import Task
from costfront.studies.rivals.cube import POPULATION, Cube, violation

_HALF = POPULATION // 2
_INDEX = 20.0  # the distribution index of crossover and mutation, as in both papers


def random_search(task: Task, seed: int) -> None:
    """Uniform points of the box."""
    random = np.random.default_rng(seed)
    while True:
        task.evaluate(random.uniform(task.xl, task.xu, (POPULATION, task.n_var)))


def ccmo(task: Task, seed: int) -> None:
    """CCMO (Tian, Zhang, Xiao, Zhang and Jin, 2021): two populations that share their offspring.

    The first keeps to the constraints, and the second ignores them. Both select as SPEA2 does.
    """
    cube = Cube(task)
    random = np.random.default_rng(seed)
    X = random.random((2 * POPULATION, cube.n_var))
    F, G = cube.score(X)
    violations = violation(G)
    members = list(np.arange(len(X)).reshape(2, -1))  # of each population, the fittest first
    offspring = np.arange(0)
    while True:
        for k, counts_violation in enumerate([True, False]):
            pool = np.append(members[k], offspring)
            members[k] = pool[_spea2_survivors(F[pool], violations[pool] * counts_violation)]

        # The winner of a tournament of two is the one that stands first.
        winners = random.integers(POPULATION, size=(2, 2, 2, _HALF)).min(axis=0)
        parents = np.hstack([members[0][winners[0]], members[1][winners[1]]])
        children = _mutated(_crossed(X[parents], random), random)
        new_F, new_G = cube.score(children)

        kept = np.concatenate(members)
        X = np.vstack([X[kept], children])
        F = np.vstack([F[kept], new_F])
        violations = np.append(violations[kept], violation(new_G))
        *members, offspring = np.arange(len(X)).reshape(3, -1)


def _spea2_survivors(F: FloatArray, violations: FloatArray) -> IntArray:
    """The next population, the fittest first. Less violation dominates any objectives."""
    is_no_worse = (F[:, None] <= F).all(axis=2)
    by_objectives = is_no_worse & ~is_no_worse.T & (violations[:, None] == violations)
    dominates = by_objectives | (violations[:, None] < violations)
    dominated_by = dominates.sum(axis=1) @ dominates  # the summed strength of its dominators

    distances = cdist(F, F)
    np.fill_diagonal(distances, np.inf)
    k = int(np.sqrt(len(F))) - 1
    fitness = dominated_by + 1 / (2 + np.partition(distances, k, axis=1)[:, k])
    survivors = fitness.argsort(kind="stable")[: max(POPULATION, np.sum(dominated_by == 0))]

    # Of too many that are not dominated, drop the more crowded of the nearest two, again and again.
    distances = distances[np.ix_(survivors, survivors)]
    is_kept = np.ones(len(survivors), dtype=bool)
    for _ in range(len(survivors) - POPULATION):
        pair = np.array(np.unravel_index(distances.argmin(), distances.shape))
        dropped = pair[np.partition(distances[pair], 1, axis=1)[:, 1].argmin()]
        distances[dropped] = distances[:, dropped] = np.inf
        is_kept[dropped] = False
    return survivors[is_kept]


def competitive_swarm(task: Task, seed: int) -> None:
    """After LMOCSO (Tian, Zheng, Zhang and Jin, 2020): the loser of each pair follows the winner.

    The update, the polynomial mutation and the shift-based fitness are theirs. Survivors are chosen
    by violation, dominance and that fitness, where they use reference vectors.
    """
    cube = Cube(task)
    random = np.random.default_rng(seed)
    X = random.random((POPULATION, cube.n_var))
    V = np.zeros_like(X)
    F, G = cube.score(X)
    while True:
        survivors = _by_shifted_fitness(F, violation(G))[:POPULATION]
        winners, losers = survivors[np.sort(random.permutation(POPULATION).reshape(2, _HALF), 0)]
        inertia, attraction = random.random((2, _HALF, 1))
        velocity = inertia * V[losers] + attraction * (X[winners] - X[losers])
        moved = X[losers] + velocity + inertia * (velocity - V[losers])
        offspring = _mutated(np.vstack([moved.clip(0, 1), X[winners]]), random)

        new_F, new_G = cube.score(offspring)
        X = np.vstack([X[survivors], offspring])
        V = np.vstack([V[survivors], velocity, V[winners]])
        F = np.vstack([F[survivors], new_F])
        G = np.vstack([G[survivors], new_G])


def _by_shifted_fitness(F: FloatArray, violations: FloatArray) -> IntArray:
    """By violation, by dominance, and then by the least shift that lets another point dominate."""
    scaled = F / np.maximum(np.ptp(F, axis=0), 1e-300)
    shifts = np.linalg.norm((scaled[None] - scaled[:, None]).clip(0), axis=2)
    shifts[np.eye(len(F), dtype=bool) | (violations[None] > violations[:, None])] = np.inf
    ranks = moocore.pareto_rank(np.where(violations[:, None] > 0, F.max(axis=0), F))
    return np.lexsort([-shifts.min(axis=1), ranks, violations])


def _crossed(parents: FloatArray, random: np.random.Generator) -> FloatArray:
    """A child of each pair, by simulated binary crossover. `parents` has the pairs' two halves."""
    _, n_pairs, n_var = parents.shape
    index = np.full((n_pairs, 1), _INDEX)
    half = np.full((n_pairs, 1), 0.5)  # the chance to cross a variable, and that to exchange it
    box = np.zeros(n_var), np.ones(n_var)
    return cross_sbx(parents, *box, index, half, half, random_state=random)[0]


def _mutated(X: FloatArray, random: np.random.Generator) -> FloatArray:
    """Polynomial mutation of each of n variables with the chance 1 / n."""
    n_points, n_var = X.shape
    index = np.full(n_points, _INDEX)
    chance = np.full(n_points, 1 / n_var)
    return mut_pm(X, np.zeros(n_var), np.ones(n_var), index, chance, False, random_state=random)
