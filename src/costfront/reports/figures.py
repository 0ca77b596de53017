"""Which figures a family and each of its instances get."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from costfront import plots
from costfront.reports.families import Family, View


class Figure(NamedTuple):
    name: str  # of its file
    caption: str
    draw: Callable[..., object]  # on the axes that it is given as `ax`


def of_family(family: Family) -> Iterator[Figure]:
    contests = [view for view in family.views if view.ranking and len(view.ranking.mean_ranks) > 1]
    for view in contests:
        if view.ranking and view.ranking.n_blocks > 1:
            yield Figure(
                f"{family.kind}-{view.metric}-ranks",
                f"Mean ranks by {view.words}. A bar joins methods that Nemenyi's test does not "
                "tell apart. It covers all pairs, so it is more cautious than the table's tests.",
                partial(plots.critical_difference, view.ranked, metric=view.metric),
            )
    for view in (view for view in contests if view.metric in ("time", "passes")):
        yield Figure(
            f"{family.kind}-{view.metric}-profile",
            f"Performance profile of the {view.words}. Higher and further left is better.",
            partial(plots.performance_profile, view.ranked, metric=view.metric),
        )

    for view, x in _axes_of_effort(family):
        if view.ranking is None:
            continue
        name = f"{family.kind}-{view.metric}"
        yield Figure(
            f"{name}-targets",
            "The share of many accuracy targets that the runs have reached. Higher is better.",
            partial(plots.ecdf, view.ranked, x=x),
        )
        if not family.study.of_solvers and view.ranked["problem"].nunique() > 1:
            yield Figure(
                f"{name}-curves",
                "The mean distance from the reference fronts of all instances. Lower is better.",
                partial(plots.convergence, view.ranked),
            )


def of_instance(family: Family, number: int, runs: pd.DataFrame) -> Iterator[Figure]:
    name = f"{family.kind}-{number:02}"
    distance = "proven gap" if family.study.of_solvers else "distance from the reference front"
    for view, x in _axes_of_effort(family):
        counted = runs[~runs[family.column].isin(view.uncounted)]
        if len(counted):
            yield Figure(
                f"{name}-{view.metric}-curves",
                f"The {distance}: the median of the runs that did not crash. Lower is better.",
                partial(plots.convergence, counted, x=x),
            )

    if "F" in runs:
        last = runs[runs["n_evals"] == runs["n_evals"].max()]
        is_plane = last["F"].map(lambda F: np.shape(F)[1:] == (2,))
        drawn = last[family.column].isin(last.loc[is_plane, family.column])
        if drawn.any():
            others = "" if drawn.all() else " The other methods have no fronts in this table."
            yield Figure(
                f"{name}-fronts",
                f"What at least half of each method's runs attained.{others}",
                partial(plots.attainment, last[drawn]),
            )


def _axes_of_effort(family: Family) -> list[tuple[View, str]]:
    """The views that have curves, each with the cost along which they are drawn."""
    is_traced = family.study.rows["is_traced"]
    if not (is_traced.any() if family.study.of_solvers else is_traced.all()):
        return []
    costs = {"time": "time", "passes": "passes", "hv_ratio": "n_evals"}
    return [(view, costs[view.metric]) for view in family.views if view.metric in costs]
