"""The CosLapLR problem."""

from __future__ import annotations

from collections.abc import Hashable
from os import PathLike
from typing import Any, Literal, Self

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from costfront.common.checks import check_choice, check_flag, read_only
from costfront.common.types import Estimator, Features, FloatArray, Label
from costfront.coslap.base import ConvexProblem
from costfront.coslap.classwise.capped import CappedProblem
from costfront.coslap.classwise.tradeoff import TradeoffProblem
from costfront.coslap.graph.lazy_graph import LazyGraph
from costfront.coslap.inputs.settings import (
    BoundsLike,
    GraphWeight,
    Phi,
    Ridge,
    Settings,
    automatic_ridge,
    check_bounds,
    check_penalties,
    is_word,
    resolve_phi,
)
from costfront.coslap.inputs.training import Training, check_training
from costfront.coslap.matrices import MAX_DENSE_FEATURES, own_copy
from costfront.coslap.objective.function import Meter, Objective
from costfront.coslap.objective.loss import Loss
from costfront.coslap.objective.penalty import Quadratic, Separable
from costfront.coslap.objective.rows import Rows
from costfront.coslap.posing.cvxpy_model import formulate_with_parameters
from costfront.coslap.posing.export import write_plain
from costfront.coslap.solvers.program import Program


class CosLapLRProblem(ConvexProblem):
    """Minimise (1/n) Σ cᵢ log(1 + exp(-yᵢ(βᵀxᵢ + b))) + λ_H βᵀβ + λ_G βᵀXᵀLXβ + l1 ‖β‖₁.

    This is CosLapLR's optimization problem, for running and judging solvers: the paper's eq. 14,
    with an optional L1 term and bounds on β. The labels yᵢ are ±1 and cᵢ is a row's cost. In the
    graph term, X stacks the labeled and the unlabeled rows, and L is their graph's Laplacian.

    The problem is immutable. Its vector of variables is β, then b where there is one. `objective`,
    `gradient`, `hessian` and `gap` take that vector, a `Solution`, or β and b apart.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        The labeled rows. Scale them first: the graph and the penalties depend on units.
    y : array-like of shape (n,)
        Any two labels.
    X_unlabeled : array-like or sparse matrix of shape (u, d), optional
        Rows that join the graph only. A DataFrame's columns are matched to X's by name.
    sample_weight : array-like of shape (n,), optional
        Multiplies cᵢ, and n becomes the sum of the weights. In the graph every row is one node,
        whatever its weight, so a weight of 0 makes a row unlabeled.
    phi : float or "balanced"
        cᵢ is φ on positives and 1 - φ on negatives. "balanced" is the share of negatives.
    lambda_h : float or "auto"
        λ_H > 0, the weight of the ridge term. It may be 0 where l1 > 0. "auto" is the mean cost
        over 2n, which is the penalty of scikit-learn's `LogisticRegression()`.
    lambda_g : float or "scale"
        λ_G ≥ 0, the weight of the graph term. With 0 no graph is built. "scale" makes that term's
        matrix as large in trace as the ridge term's; it is 0 where rounding loses every edge.
    l1 : float
        The weight of the L1 term.
    bounds : tuple, optional
        (lower, upper) for β. Each is a number, an array of shape (d,) or None.
    n_neighbors, gamma, neighbors
        The graph's k, γ and search, as in `knn_laplacian`.
    fit_intercept : bool
        Whether there is an intercept b. It is never penalised or bounded.
    pos_label : optional
        The positive class, or "minority" for the rarer one. By default labels such as 0 and 1, or
        yes and no, say which it is. Of others it is one with under 45% of the rows, or the last.
    laplacian : sparse or dense matrix of shape (n + u, n + u), optional
        Your own L over the labeled rows and then the unlabeled ones.

    Attributes
    ----------
    X, y, sample_weight
        Read-only copies of the labeled rows, of their labels as +1 and -1, and of their weights.
    phi, lambda_h, lambda_g, l1 : float
        The settings as numbers.
    bounds : tuple of two arrays, or None
        The lower and the upper bounds of β.
    fit_intercept : bool
        As given.
    pos_label : label
        The positive class.
    n_features, n_variables : int
        d, and d plus one for an intercept.
    feature_names : tuple or None
        The columns of X, where it is a DataFrame.

    Examples
    --------
    >>> import costfront as cf
    >>> X, y = [[-2], [-1], [1], [2]], [0, 0, 1, 1]
    >>> problem = cf.CosLapLRProblem(X, y, X_unlabeled=[[-3], [3]], n_neighbors=2, lambda_h=0.1)
    >>> solution = problem.solve("newton")
    >>> solution.status, solution.coef.round(2).tolist(), solution.gap < 1e-9
    ('optimal', [0.54], True)
    """

    sample_weight: FloatArray | None
    pos_label: Any
    feature_names: tuple[Hashable, ...] | None
    _graph: LazyGraph

    def __init__(
        self,
        X: Features,
        y: ArrayLike,
        *,
        X_unlabeled: Features | None = None,
        sample_weight: ArrayLike | None = None,
        phi: Phi = "balanced",
        lambda_h: Ridge = 2**-9,
        lambda_g: GraphWeight = "scale",
        l1: float = 0.0,
        bounds: BoundsLike = None,
        n_neighbors: int = 5,
        gamma: float = 0.5,
        neighbors: Estimator | None = None,
        fit_intercept: bool = False,
        pos_label: Label = None,
        laplacian: Features | None = None,
    ) -> None:
        training = check_training(X, y, X_unlabeled, sample_weight, pos_label, lambda_g != 0)
        graph = LazyGraph.plan(training, laplacian, n_neighbors, gamma, neighbors)
        self._build(training, graph, fit_intercept, phi, lambda_h, lambda_g, l1, bounds)

    @classmethod
    def of_checked_rows(
        cls, training: Training, graph: LazyGraph, fit_intercept: bool, **settings: Any
    ) -> Self:
        """For the estimators, which have checked their rows already. The rows are not copied."""
        problem = object.__new__(cls)
        problem._build(training, graph, fit_intercept, **settings)
        return problem

    def _build(
        self,
        training: Training,
        graph: LazyGraph,
        fit_intercept: bool,
        phi: Phi,
        lambda_h: Ridge,
        lambda_g: GraphWeight,
        l1: float = 0.0,
        bounds: BoundsLike = None,
    ) -> None:
        fit_intercept = check_flag("fit_intercept", fit_intercept)
        n_features = training.X.shape[1]
        vars(self).update(
            y=read_only(2.0 * training.positive - 1),
            sample_weight=training.weights,
            fit_intercept=fit_intercept,
            pos_label=training.pos_label,
            n_features=n_features,
            n_variables=n_features + fit_intercept,
            feature_names=training.names,
            _graph=graph,
        )
        self._pose(
            Rows.build(training.X, fit_intercept), Meter(), phi, lambda_h, lambda_g, l1, bounds
        )

    def _pose(
        self,
        rows: Rows,
        meter: Meter,
        phi: Phi,
        lambda_h: Ridge,
        lambda_g: GraphWeight,
        l1: float,
        bounds: BoundsLike,
    ) -> None:
        """Check the settings, resolve their words to numbers, and build eq. 14 from them."""
        positive = self.y > 0
        phi = resolve_phi(phi, positive, self.sample_weight)
        if is_word(lambda_h, "auto"):
            lambda_h = automatic_ridge(phi, positive, self.sample_weight)
        lambda_h, lambda_g, l1 = check_penalties(lambda_h, lambda_g, l1)
        bounds = check_bounds(bounds, self.n_features, self.feature_names)
        if is_word(lambda_g, "scale"):
            lambda_g = self._graph.scale() * lambda_h if lambda_h else 0.0

        weights = np.where(positive, phi / rows.n, (1 - phi) / rows.n)
        if self.sample_weight is not None:
            weights *= self.sample_weight / self.sample_weight.mean()
        quadratic = Quadratic(lambda_h, lambda_g, self._graph.build() if lambda_g else None)
        separable = Separable.build(rows.d, rows.n_variables, l1, bounds)
        f = Objective(Loss(rows, self.y, weights), quadratic, separable, meter)

        settings = Settings(phi, lambda_h, lambda_g, l1, bounds)
        vars(self).update(settings._asdict(), program=Program(f, self._graph.rows))

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Settings._fields}

    def pickled_state(self) -> dict[str, Any]:
        state = super().pickled_state() | {"X": self.X, "graph": self._graph.arrays()}
        del state["program"]
        return state

    def restore_state(self, state: dict[str, Any]) -> None:
        if "graph_matrix" in state:
            state = _from_release_0_1(state)
        X = own_copy(state.pop("X"))
        vars(self)["_graph"] = LazyGraph.from_arrays(X, **state.pop("graph"))
        for name, value in state.items():
            vars(self)[name] = read_only(value) if isinstance(value, np.ndarray) else value
        self._pose(Rows.build(X, self.fit_intercept), Meter(), **self._settings())

    def __repr__(self) -> str:
        kind = " sparse" if sparse.issparse(self.program.X) else ""
        extras = f", l1={self.l1:.4g}" if self.l1 else ""
        if self.bounds is not None:
            extras += ", bounded"
        return (
            f"CosLapLRProblem({len(self.y)} x {self.n_features}{kind}, phi={self.phi:.4g}, "
            f"lambda_h={self.lambda_h:.4g}, lambda_g={self.lambda_g:.4g}{extras}, "
            f"fit_intercept={self.fit_intercept})"
        )

    @property
    def graph_matrix(self) -> Any:
        """XᵀLX over all rows, or None where no graph was needed.

        It is an array up to 10,000 features, and past that a scipy `LinearOperator`.
        """
        term = self._graph.term
        d = self.n_features
        if term is None:
            return None
        if d <= MAX_DENSE_FEATURES:
            return term.matrix
        return LinearOperator((d, d), term.dot, term.dot, dtype=np.float64)

    def replace(self, **changes: Any) -> Self:
        """A problem with other settings that shares these rows and this graph.

        Parameters
        ----------
        **changes
            Any of `phi`, `lambda_h`, `lambda_g`, `l1` and `bounds`. The others keep their numbers,
            also where those came from "balanced", "auto" or "scale".

        Returns
        -------
        CosLapLRProblem

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> sparser = problem.replace(l1=0.3)
        >>> problem.l1, sparser.l1, sparser.solve("newton").coef.tolist()
        (0.0, 0.3, [0.0])
        """
        for name in changes:
            check_choice("setting to replace", name, Settings._fields)
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        f = self.program.f
        twin._pose(f.rows, f.meter, **(self._settings() | changes))
        return twin

    def tradeoff(self) -> TradeoffProblem:
        """The whole sweep over φ as one pymoo problem: each class's loss is an objective.

        Returns
        -------
        TradeoffProblem
            With its front proven, which takes about as long as 30 fits by "newton".

        Raises
        ------
        ValueError
            If no model beats a coin on both classes.
        """
        return TradeoffProblem(self)

    def capped(self, cap: float) -> CappedProblem:
        """The Neyman-Pearson fit: the least loss on positives, under a cap on the negatives'.

        Parameters
        ----------
        cap : float
            The most that the negatives' mean logistic loss may be.

        Returns
        -------
        CappedProblem
        """
        return CappedProblem(self, cap)

    def export(self, path: str | PathLike[str]) -> None:
        """Write all that defines the problem to a MAT-file, for Matlab, Julia and R.

        It holds `X`, `y` as ±1, `costs`, `lambda_h`, `lambda_g`, `l1`, `lower`, `upper`,
        `fit_intercept`, and a `graph_factor` R with RᵀR = XᵀLX. `X` and R are sparse where the rows
        are. `formula` spells out the objective in those names.

        Parameters
        ----------
        path : path
            Such as "instance.mat". A file of that name is replaced.
        """
        write_plain(path, self.program.f, self.X)

    def to_cvxpy(
        self, *, reduction: Literal["mean", "sum"] = "mean", parameters: bool = False
    ) -> cp.Problem:
        """The same problem in cvxpy, to solve or to extend.

        Parameters
        ----------
        reduction : {"mean", "sum"}
            "mean" is `objective` as it stands. "sum" is n times that, which has the same minimiser
            and suits cone solvers far better. With `sample_weight`, n is the sum of the weights.
        parameters : bool
            Make `param_dict["lambda_h"]`, `["lambda_g"]` and `["l1"]` parameters that start at this
            problem's values. The result is DPP, so a path over them compiles once. All three are
            there even where they are 0, so the graph is built if it has not been.

        Returns
        -------
        cvxpy.Problem
            A fresh one, with the L1 term and the bounds. Its variables are `var_dict["coef"]` and,
            where there is one, `var_dict["intercept"]`.

        Examples
        --------
        >>> import costfront as cf
        >>> problem = cf.CosLapLRProblem([[-1], [1]], [0, 1], lambda_h=0.1, lambda_g=0)
        >>> posed = problem.to_cvxpy()
        >>> round(float(posed.solve("CLARABEL")), 3), round(problem.solve("newton").objective, 3)
        (0.25, 0.25)
        >>> posed = problem.to_cvxpy(reduction="sum", parameters=True)
        >>> posed.param_dict["l1"].value = 0.3
        >>> round(float(posed.solve("CLARABEL")), 3)  # log 2, at β = 0
        0.693
        """
        check_choice("reduction", reduction, ("mean", "sum"))
        if reduction == "mean":
            scale = 1.0
        elif self.sample_weight is None:
            scale = float(len(self.y))
        else:
            scale = float(self.sample_weight.sum())

        if not check_flag("parameters", parameters):
            return self.program.formulate(scale)
        with_graph = self if self.lambda_g else self.replace(lambda_g=1.0)
        graph = with_graph.program.f.quadratic.graph
        assert graph is not None
        return formulate_with_parameters(self.program.f, self.X, scale, graph)


def _from_release_0_1(state: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1 kept XᵀLX alone, and had no L1 term, bounds or weights."""
    matrix = state.pop("graph_matrix")
    term = None if matrix is None else {"matrix": matrix}
    return state | {"graph": {"term": term}, "l1": 0.0, "bounds": None, "sample_weight": None}
