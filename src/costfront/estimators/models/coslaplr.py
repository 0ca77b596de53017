"""CosLapLR as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from costfront.common.types import Estimator, FloatArray, Label, Matrix
from costfront.coslap.graph.lazy_graph import LazyGraph
from costfront.coslap.inputs.settings import BoundsLike, GraphWeight, Phi, Ridge
from costfront.coslap.inputs.training import Training
from costfront.coslap.problem import CosLapLRProblem
from costfront.coslap.solvers.solve import SolverWithOptions
from costfront.estimators.models.logistic import LogisticClassifier, Posed


class CosLapLR(LogisticClassifier):
    """Cost-sensitive, graph-regularised logistic regression, as a scikit-learn classifier.

    Use it for two classes whose errors cost different amounts, with or without unlabeled rows.
    `fit` solves a `CosLapLRProblem`, which gives the formula. Scale the features first.

    Parameters
    ----------
    phi : float or "balanced"
        A missed positive costs φ, and a false alarm 1 - φ. "balanced" is the share of negatives.
    lambda_h : float or "auto"
        The weight of the ridge term, which keeps the coefficients small. "auto" falls as the rows
        grow: it is the penalty of scikit-learn's `LogisticRegression()`, at these costs.
    lambda_g : float or "scale"
        The weight of the graph term, which keeps the scores of neighbouring rows close. "scale"
        makes it as large as the ridge term. With 0 no graph is built.
    l1 : float
        The weight of the L1 term, which sets some coefficients to zero.
    bounds : tuple, optional
        (lower, upper) for the positive class's coefficients, those of `coefficients()`. Each is a
        number, an array of shape (d,) or None.
    n_neighbors, gamma, neighbors
        The graph's k, γ and search, as in `knn_laplacian`.
    fit_intercept : bool
        Whether there is an intercept. It is never penalised or bounded.
    pos_label : optional
        The positive class, or "minority" for the rarer one. By default labels such as 0 and 1, or
        yes and no, say which it is. Of others it is one with under 45% of the rows, or the last.
    calibrate : bool
        Whether `predict_risk` is fitted to held-out scores. With False it only undoes the lean that
        φ gives, which takes no time and is too sure of the highest risks.
    solver : str, cvxpy solver instance or callable
        Anything that `CosLapLRProblem.solve` takes. "CLARABEL" fits through cvxpy.
    solver_options : dict, optional
        The solver's options.

    Attributes
    ----------
    coef_ : ndarray of shape (1, d)
        The coefficients for `classes_[1]`, as in scikit-learn's linear models.
    intercept_ : ndarray of shape (1,)
        The intercept, also for `classes_[1]`.
    solution_ : Solution
        The objective, the gap and the status. Its `coef` is for the positive class.
    phi_, lambda_h_, lambda_g_ : float
        The settings as numbers.
    risk_slope_, risk_offset_ : float
        `predict_risk` multiplies the positive class's log-odds by the first, and adds the second.
    pos_label_ : label
        The positive class.
    classes_ : ndarray of shape (2,)
        The two labels, sorted.

    Examples
    --------
    >>> import costfront as cf
    >>> model = cf.CosLapLR().fit([[-2], [-1], [1], [2]], [0, 0, 1, 1])
    >>> model.predict([[-3], [3]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        *,
        phi: Phi = "balanced",
        lambda_h: Ridge = "auto",
        lambda_g: GraphWeight = "scale",
        l1: float = 0.0,
        bounds: BoundsLike = None,
        n_neighbors: int = 5,
        gamma: float = 0.5,
        neighbors: Estimator | None = None,
        fit_intercept: bool = True,
        pos_label: Label = None,
        calibrate: bool = True,
        solver: SolverWithOptions = "newton",
        solver_options: Mapping[str, object] | None = None,
    ) -> None:
        self.phi = phi
        self.lambda_h = lambda_h
        self.lambda_g = lambda_g
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.neighbors = neighbors
        self.l1 = l1
        self.bounds = bounds
        self.fit_intercept = fit_intercept
        self.pos_label = pos_label
        self.calibrate = calibrate
        self.solver = solver
        self.solver_options = solver_options

    def restore_state(self, state: dict[str, Any]) -> None:
        if "coef_" in state and "pos_label_" not in state:  # as release 0.1 stored it
            state["pos_label_"] = state["pos_label"]
            if state["pos_label"] is None:
                state["pos_label_"] = state["classes_"].tolist()[1]
        super().restore_state(state)

    def one_sided_settings(self) -> list[str]:
        return super().one_sided_settings() + ([] if self.bounds is None else ["bounds"])

    def _pose(self, training: Training) -> Posed:
        problem = CosLapLRProblem.of_checked_rows(
            training,
            LazyGraph.plan(training, None, self.n_neighbors, self.gamma, self.neighbors),
            self.fit_intercept,
            phi=self.phi,
            lambda_h=self.lambda_h,
            lambda_g=self.lambda_g,
            l1=self.l1,
            bounds=self.bounds,
        )
        return Posed(problem)

    def _scores(self, rows: Matrix) -> FloatArray:
        return rows @ self.coef_[0] + self.intercept_[0]

    def coefficients(self) -> pd.Series:
        """Each column's coefficient by name. A positive one raises the risk of `pos_label_`.

        At the end of a `Pipeline` that starts with `make_preprocessor()`, call
        `pipeline[-1].coefficients()`. A number's coefficient is then per standard deviation, and
        a category's is named "column=value".

        Returns
        -------
        pandas.Series
            In the order of the columns, which are "x0", "x1" and so on where X had no names.
            The intercept is left out.

        Examples
        --------
        >>> import costfront as cf
        >>> import pandas as pd
        >>> X = pd.DataFrame({"age": [2, 1, -1, -2], "upkeep": [-1, -2, 2, 1]})
        >>> y = ["detained", "detained", "released", "released"]
        >>> model = cf.CosLapLR(pos_label="detained").fit(X, y)
        >>> (model.coefficients() > 0).to_dict()
        {'age': True, 'upkeep': False}
        """
        check_is_fitted(self, "coef_")
        names = getattr(self, "feature_names_in_", None)
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        index = pd.Index(list(names), name="feature")
        return pd.Series(self._sign() * self.coef_[0], index, name="coefficient")
