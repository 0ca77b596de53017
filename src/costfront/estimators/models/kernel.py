"""CosLapLR with a curved boundary."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import logit

from costfront.common.checks import check_choice, check_count, check_number
from costfront.common.conditions import TooLargeError
from costfront.common.types import Estimator, FloatArray, Label, Matrix, RandomSeed
from costfront.coslap.graph.edges import knn_edges
from costfront.coslap.graph.lazy_graph import LazyGraph
from costfront.coslap.graph.user_laplacian import given_term
from costfront.coslap.inputs.settings import (
    GraphWeight,
    Phi,
    Ridge,
    as_repeats,
    automatic_ridge,
    check_setting,
    is_word,
    resolve_phi,
)
from costfront.coslap.inputs.training import Training
from costfront.coslap.matrices import own_copy, stack_rows
from costfront.coslap.problem import CosLapLRProblem
from costfront.coslap.solution import Solution
from costfront.coslap.solvers.held_out import held_out_scores
from costfront.coslap.solvers.newton.iteration import minimise
from costfront.coslap.solvers.solve import SolverWithOptions
from costfront.estimators.models import landmarks
from costfront.estimators.models.logistic import LogisticClassifier, Posed

MAX_COMPONENTS = 5000  # Whitening takes cubic time.
MAX_ENTRIES = 2 * 10**8  # rows × components: 1.6 GB, held up to three times
_DECAY = 3.0  # The median edge weighs exp(-3).
# examples/benchmarks/defaults.py measures these on held-out rows.
_RIDGE_FACTOR = 0.3  # of CosLapLR's automatic λ_H
_GRAPH_FACTOR = 100.0
_MOST_LEAN = 1000.0
# Past two dimensions a few labels spread poorly over a graph (Nadler, Srebro and Zhou, 2009).
_MOST_DIMENSIONS = 2.4
_WEAK_LEAN = 0.01
_WIDE = 0.25  # of the kernel's local γ, where every row has a label
_MOST_WIDENING = 2.5


class KernelCosLapLR(LogisticClassifier):
    """CosLapLR on kernel features, for learning a curved boundary from few labels.

    Some rows, labeled or not, are drawn as landmarks. A row's features are its kernel values at
    them, whitened as in scikit-learn's `Nystroem`. The graph joins neighbours among the original
    rows, and a `CosLapLRProblem` on the features keeps their scores close. The "auto" settings
    follow the data's scale, but the columns should have comparable units.

    Parameters
    ----------
    kernel : {"rbf", "laplacian"}
        exp(-γ‖x - x'‖²) or exp(-γ‖x - x'‖₁).
    kernel_gamma : float or "auto"
        The kernel's γ. With "auto" and a strong graph, the kernel is 1/e at the median distance
        from a landmark to the tenth nearest. With no graph, γ is a quarter of that. With few labels
        and a graph that is held weak, γ and λ_H are up to 2.5 times smaller still.
    n_components : int
        The number of landmarks, up to 5,000. With fewer rows, every row is one.
    lambda_h : float or "auto"
        λ_H > 0. "auto" is 0.3 of `CosLapLR`'s, over 1 + √r.
    lambda_g : float, "auto" or "scale"
        λ_G ≥ 0. "scale" gives the graph term the trace of the ridge term. "auto" multiplies that by
        r = 100 × unlabeled rows / labeled rows³, up to 1,000. Where the rows fill more than two
        dimensions, r is 0.01 unless the labels' held-out scores are clearly better with the other.
        With 0 no graph is built, and r is 0.
    gamma : float or "auto"
        An edge weighs exp(-γ‖x - x'‖). "auto" is 3 over the median length of an edge.
    phi, n_neighbors, neighbors, fit_intercept, pos_label
        As in `CosLapLRProblem`.
    calibrate, solver, solver_options
        As in `CosLapLR`.
    random_state : int, RandomState or None
        The seed for drawing the landmarks.

    Attributes
    ----------
    landmarks_ : ndarray or sparse array of shape (m, d)
        The rows that were drawn.
    whitening_ : ndarray of shape (m, m)
        The features of X are K(X, `landmarks_`) @ `whitening_`.
    coef_ : ndarray of shape (1, m)
        The coefficients of those features, for `classes_[1]`.
    intercept_ : ndarray of shape (1,)
        The intercept, also for `classes_[1]`. With few labels it is moved from the solution's, so
        that it divides the rows around the labeled ones.
    kernel_ : str
        The kernel as fitted.
    kernel_gamma_, gamma_ : float
        The settings as fitted. `gamma_` is None where no graph was built.
    solution_, phi_, lambda_h_, lambda_g_, risk_slope_, risk_offset_, pos_label_, classes_
        As in `CosLapLR`.

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(150, noise=0.05, random_state=0)
    >>> model = cf.KernelCosLapLR().fit(X[:6], y[:6], X_unlabeled=X[6:])
    >>> round(float(model.score(*make_moons(200, noise=0.05, random_state=1))), 1)
    1.0
    """

    def __init__(
        self,
        kernel: Literal["rbf", "laplacian"] = "rbf",
        *,
        kernel_gamma: float | Literal["auto"] = "auto",
        n_components: int = 500,
        phi: Phi = "balanced",
        lambda_h: Ridge = "auto",
        lambda_g: GraphWeight | Literal["auto"] = "auto",
        n_neighbors: int = 7,
        gamma: float | Literal["auto"] = "auto",
        neighbors: Estimator | None = None,
        fit_intercept: bool = True,
        pos_label: Label = None,
        calibrate: bool = True,
        solver: SolverWithOptions = "newton",
        solver_options: Mapping[str, object] | None = None,
        random_state: RandomSeed = 0,
    ) -> None:
        self.kernel = kernel
        self.kernel_gamma = kernel_gamma
        self.n_components = n_components
        self.phi = phi
        self.lambda_h = lambda_h
        self.lambda_g = lambda_g
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.neighbors = neighbors
        self.fit_intercept = fit_intercept
        self.pos_label = pos_label
        self.calibrate = calibrate
        self.solver = solver
        self.solver_options = solver_options
        self.random_state = random_state

    def _pose(self, training: Training) -> Posed:
        nodes = stack_rows(training.X, training.unlabeled)
        repeats = as_repeats(training.weights, len(training.positive))
        self._check_settings()
        self._check_size(len(repeats), nodes.shape[0])
        self.kernel_ = self.kernel
        self.landmarks_ = landmarks.choose_landmarks(nodes, self.n_components, self.random_state)
        nearest = landmarks.nearest_distances(self.landmarks_, self.kernel_)

        # The fewer labels there are, the more the model leans on the graph.
        n_taught = np.count_nonzero(repeats)
        n_untaught = 0 if self.lambda_g == 0 else nodes.shape[0] - n_taught
        lean = min(_GRAPH_FACTOR * n_untaught / n_taught**3, _MOST_LEAN)
        is_auto = is_word(self.lambda_g, "auto")
        laplacian, self.gamma_ = self._graph(nodes, 0 if is_auto and not lean else self.lambda_g)
        pose = partial(self._pose_with, training, nodes, nearest, laplacian)
        if not is_auto or lean <= _WEAK_LEAN or landmarks.dimension(nearest) <= _MOST_DIMENSIONS:
            return pose(lean)

        # In more dimensions that does harm on average, so the labels must speak for it. Without it
        # the kernel has to reach from one label to the next, and so is made wider.
        strong = _held_out_correlation(pose(lean).problem, repeats)
        weak = pose(_WEAK_LEAN, widening=min(1 + lean, _MOST_WIDENING))
        if strong > _held_out_correlation(weak.problem, repeats) + 2 / n_taught:
            return pose(lean)
        return weak

    def _pose_with(
        self,
        training: Training,
        nodes: Matrix,
        nearest: FloatArray,
        laplacian: sparse.csr_array | None,
        lean: float,
        widening: float = 1.0,
    ) -> Posed:
        """Fit the features, and pose the problem whose graph term is `lean` times its ridge term.

        A stronger graph needs less of a ridge, and a narrower kernel with which to follow the
        clusters. A wider kernel has flatter features, so it needs less of a ridge too.
        """
        rows, positive, _, weights, _, _ = training
        phi = resolve_phi(self.phi, positive, weights)
        on_labels = 1 / (1 + math.sqrt(lean))
        lambda_h = self.lambda_h
        if is_word(lambda_h, "auto"):
            factor = _RIDGE_FACTOR * on_labels / widening
            lambda_h = factor * automatic_ridge(phi, positive, weights)
        lambda_g = self.lambda_g
        graph_over_ridge = 1.0  # the ratio of the two terms' traces
        if is_word(lambda_g, "auto"):
            lambda_g = "scale"
            graph_over_ridge = lean
        if laplacian is None:  # Unlabeled rows then need no features.
            lambda_g = 0
            nodes = rows

        self._fit_features(nearest, (1 - (1 - _WIDE) * on_labels) / widening)
        features = self._kernel_product(nodes, self.whitening_)
        training = training._replace(
            X=own_copy(features[: len(positive)]), unlabeled=features[len(positive) :], names=None
        )
        graph = LazyGraph(training.X)
        if laplacian is not None:
            graph.term = given_term(features, laplacian)
        problem = CosLapLRProblem.of_checked_rows(
            training, graph, self.fit_intercept, phi=phi, lambda_h=lambda_h, lambda_g=lambda_g
        )
        problem = problem.replace(lambda_g=graph_over_ridge * problem.lambda_g)
        if laplacian is None or not lean or not problem.fit_intercept:
            return Posed(problem)
        return Posed(problem, partial(_cut, problem, features, laplacian, 1 - on_labels))

    def _check_settings(self) -> None:
        """Refuse bad settings before the slow steps."""
        check_choice("kernel", self.kernel, landmarks.KERNELS)
        if not is_word(self.phi, "balanced"):
            check_setting("phi", self.phi)
        if not is_word(self.lambda_h, "auto"):
            check_setting("lambda_h", self.lambda_h)
        if not is_word(self.kernel_gamma, "auto"):
            check_number("kernel_gamma", self.kernel_gamma, 0, strict=True, hint='Or use "auto".')
        if not is_word(self.gamma, "auto"):
            check_setting("gamma", self.gamma, 'Or use "auto".')
        if not (is_word(self.lambda_g, "auto") or is_word(self.lambda_g, "scale")):
            check_setting("lambda_g", self.lambda_g, 'Or use "auto" or "scale".')
        check_count("n_components", self.n_components)

    def _check_size(self, n_labeled: int, n_nodes: int) -> None:
        n_featured = n_labeled if self.lambda_g == 0 else n_nodes
        n_landmarks = min(self.n_components, n_nodes)
        most = min(MAX_COMPONENTS, MAX_ENTRIES // n_featured)
        if n_landmarks > most:
            raise TooLargeError(
                f"n_components is {self.n_components:,}, and with {n_featured:,} rows the limit is "
                f"{most:,}. Lower n_components, or use a sample of the rows."
            )

    def _fit_features(self, nearest: FloatArray, of_local_gamma: float) -> None:
        """Fit the kernel's width and the whitening to the landmarks."""
        if is_word(self.kernel_gamma, "auto"):
            self.kernel_gamma_ = of_local_gamma * landmarks.local_gamma(nearest, self.kernel_)
        else:
            self.kernel_gamma_ = float(self.kernel_gamma)
        self.whitening_ = landmarks.whitening(self.landmarks_, self.kernel_, self.kernel_gamma_)

    def _graph(self, nodes: Matrix, lambda_g: float | str) -> tuple[Any, float | None]:
        """The Laplacian of the original rows and its γ, or None where it would have no effect."""
        k = check_setting("n_neighbors", self.n_neighbors)
        if lambda_g == 0:
            return None, None
        edges = knn_edges(nodes, k, self.neighbors)
        lengths = edges.distance[edges.distance > 0]
        if not lengths.size:  # Every edge joins equal rows, whose scores are equal anyway.
            return None, None
        if is_word(self.gamma, "auto"):
            gamma = float(_DECAY / np.median(lengths))
        else:
            gamma = float(self.gamma)
        return edges.term(nodes, k, gamma).laplacian, gamma

    def _kernel_product(self, rows: Matrix, right: FloatArray) -> FloatArray:
        return landmarks.kernel_product(
            rows, self.landmarks_, self.kernel_, self.kernel_gamma_, right
        )

    def _scores(self, rows: Matrix) -> FloatArray:
        landmark_weights = self.whitening_ @ self.coef_[0]
        return self._kernel_product(rows, landmark_weights) + self.intercept_[0]


def _held_out_correlation(problem: CosLapLRProblem, repeats: FloatArray) -> float:
    """Of the labels with their held-out scores, or 0 where those are all equal."""
    f = problem.program.f
    scores = held_out_scores(f, minimise(f).x, repeats)
    (of_scores, shared), (_, of_labels) = np.cov(scores, problem.y, aweights=repeats, bias=True)
    return float(shared / math.sqrt(of_scores * of_labels or 1))


def _cut(
    problem: CosLapLRProblem,
    features: FloatArray,
    laplacian: sparse.csr_array,
    on_graph: float,
    solution: Solution,
) -> float:
    """The score at which to divide the classes, for a model that leans on the graph by a share.

    With few labels the scores peak at the labeled rows, and all other rows may lie on one side of
    0. So each labeled row takes the mean score of its neighbours, and the cut lies midway between
    the two classes' means.
    """
    positive = problem.y > 0
    weights = as_repeats(problem.sample_weight, len(positive))
    scores = features @ solution.coef + solution.intercept
    own = scores[: len(positive)]
    links = laplacian[: len(positive)] < 0
    n_links = links.sum(axis=1)
    around = np.where(n_links > 0, links @ scores / np.maximum(n_links, 1), own)

    def class_means(values: FloatArray) -> FloatArray:
        return np.bincount(positive, weights * values) / np.bincount(positive, weights)

    # A φ other than the balanced one moves the log-odds, and so it must move the cut, by as much
    # less as the scores around the labeled rows are flatter than their own.
    (own_gap,) = np.diff(class_means(own))
    (around_gap,) = np.diff(class_means(around))
    flatness = abs(around_gap) / own_gap if own_gap > abs(around_gap) else 1.0
    lean = logit(problem.phi) - logit(resolve_phi("balanced", positive, weights))
    return float(on_graph * (class_means(around).mean() - flatness * lean))
