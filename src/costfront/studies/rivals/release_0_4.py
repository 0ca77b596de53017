"""A rival of release 0.4, which a stored classifier may name as its `algorithm`."""

from pymoo.algorithms.moo.ctaea import CTAEA
from pymoo.util.ref_dirs import get_reference_directions

from costfront.multiobjective.run_pymoo import run
from costfront.multiobjective.task import Task

_PARTITIONS = {2: 99, 3: 12, 4: 6, 5: 4, 6: 3, 7: 3}  # by objectives, for about 100 directions


def ctaea(task: Task, seed: int) -> None:
    partitions = _PARTITIONS.get(task.n_obj, 2)
    directions = get_reference_directions("uniform", task.n_obj, n_partitions=partitions)
    run(task, CTAEA(directions), ("n_eval", task.n_evals), seed=seed)
