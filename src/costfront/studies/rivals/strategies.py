"""Evolution strategies. Both rank points by their violation, and then by a swept weighted sum."""

import warnings

import numpy as np

from costfront.common.global_state import restoring_filters
from costfront.common.types import FloatArray
from costfront.multiobjective.task import Task
from costfront.studies.rivals.cube import Cube

_FIRST_STEP = 0.3
_LEAST_STEP = 1e-9  # below which moves are mostly rounding
_MOST_COUPLED = 100  # variables for which CMA-ES learns a full covariance matrix


def evolution_strategy(task: Task, seed: int) -> None:
    """A (μ/μ, λ) strategy whose one step size adapts by its path, with Hansen's (2016) defaults."""
    cube = Cube(task)
    random = np.random.default_rng(seed)
    n = cube.n_var
    size = 4 + int(3 * np.log(n))
    shares = np.log((size + 1) / 2) - np.log(np.arange(1, size // 2 + 1))
    shares /= shares.sum()
    mu = 1 / (shares @ shares)
    rate = (mu + 2) / (n + mu + 5)
    damping = 1 + rate + 2 * max(np.sqrt((mu - 1) / (n + 1)) - 1, 0)
    random_length = np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))

    mean = random.random(n)
    step = _FIRST_STEP
    path = np.zeros(n)
    while True:
        points = (mean + step * random.standard_normal((size, n))).clip(0, 1)
        best = cube.best_first(points)[: len(shares)]
        move = shares @ points[best] - mean
        mean += move
        path = (1 - rate) * path + np.sqrt(rate * (2 - rate) * mu) * move / step
        step *= np.exp(rate / damping * (np.linalg.norm(path) / random_length - 1))
        step = max(step, _LEAST_STEP)


def cma_es(task: Task, seed: int) -> None:
    """Hansen's CMA-ES, from the package `cma`. Past 100 variables its covariance is diagonal."""
    import cma  # which is slow to import, and loads matplotlib

    cube = Cube(task)
    random = np.random.default_rng(seed)
    n = max(cube.n_var, 2)  # `cma` takes no fewer, so a lone variable gets an idle partner.
    options = {
        "CMA_diagonal": n > _MOST_COUPLED,
        "randn": lambda *shape: random.standard_normal(shape),
        "seed": np.nan,  # It then leaves NumPy's global generator alone.
        "verbose": -9,
    }
    mean = random.random(n)
    with restoring_filters():
        warnings.filterwarnings("ignore", module="cma")  # It reports each unusually long step.
        while True:  # It starts afresh where its steps have left the range that floats can use.
            strategy = cma.CMAEvolutionStrategy(mean, _FIRST_STEP, options)
            while strategy.stds.min() > _LEAST_STEP and strategy.stds.max() < 1 / _LEAST_STEP:
                samples = strategy.ask()
                ranks = cube.best_first(_mirrored(np.array(samples)[:, : cube.n_var])).argsort()
                strategy.tell(samples, ranks.tolist())
            mean = _mirrored(strategy.mean)


def _mirrored(samples: FloatArray) -> FloatArray:
    """The cube's walls are mirrors, so that every sample stands for a point inside."""
    return 1 - np.abs(samples % 2 - 1)
