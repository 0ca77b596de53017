"""A problem as a MAT-file, which Matlab, Octave, Julia, R and scipy all read."""

from os import PathLike, fspath
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import savemat

from costfront.common.types import Matrix
from costfront.coslap.graph.factors import graph_factor
from costfront.coslap.objective.function import Objective

_PENALTIES = "lambda_h * norm(beta)^2 + lambda_g * norm(graph_factor * beta)^2 + l1 * norm(beta, 1)"
_LOSSES = "log(1 + exp(-y .* (X * beta + b)))"
_BOUNDS = "lower <= beta <= upper"


def write_plain(path: str | PathLike[str], f: Objective, X: Matrix) -> None:
    """Write the problem of minimising f, whose rows before any centring are X."""
    formula = (
        f"minimise mean(costs .* {_LOSSES}) + {_PENALTIES}, with {_BOUNDS}, "
        "and b = 0 unless fit_intercept"
    )
    _write(path, f, X, formula=formula)


def write_capped(
    path: str | PathLike[str], f: Objective, X: Matrix, capped: Objective, cap: float
) -> None:
    """Write the problem of minimising f while `capped`, a loss on the same rows, is ≤ `cap`."""
    formula = (
        f"minimise mean(costs .* {_LOSSES}) + {_PENALTIES}, with {_BOUNDS}, "
        f"and mean(cap_costs .* {_LOSSES}) <= cap"
    )
    _write(path, f, X, formula=formula, cap=cap, cap_costs=capped.loss.weights * f.rows.n)


def _write(path: str | PathLike[str], f: Objective, X: Matrix, **more: object) -> None:
    d = f.rows.d
    lambda_h, lambda_g, graph = f.quadratic
    factor = np.zeros((1, d)) if graph is None else graph_factor(graph)
    fields: dict[str, Any] = {
        **more,
        "X": X,
        "y": f.loss.signs,
        "costs": f.loss.weights * f.rows.n,
        "lambda_h": lambda_h,
        "lambda_g": lambda_g,
        "graph_factor": sparse.csc_array(factor) if sparse.issparse(X) else factor,
        "l1": 0.0,
        "lower": np.full(d, -np.inf),
        "upper": np.full(d, np.inf),
        "fit_intercept": f.rows.has_intercept,
    }
    if f.separable is not None:
        l1, lower, upper = f.separable.keep(slice(d))
        fields |= {"l1": l1[0], "lower": lower, "upper": upper}
    savemat(fspath(path), fields, appendmat=False, do_compression=True, oned_as="column")
