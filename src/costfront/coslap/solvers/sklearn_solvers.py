"""The solvers of scikit-learn's `LogisticRegression`, given our penalties and weights."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from costfront.common.checks import listing
from costfront.common.global_state import restoring_filters
from costfront.coslap.solution import Proposal
from costfront.coslap.solvers.entry import Entry
from costfront.coslap.solvers.program import Program

# Each solver's `tol`, which usually reaches "optimal", and its `max_iter`.
_DEFAULTS = {
    "lbfgs": (1e-10, 10_000),
    "newton-cg": (1e-10, 1000),
    "newton-cholesky": (1e-10, 200),
    "liblinear": (1e-8, 1000),
    "saga": (1e-8, 10_000),  # On sparse rows it moves the intercept by a hundredth of a step.
}
# liblinear penalises the intercept as a coefficient of a constant column. The larger that constant,
# the less the penalty matters, and the worse the problem is conditioned.
_INTERCEPT_SCALING = 100
_OPTIONS = ("tol", "max_iter", "dual", "intercept_scaling", "verbose")


def logistic_regression(program: Program, solver: str, seed: int = 0, **options: Any) -> Any:
    """An unfitted model with the same minimiser, if it is fitted with `fit_arguments`."""
    from sklearn.linear_model import LogisticRegression  # which is slow to import

    if unknown := options.keys() - set(_OPTIONS):
        raise TypeError(
            f"sklearn:{solver} has no option {listing(sorted(unknown))}. It takes seed, "
            f"{', '.join(_OPTIONS)}."
        )
    f = program.f
    tol, max_iter = _DEFAULTS.get(solver, _DEFAULTS["lbfgs"])
    settings = {"tol": tol, "max_iter": max_iter, "fit_intercept": f.rows.has_intercept}
    if solver == "liblinear":
        settings["intercept_scaling"] = _INTERCEPT_SCALING
    model = LogisticRegression(solver=solver, random_state=seed, **(settings | options))

    # Theirs is C Σ wᵢℓᵢ + r‖β‖₁ + (1 - r)‖β‖² / 2, which is ours times 1 / strength if wᵢ = n uᵢ.
    l1 = 0.0 if f.separable is None else float(f.separable.l1[0])
    strength = l1 + 2 * f.quadratic.lambda_h
    share = l1 / strength
    defaults = model.get_params()
    if "alpha" in defaults:  # from scikit-learn 1.10, where it replaces C
        model.set_params(alpha=f.rows.n * strength)
    else:
        model.set_params(C=1 / (f.rows.n * strength))
    if defaults["l1_ratio"] is not None:  # from 1.8, where it replaces `penalty`
        return model.set_params(l1_ratio=share)
    if share in (0, 1):
        return model.set_params(penalty="l1" if share else "l2")
    return model.set_params(penalty="elasticnet", l1_ratio=share)


def fit_arguments(program: Program) -> dict[str, Any]:
    f = program.f
    X = program.X
    if sparse.issparse(X):  # liblinear and saga take only 32-bit indices that they can write to.
        X = sparse.csr_array(
            (X.data.copy(), X.indices.astype("i4"), X.indptr.astype("i4")), X.shape
        )
    return {"X": X, "y": f.loss.is_positive, "sample_weight": f.rows.n * f.loss.weights}


def _run(solver: str, program: Program, /, **options: Any) -> Proposal:
    model = logistic_regression(program, solver, **options)
    # The status tells of a failure to converge. And scikit-learn 1.10 deprecates liblinear, which
    # would warn in every run of a study that has it as a rival.
    with restoring_filters(ConvergenceWarning, FutureWarning):
        model.fit(**fit_arguments(program))
    n_iter = int(np.max(model.n_iter_))

    # An epoch of SAGA is one pass. The other solvers' iterations take passes that they do not tell.
    meter = program.f.meter
    if solver == "saga":
        meter.read(n_iter * program.f.rows.n)
    else:
        meter.was_bypassed = True
    x = np.append(model.coef_, model.intercept_)[: program.f.rows.n_variables]
    return Proposal(x, n_iter, hit_limit=n_iter >= model.max_iter)


ENTRIES = [
    Entry(
        f"sklearn:{solver}",
        partial(_run, solver),
        takes_l1=solver in ("liblinear", "saga"),
        takes_l1_with_ridge=solver == "saga",
        takes_bounds=False,
        takes_graph=False,
        takes_cap=False,
        takes_seed=solver in ("liblinear", "saga"),
        needs_square=solver == "newton-cholesky",
        has_callback=False,
        iteration_limit=("max_iter", max_iter),
        finest={"tol": 1e-14},
    )
    for solver, (_, max_iter) in _DEFAULTS.items()
]
