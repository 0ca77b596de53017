"""A study's table, divided into families of problems, and ranked within each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from costfront.common.types import Label
from costfront.studies.analysis.checked_table import Study, check_table
from costfront.studies.analysis.measures import measures_to_rank, uncounted
from costfront.studies.analysis.metrics import find_metric
from costfront.studies.analysis.verdicts import Ranking

OWN = "own"  # the family of the problems that are not in the suite
_SHORT_OF_OPTIMAL = ("user_limit", "optimal_inaccurate")


class View(NamedTuple):
    """A family's runs as one metric judges them, without the methods that it cannot judge."""

    metric: str
    words: str
    all_runs: pd.DataFrame
    ranked: pd.DataFrame  # those of the methods and problems that leave no cell empty
    ranking: Ranking | None  # None where no method ran on all of those problems
    uncounted: list[Label]  # the solvers that do not report this cost
    incomplete: list[Label]  # the methods that lack some of the ranked problems


@dataclass(frozen=True)
class Family:
    """The runs on the instances of one kind."""

    kind: str
    runs: pd.DataFrame
    column: str  # that names the methods
    yours: list[Label]  # the user's methods that ran here

    @property
    def title(self) -> str:
        return "your problems" if self.kind == OWN else self.kind

    @cached_property
    def problems(self) -> list[Label]:
        return list(self.runs["problem"].unique())

    @cached_property
    def study(self) -> Study:
        return check_table(self.runs)

    @cached_property
    def views(self) -> list[View]:
        """Algorithms by their hypervolume, and solvers by their cost of reaching the optimum.

        Solvers are also judged by their last gap, where the user's fall short or there is no cost.
        """
        metrics = ("time", "passes") if self.study.of_solvers else ("hv_ratio", "anytime")
        views = [self._view(metric) for metric in metrics]
        if self.study.of_solvers and (not any(views) or self._yours_fall_short()):
            views.append(self._view("gap"))
        return [view for view in views if view]

    def _yours_fall_short(self) -> bool:
        own = self.runs[self.runs[self.column].isin(self.yours)]
        return "status" in own and bool(own["status"].isin(_SHORT_OF_OPTIMAL).any())

    def _view(self, metric: str) -> View | None:
        try:
            without = uncounted(self.study, find_metric(self.study, metric))
            runs = self.runs[~self.runs[self.column].isin(without)]
            words = measures_to_rank(check_table(runs), metric, None, None).words
        except ValueError:  # The table does not hold what this metric needs.
            return None

        words = words.replace(" over the data", "").replace("reach optimal", "the optimum")

        # The ranking is over the problems on which all of the user's methods ran.
        has_run = runs.groupby(["problem", self.column], sort=False).size().unstack().notna()
        shared = has_run.loc[:, has_run.columns.isin(self.yours)].all(axis=1)
        if shared.any():
            has_run = has_run[shared]
        complete = has_run.columns[has_run.all()]
        ranked = runs[runs["problem"].isin(has_run.index) & runs[self.column].isin(complete)]
        incomplete = [name for name in runs[self.column].unique() if name not in complete]
        return View(metric, words, runs, ranked, _ranking(ranked, metric), without, incomplete)


def _ranking(runs: pd.DataFrame, metric: str) -> Ranking | None:
    try:
        ranking = Ranking(measures_to_rank(check_table(runs), metric, None, None))
        ranking.medians()
    except ValueError:  # There are no runs, or on a single problem they share no seed.
        return None
    return ranking


def divide(
    runs: pd.DataFrame, column: str, yours: list[Label], suite: pd.DataFrame
) -> list[Family]:
    """The families, in the order of the table."""
    kinds = runs["problem"].map(suite["kind"].to_dict()).fillna(OWN)
    families = []
    for kind, own in runs.groupby(kinds, sort=False):
        present = set(own[column].unique())
        families.append(Family(str(kind), own, column, [name for name in yours if name in present]))
    return families
