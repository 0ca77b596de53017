"""Looking inside a user's estimator, however wrapped: its positive class, weights and scores."""

from collections.abc import Iterator
from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

from costfront.common.types import Estimator, Label
from costfront.estimators.base import BinaryClassifier
from costfront.estimators.models.logistic import LogisticClassifier

TO_SCORER = "estimator__"  # before an argument of fit that is for the scorer alone

# These may recode y to 0 and 1 before they fit their parts.
_RECODERS = (BaggingClassifier, CalibratedClassifierCV, StackingClassifier, VotingClassifier)


def declared_label(estimator: Estimator) -> Any:
    """The first `pos_label` that is set in an estimator or its parts, or None."""
    return next((label for label in _labels(estimator) if label is not None), None)


def _labels(estimator: Estimator) -> Iterator[Any]:
    estimator = getattr(estimator, "best_estimator_", estimator)
    parameters = estimator.get_params()
    parts: list[Any] = [estimator, *parameters.values()]
    for part in parts:
        if isinstance(part, FrozenEstimator):  # it hides the parameters of what it holds
            yield from _labels(part.estimator)
        elif hasattr(part, "get_params") and getattr(part, "pos_label", None) is not None:
            yield getattr(part, "pos_label_", part.pos_label)


def one_sided_parts(estimator: Estimator) -> list[str]:
    """The settings of our classifiers inside an estimator that favour the positive class."""
    parts = (estimator, *estimator.get_params().values())
    ours = [part for part in parts if isinstance(part, BinaryClassifier)]
    return [name for part in ours for name in part.one_sided_settings()]


def is_frozen(estimator: Estimator) -> bool:
    """Whether `fit` leaves it as it is."""
    if isinstance(estimator, Pipeline):
        return all(step in (None, "passthrough") or is_frozen(step) for _, step in estimator.steps)
    return isinstance(estimator, FrozenEstimator)


def with_label(estimator: Estimator, label: Label, is_rarer: bool) -> Any:
    """A clone in which each part that has no `pos_label` of its own takes this one."""
    labeled = clone(estimator)
    parameters = labeled.get_params()
    recoded = tuple(f"{name}__" for name, part in parameters.items() if isinstance(part, _RECODERS))
    for name, value in parameters.items():
        owner, _, parameter = name.rpartition("__")
        if parameter != "pos_label" or value is not None:
            continue
        sees_recoded_y = isinstance(labeled, _RECODERS) or name.startswith(recoded)
        if not sees_recoded_y:
            labeled.set_params(**{name: label})
        elif is_rarer and isinstance(parameters[owner], BinaryClassifier):
            # The label's spelling is lost there, but our classifiers can find it by its rarity.
            labeled.set_params(**{name: "minority"})
    return labeled


def weights_among(
    params: dict[str, Any], estimator: Estimator
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The sample weights among `fit`'s arguments: the rows' own, and those of the scorer alone."""
    aliases = set()
    if get_config()["enable_metadata_routing"]:
        aliases = set(_weight_aliases(get_routing_for_object(estimator)))
    of_rows = {}
    of_scorer = {}
    for name, value in params.items():
        is_weight = name.rpartition("__")[2] == "sample_weight"
        if value is None or not (is_weight or name in aliases):
            continue
        if is_weight and not name.startswith(TO_SCORER):
            of_rows[name] = value
        else:
            of_scorer[name] = value
    return of_rows, of_scorer


def uses_unlabeled_rows(estimator: Estimator) -> bool:
    """Whether it learns from rows whose label is missing."""
    if isinstance(estimator, Pipeline):
        return uses_unlabeled_rows(estimator[-1])
    return isinstance(estimator, LogisticClassifier)


def _weight_aliases(routing: Any) -> Iterator[str]:
    if not isinstance(routing, MetadataRequest):
        for _, route in routing:
            yield from _weight_aliases(route.router)
        return
    alias = routing.fit.requests.get("sample_weight")
    if isinstance(alias, str):
        yield alias


def fits_on_pairs(estimator: Estimator) -> bool:
    """Whether `fit` needs a square matrix of kernel values or distances."""
    return not is_frozen(estimator) and get_tags(estimator).input_tags.pairwise
