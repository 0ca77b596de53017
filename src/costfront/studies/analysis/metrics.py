"""What a table's columns mean as metrics. Every table and figure of a study takes it from here."""

from typing import NamedTuple

from costfront.common.checks import check_choice, check_flag
from costfront.studies.analysis.checked_table import Study


class StudyMetric(NamedTuple):
    """A column, and how runs are compared by it."""

    name: str
    words: str
    higher_is_better: bool = False
    spent_in: str | None = None  # for a cost: the column with what a run had spent by each row
    as_ratio: bool = False  # whether 2 against 4 ties with 10 against 20
    is_share: bool = False  # of which 1 is the best, and 0 is no result at all
    needs: str = ""  # what makes a study record it

    @property
    def is_cost(self) -> bool:
        """Whether it is read where a run first reaches an accuracy, and not at the run's end."""
        return self.spent_in is not None

    @property
    def is_time(self) -> bool:
        """Whether it is read from a clock, and so differs between copies of one run."""
        return self.name in ("solve_time", "time", "setup_time")


def _cost(name: str, words: str, spent_in: str, needs: str = "") -> StudyMetric:
    return StudyMetric(name, words, spent_in=spent_in, as_ratio=True, needs=needs)


def _share(name: str, words: str, needs: str = "") -> StudyMetric:
    return StudyMetric(name, words, higher_is_better=True, is_share=True, needs=needs)


_OF_SOLVERS = [
    _cost("solve_time", "time", "time"),
    _cost("time", "time", "time"),
    _cost("n_iter", "iterations", "iteration"),
    _cost("iteration", "iterations", "iteration"),
    _cost("passes", "passes over the data", "passes", needs="trace=True"),
    StudyMetric("gap", "gap", as_ratio=True),
    StudyMetric("objective", "objective"),
    StudyMetric("violation", "violation"),
    StudyMetric("setup_time", "time to compile", as_ratio=True, needs="details=True"),
]
_OF_ALGORITHMS = [
    _share("hv_ratio", "hypervolume ratio"),
    _share("anytime", "anytime hypervolume ratio", needs="checkpoints=20"),
    StudyMetric("igd_plus", "IGD+"),
    StudyMetric("violation", "violation"),
    StudyMetric("n_evals", "evaluations", spent_in="n_evals"),
    StudyMetric("solve_time", "time", as_ratio=True),
    StudyMetric("first_feasible", "evaluations to a feasible point", needs="details=True"),
    _share("recall", "recall", needs="keep_fronts=True"),
    _share("feasible_share", "feasible share", needs="keep_fronts=True"),
]
_METRICS = {
    "solver": {metric.name: metric for metric in _OF_SOLVERS},
    "algorithm": {metric.name: metric for metric in _OF_ALGORITHMS},
}


def find_metric(study: Study, name: str, higher_is_better: bool | None = None) -> StudyMetric:
    """One of our metrics, or a column of the user's, whose direction only the user knows."""
    if higher_is_better is not None:
        higher_is_better = check_flag("higher_is_better", higher_is_better)
    ours = _METRICS[study.method].get(name)
    if ours is None:
        numeric = study.rows.select_dtypes(["number", "bool"]).columns
        check_choice("metric", name, dict.fromkeys(map(str, numeric)))
        if higher_is_better is None:
            raise ValueError(
                f"{name!r} is no metric of costfront's, so its direction is unknown. Pass "
                "higher_is_better=True or False."
            )
        return StudyMetric(name, name, higher_is_better)

    is_recorded = (ours.spent_in or name) in study.rows
    if name == "anytime":  # which is worked out from each run's checkpoints
        is_recorded = "hv_ratio" in study.rows and not study.rows["is_last"].all()
    if not is_recorded:
        remedy = f"Run compare_{study.method}s(..., {ours.needs})" if ours.needs else "Use another"
        raise ValueError(f"The table has no {name}. {remedy}.")
    if higher_is_better in (None, ours.higher_is_better):
        return ours
    if ours.is_cost:
        raise ValueError(f"{name} is what a run spends, so higher is never better.")
    return ours._replace(higher_is_better=bool(higher_is_better))


def find_cost(study: Study, name: str | None) -> StudyMetric:
    """A cost along which to draw: by default evaluations, or passes where all solvers have them."""
    costs = [each.name for each in _METRICS[study.method].values() if each.is_cost]
    rows = study.rows
    if name is None and study.of_solvers:
        all_counted = "passes" in rows and rows.loc[rows["gap"].notna(), "passes"].notna().all()
        name = "passes" if all_counted else "time"
    if not study.of_solvers and not rows["is_traced"].all():
        raise ValueError("The table has no n_evals. Run compare_algorithms(..., checkpoints=20).")
    return find_metric(study, check_choice("x", name or "n_evals", costs))
