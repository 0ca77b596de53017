"""The price of each outcome."""

from dataclasses import dataclass, fields

from costfront.common.checks import check_number
from costfront.common.stored import Stored

_MAX_COST = 1e100  # so that sums and products of costs stay finite


@dataclass(frozen=True, kw_only=True)
class Costs(Stored):
    """The cost of each of the six outcomes. A negative cost is a gain.

    Parameters
    ----------
    tp, tn : float
        A positive, or a negative, classified correctly.
    fp, fn : float
        A negative called positive; a positive called negative.
    rp, rn : float
        A positive, or a negative, rejected.

    Examples
    --------
    >>> import costfront as cf
    >>> costs = cf.Costs(fp=1, fn=5, rp=0.5, rn=0.5)
    >>> cf.Confusion(tp=3, fn=1, rp=0, fp=1, tn=3, rn=2).expected_cost(costs)  # (5 + 1 + 1) / 10
    0.7
    """

    tp: float = 0.0
    tn: float = 0.0
    fp: float
    fn: float
    rp: float
    rn: float

    def __post_init__(self) -> None:
        for field in fields(self):
            given = getattr(self, field.name)
            cost = check_number(f"The cost {field.name}", given, -_MAX_COST, _MAX_COST)
            object.__setattr__(self, field.name, cost)


def check_costs(costs: object) -> Costs:
    """Refuse anything but `Costs`, since the order of a bare tuple would be a guess."""
    if not isinstance(costs, Costs):
        raise TypeError(f"Expected costfront.Costs(fp=..., fn=..., rp=..., rn=...), got {costs!r}.")
    return costs
