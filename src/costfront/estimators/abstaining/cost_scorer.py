"""A scikit-learn scorer that prices rejections and errors."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from costfront.common.stored import Stored
from costfront.common.tables import check_aligned, check_numbers
from costfront.common.types import Features
from costfront.decisions.costs import Costs, check_costs
from costfront.decisions.labels import Labels, encode_labels
from costfront.estimators.abstaining.multiclass import MulticlassMOBAClassifier
from costfront.estimators.targets import read_target


def cost_scorer(costs: Costs) -> "CostScorer":
    """A value for `scoring=` in scikit-learn's searches: minus the expected cost of `decide`.

    Accuracy, their default, sees neither rejections nor costs, so every cap on rejections ties.

    Parameters
    ----------
    costs : Costs
        The price of each outcome.

    Returns
    -------
    callable
        `scorer(classifier, X, y)`, for any classifier whose `decide` gives +1, -1 or 0 for reject.
        It may be the last step of a `Pipeline`, or the winner of a search. The positive class is
        its `pos_label_`, or else `classes_[1]`, as in scikit-learn. It takes `sample_weight`.
        With metadata routing on, ask for that by `set_score_request`, as for its own scorers.

    Examples
    --------
    >>> import costfront as cf
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[1], [2], [3], [4], [5], [6]] * 100, [0, 0, 1, 0, 1, 1] * 100
    >>> scorer = cf.cost_scorer(cf.Costs(fp=1, fn=5, rp=0.3, rn=0.3))
    >>> model = cf.MOBAClassifier(LogisticRegression(), max_reject=0.4).fit(X, y)
    >>> round(scorer(model, X, y), 2)  # a third of the rows are rejected, and none is wrong
    -0.1
    """
    return CostScorer(check_costs(costs))


@dataclass(frozen=True)
class CostScorer(Stored):
    """What `cost_scorer` returns. It is a class so that a fitted search can be pickled."""

    costs: Costs
    weight_request: bool | str | None = field(default=None, repr=False, compare=False)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether metadata routing is to pass weights to this scorer.

        Parameters
        ----------
        sample_weight : bool, str or None
            True takes them and False leaves them. A name takes the argument of that name.
            With None, as at first, weights are an error.

        Returns
        -------
        self
        """
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs metadata routing. Turn it on with "
                "sklearn.set_config(enable_metadata_routing=True)."
            )
        _request(sample_weight)  # refuses any other value
        object.__setattr__(self, "weight_request", sample_weight)  # in place, as in scikit-learn
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """What this scorer asks of scikit-learn's metadata routing.

        Returns
        -------
        MetadataRequest
        """
        return _request(self.weight_request)

    def _accept_sample_weight(self) -> bool:
        """A search with weights, several scorers and no routing calls this on each scorer."""
        return True

    def __call__(
        self, classifier: Any, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        check_aligned(X=X, y=y, sample_weight=sample_weight)
        classifier, X = _decider(classifier, X)
        decisions = np.asarray(classifier.decide(X))
        target, labeled = read_target(y, len(decisions), self)
        classes = np.asarray(getattr(classifier, "classes_", np.unique(target))).tolist()
        if len(classes) != 2 or isinstance(classifier, MulticlassMOBAClassifier):
            raise TypeError(
                "Costs price a positive and a negative class, and this classifier does not decide "
                "between two such. Use MOBAClassifier, or pass your own function as scoring."
            )
        if decisions.ndim != 1 or not np.isin(decisions, (1, -1, 0)).all():
            raise ValueError("decide must give +1, -1 or 0 (reject) for each row.")
        if getattr(classifier, "pos_label_", classes[1]) != classes[1]:
            classes.reverse()
        positive, _ = encode_labels(target, len(target), known=Labels(*classes))

        # A row for each true class, and a column for each of the decisions -1, 0 and +1.
        costs = self.costs
        prices = np.array([[costs.tn, costs.rn, costs.fp], [costs.fn, costs.rp, costs.tp]])
        paid = prices[positive.astype(int), decisions[labeled].astype(int) + 1]
        if sample_weight is not None:
            sample_weight = _check_weights(sample_weight, len(decisions))[labeled]
        return -float(np.average(paid, weights=sample_weight))


def _request(alias: bool | str | None) -> MetadataRequest:
    request = MetadataRequest(owner="cost_scorer")
    request.score.add_request(param="sample_weight", alias=alias)
    return request


def _check_weights(sample_weight: ArrayLike | None, n: int) -> Any:
    check_numbers(sample_weight, "sample_weight")
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n,) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise ValueError(
            f"sample_weight needs a finite weight for each of the {n:,} rows, with none negative "
            "and not all 0."
        )
    return weights


def _decider(classifier: Any, X: Features) -> tuple[Any, Any]:
    """The part that has `decide`, and the rows as it sees them."""
    if hasattr(classifier, "decide"):
        return classifier, X
    if isinstance(classifier, Pipeline):
        if len(classifier) > 1:
            X = classifier[:-1].transform(X)
        return _decider(classifier[-1], X)
    if hasattr(classifier, "best_estimator_"):
        return _decider(classifier.best_estimator_, X)
    raise TypeError(
        f"{type(classifier).__name__} has no method decide. Wrap it in MOBAClassifier, with caps "
        "of 0 if it must never abstain."
    )
