"""Our estimate of the hypervolume and our dominance filter for two objectives, against moocore's.

The fronts are synthetic. Each is the product of three small ones, so its exact volume is known.
"""

from functools import partial
from itertools import product
from time import perf_counter

import moocore
import numpy as np

from costfront.multiobjective.dominance import efficient
from costfront.multiobjective.hypervolume import hypervolume

from timing import race, report, shrink

SHRINK = shrink(__doc__)
RANDOM = np.random.default_rng(0)


def known_front(n_obj: int, is_hollow: bool) -> tuple[np.ndarray, float]:
    parts = []
    for objectives in np.array_split(range(n_obj), 3):
        sphere = np.abs(RANDOM.normal(size=(8, len(objectives))))
        sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
        parts.append(1 - sphere if is_hollow else sphere)
    volumes = [moocore.hypervolume(part, ref=np.ones(part.shape[1])) for part in parts]
    return np.array([np.concatenate(points) for points in product(*parts)]), np.prod(volumes)


print("objectives   largest error and mean time: ours        moocore")
for n_obj in (10, 15, 20, 30) if SHRINK == 1 else (15,):
    fronts = [known_front(n_obj, k % 2 == 1) for k in range(max(10 // SHRINK, 1))]
    line = f"{n_obj:10}{'':22}"
    for estimate in hypervolume, partial(moocore.hv_approx, ref=np.ones(n_obj)):
        started = perf_counter()
        error = max(abs(estimate(F) / exact - 1) for F, exact in fronts)
        line += f"{error:8.2%} {(perf_counter() - started) / len(fronts):5.2f} s"
    print(line)

x = RANDOM.random(10**6 // SHRINK)
F = np.column_stack([x, 1 - x + RANDOM.random(len(x)) / 1000])
filters = {"ours": partial(efficient, F), "moocore": partial(moocore.is_nondominated, F)}
report(f"Dominance among {len(F):,} points", race(filters, 5), filters["ours"])
