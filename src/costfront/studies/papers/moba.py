"""The experiments of the MOBA paper: Table 4, and Figures 3 to 6."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from costfront.baselines import bounded_abstention, reject_condition, tortorella
from costfront.common.conditions import (
    BackwardsScoresWarning,
    NoFeasiblePointWarning,
    NoPlaneWarning,
)
from costfront.common.global_state import restoring_filters
from costfront.common.types import Estimator, FloatArray, IntArray
from costfront.datasets import Dataset, make_preprocessor
from costfront.decisions.costs import Costs
from costfront.estimators.models.twinsvm import TwinSVM
from costfront.moba.one_pair.front import Front
from costfront.moba.one_pair.problem import MOBAProblem
from costfront.moba.two_class.space import one_line, pooled_confusion
from costfront.studies.papers.cost_models import COST_MODELS, draw_costs
from costfront.studies.papers.splits import check_data, over_splits, split_rows

_CAPS = tuple(percent / 100 for percent in range(1, 30, 2))
_METRICS = ("accuracy", "balanced_accuracy", "gmean")
_OUTCOMES = ["lower", "higher", "identical", "inactive"]
_SAME_COST = 1e-9

Scored = tuple[FloatArray, IntArray]


def moba_costs(
    data: Dataset,
    *,
    n_matrices: int = 1000,
    n_splits: int = 1,
    n_gen: int = 100,
    scorer: Estimator | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """How often MOBA's rule costs less than Tortorella's on the test part (the paper's Table 4).

    The scorer is fitted on 60% of the rows, and both methods find their thresholds on 20%.
    MOBA's caps are Tortorella's reject rates there.

    Parameters
    ----------
    data : Dataset
        Its unlabeled rows are not used.
    n_matrices : int
        The cost matrices of each model, CM1 to CM4. Every split gets the same ones.
    n_splits : int
        Random 60/20/20 splits. The paper has one.
    n_gen : int
        The generations of NSGA-II, which runs in the paper's form, "unconstrained".
    scorer : classifier, optional
        By default a linear `TwinSVM`, with C chosen by cross-validation on the training part.
    seed, n_jobs, progress
        The seed of everything random, joblib's workers, and whether to show a bar.

    Returns
    -------
    DataFrame
        dataset, split, cost_model, search ("nsga2" or "exact"), picked_on ("validation", or
        "test", which lets MOBA see the answers), and the counts lower, higher and identical.
        `inactive` of the identical ones fail eq. 19, and no MOBA problem is built for them.

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.naive_bayes import GaussianNB
    >>> data = cf.datasets.make_ships(150, n_detained=50, random_state=0)
    >>> quick = {"n_gen": 2, "scorer": GaussianNB(), "progress": False}
    >>> table = cf.studies.moba_costs(data, n_matrices=3, **quick)
    >>> table["cost_model"].unique().tolist()
    ['CM1', 'CM2', 'CM3', 'CM4']
    >>> table.eval("lower + higher + identical").unique().tolist()
    [3]
    """
    check_data(data)
    matrices = {model: draw_costs(model, n_matrices, seed=seed) for model in COST_MODELS}
    experiment = partial(_compare_costs, matrices=matrices, n_gen=n_gen, scorer=scorer)
    return over_splits(experiment, data, n_splits, seed, n_jobs, progress)


def moba_curves(
    data: Dataset,
    *,
    caps: Iterable[float] = _CAPS,
    n_splits: int = 10,
    n_gen: int = 100,
    scorer: Estimator | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Test performance against the reject rate, beside bounded abstention (Figures 3 to 6).

    For each metric, MOBA takes the rule of its front that is best on the validation part.

    Parameters
    ----------
    caps : iterable of float
        Each is both of MOBA's caps, and the one cap of bounded abstention: 0.01, 0.03, ... 0.29.
    data, n_splits, n_gen, scorer, seed, n_jobs, progress
        As in `moba_costs`.

    Returns
    -------
    DataFrame
        dataset, split, cap, method, metric, and the test part's value and reject_rate. The
        paper's AUC is "balanced_accuracy".

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.naive_bayes import GaussianNB
    >>> data = cf.datasets.make_ships(150, n_detained=50, random_state=0)
    >>> quick = {"n_gen": 2, "scorer": GaussianNB(), "progress": False}
    >>> table = cf.studies.moba_curves(data, caps=[0.2], n_splits=1, **quick)
    >>> table.query("metric == 'gmean'")["method"].tolist()
    ['MOBA, NSGA-II', 'MOBA, exact', 'bounded abstention']
    """
    check_data(data)
    experiment = partial(_trace_curves, caps=list(caps), n_gen=n_gen, scorer=scorer)
    return over_splits(experiment, data, n_splits, seed, n_jobs, progress)


def _held_out_scores(data: Dataset, seed: int, scorer: Estimator | None) -> tuple[Scored, Scored]:
    """The validation part and the test part, scored by a model that has seen neither."""
    train, rest = split_rows(np.arange(len(data.y)), data.y, 0.4, seed)
    if scorer is None:
        scorer = GridSearchCV(TwinSVM(), {"C": [0.01, 0.1, 1, 10]}, scoring="roc_auc", cv=3)
    model = make_pipeline(make_preprocessor(), clone(scorer))
    with restoring_filters(NoPlaneWarning):  # expected at the low values of C that are tried
        model.fit(data.X.iloc[train], data.y[train])

    def scored(rows: IntArray) -> Scored:
        if hasattr(model, "decision_function"):
            return model.decision_function(data.X.iloc[rows]), data.y[rows]
        return model.predict_proba(data.X.iloc[rows])[:, 1], data.y[rows]

    validation, test = split_rows(rest, data.y, 0.5, seed)
    return scored(validation), scored(test)


def _fronts(
    validation: Scored, caps: tuple[float, float], n_gen: int, seed: int
) -> dict[str, Front]:
    # A weak scorer, or a search that ends with no feasible point, is part of the result.
    with restoring_filters(BackwardsScoresWarning, NoFeasiblePointWarning):
        problem = MOBAProblem(*validation, max_reject_pos=caps[0], max_reject_neg=caps[1])
        found = problem.solve(termination=("n_gen", n_gen), seed=seed, form="unconstrained")
    return {"nsga2": found, "exact": problem.exact_front()}


def _compare_costs(
    data: Dataset,
    seed: int,
    *,
    matrices: dict[str, list[Costs]],
    n_gen: int,
    scorer: Estimator | None,
) -> pd.DataFrame:
    validation, test = _held_out_scores(data, seed, scorer)

    # Matrices that give the same caps share their fronts.
    by_caps = defaultdict(list)
    inactive = Counter[str]()
    for model, drawn in matrices.items():
        for costs in drawn:
            if not reject_condition(costs):
                inactive[model] += 1
                continue
            rule = tortorella(*validation, costs)
            rates = rule.evaluate(*validation)
            to_beat = rule.evaluate(*test).expected_cost(costs)
            by_caps[rates.rpr, rates.rnr].append((model, costs, to_beat))

    counts = {
        (model, search, part): Counter(identical=inactive[model], inactive=inactive[model])
        for model in matrices
        for search in ("nsga2", "exact")
        for part in ("validation", "test")
    }
    test_line, _ = one_line(*test)
    for caps, cases in by_caps.items():
        for search, front in _fronts(validation, caps, n_gen, seed).items():
            on_test = pooled_confusion(test_line, test_line.locate(front.thresholds))
            for model, costs, to_beat in cases:
                excess = on_test.expected_cost(costs) - to_beat
                picked = front.confusion.expected_cost(costs).argmin()
                counts[model, search, "validation"][_outcome(excess[picked])] += 1
                counts[model, search, "test"][_outcome(excess.min())] += 1
    rows = [(*key, *(count[name] for name in _OUTCOMES)) for key, count in counts.items()]
    return pd.DataFrame(rows, columns=["cost_model", "search", "picked_on", *_OUTCOMES])


def _outcome(excess: float) -> str:
    """How MOBA's cost compares with Tortorella's."""
    if abs(excess) <= _SAME_COST:
        return "identical"
    return "lower" if excess < 0 else "higher"


def _trace_curves(
    data: Dataset, seed: int, *, caps: list[float], n_gen: int, scorer: Estimator | None
) -> pd.DataFrame:
    validation, test = _held_out_scores(data, seed, scorer)
    rows = []
    for cap in caps:
        fronts = _fronts(validation, (cap, cap), n_gen, seed)
        baseline = bounded_abstention(*validation, max_reject=cap)
        for metric in _METRICS:
            rules = {
                "MOBA, NSGA-II": fronts["nsga2"].best(metric),
                "MOBA, exact": fronts["exact"].best(metric),
                "bounded abstention": baseline,
            }
            for method, rule in rules.items():
                result = rule.evaluate(*test)
                rows.append((cap, method, metric, getattr(result, metric), result.reject_rate))
    return pd.DataFrame(rows, columns=["cap", "method", "metric", "value", "reject_rate"])
