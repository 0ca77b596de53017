"""The rivals that `benchmark` sets a method against."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from costfront.coslap.base import ConvexProblem
from costfront.coslap.classwise.tradeoff import TradeoffProblem
from costfront.coslap.solvers.cvxpy_solvers import capable_solvers
from costfront.coslap.solvers.solve import TABLE, find_solver, obstacle
from costfront.multiobjective.pymoo_base import Problem
from costfront.studies.algorithms.compare import budgets_of
from costfront.studies.algorithms.published import checkpoints_to, published_files, published_runs
from costfront.studies.rivals import GRADIENT_RIVALS, RIVALS

_SOLVERS = ("newton", "fista", "saga", "scipy:L-BFGS-B", "CLARABEL", "SCS")
_OF_SCIKIT_LEARN = ("lbfgs", "newton-cg", "newton-cholesky", "liblinear", "saga")
_WITH_A_CAP = ("scipy:SLSQP", "scipy:trust-constr")


def default_rivals(problem: Problem | ConvexProblem) -> dict[str, Any]:
    """Those that can take this problem."""
    if isinstance(problem, ConvexProblem):
        program = problem.program
        names = [*_SOLVERS, *(f"sklearn:{name}" for name in _OF_SCIKIT_LEARN)]
        if program.cap is not None:
            names += _WITH_A_CAP
        return {name: name for name in names if obstacle(find_solver(name), program) is None}

    is_real = problem.vtype in (None, float) and not hasattr(problem, "vars")
    if not (is_real and problem.has_bounds() and np.isfinite([problem.xl, problem.xu]).all()):
        return {}
    has_gradients = isinstance(getattr(problem, "original", None), TradeoffProblem)
    return RIVALS | GRADIENT_RIVALS if has_gradients else dict(RIVALS)


def published_rivals(
    given: Mapping[str, object], built: Mapping[str, Problem], settings: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """The published runs of each problem that was named as an instance, under this protocol."""
    if settings["form"] != "scrambled" or settings["time_limit"] is not None:
        return {}
    found = {}
    for label, name in given.items():
        if not isinstance(name, str):  # An object may have other settings than its instance.
            continue
        wanted = budgets_of(label, built[label], settings["n_evals"], settings["checkpoints"])
        file = published_files(wanted[-1]).get(name.strip().lower())
        if file and set(wanted) <= set(checkpoints_to(wanted[-1])):
            runs = published_runs(wanted[-1], [file])
            found[label] = runs[runs["n_evals"].isin(wanted)].assign(problem=label)
    return found


def is_ours(name: object) -> bool:
    """Whether a table's label is that of a rival or a solver that comes with costfront."""
    solvers = [*(entry.name for entry in TABLE), *capable_solvers()]
    published = [*RIVALS, *GRADIENT_RIVALS, "C-TAEA"]  # the last in tables of release 0.4
    return name in published or str(name).lower() in map(str.lower, solvers)
