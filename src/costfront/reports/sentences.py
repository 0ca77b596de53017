"""What a report says in words: the verdict, the failures and the protocol."""

from collections.abc import Iterable, Sequence

import pandas as pd

from costfront.common.types import Label
from costfront.reports.families import Family, View
from costfront.studies.analysis.checked_table import Study
from costfront.studies.analysis.verdicts import ALPHA, BETTER, WORSE, Cells, Ranking

_MOST_ERRORS = 3  # that are quoted for one method


def joined(items: Iterable[object]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def verdict(family: Family, view: View, method: Label | None) -> tuple[str, str]:
    """Where one of the user's methods stands, or else the leader: a headline, and the detail."""
    ranking = view.ranking
    if ranking is None:
        return (
            f"There is no ranking by {view.words}.",
            "The methods share too few problems or seeds.",
        )
    ranks = ranking.mean_ranks
    if method in view.uncounted:
        return f"{method} has no rank by {view.words}.", "It did not report them."
    if method is not None and method not in ranks:
        return f"{method} has no rank by {view.words}.", "It lacks some of the instances."

    rows = ranking.measures.rows
    name = ranks.index[0] if method is None else method
    own = rows[rows[family.column] == name]
    has_a_gap = view.metric == "gap" and (own["value"] < float("inf")).any()
    if own["failed"].all() and not has_a_gap:
        shortfall = "reached the optimum" if ranking.measures.accuracy else "gave a result"
        return f"{name} has no standing by {view.words}.", f"None of its runs {shortfall}."
    median = _amount(ranking.medians("value")[name].median(), view.metric)
    if len(ranks) == 1:
        return f"{name} is the only method ranked by {view.words}.", f"Its median is {median}."

    place = 1 + int((ranks < ranks.at[name]).sum())
    shared = "joint " if (ranks == ranks.at[name]).sum() > 1 else ""
    return (
        f"{name} ranks {shared}{_ordinal(place)} of {len(ranks)} by {view.words}.",
        f"Its median is {median}. {_comparison(ranking, name, method is not None)}",
    )


def _comparison(ranking: Ranking, name: Label, was_named: bool) -> str:
    """Whom a method beats and who beats it, by the tests of `summarize`."""
    ranks = ranking.mean_ranks
    p_values, n_needed = ranking.p_values(name, was_named)
    if ranking.n_blocks < n_needed:
        noun = "instance" if ranking.block == "problem" or ranking.all_draw_nothing else "seed"
        return (
            f"{_sweeps(ranking, name)}A test that corrects for the number of rivals would take "
            f"{n_needed} {noun}s."
        )

    differing = [rival for rival in ranks.index if p_values[rival] < ALPHA]
    beaten = [rival for rival in differing if ranking.leads(name, rival)]
    beating = [rival for rival in differing if rival not in beaten]
    untold = [rival for rival in ranks.index if rival not in [name, *differing]]
    if not differing:
        return "The tests tell it from none of the others."

    def some(names: Sequence[Label]) -> str:
        return f"all {len(names)} others" if len(names) == len(ranks) - 1 > 2 else joined(names)

    parts = [f"It beats {some(beaten)}." if beaten else "It beats no other."]
    parts.append(f"It is beaten by {some(beating)}." if beating else "None beats it.")
    if untold:
        parts.append(f"The tests do not tell it from {joined(untold)}.")
    return " ".join(parts)


def _sweeps(ranking: Ranking, name: Label) -> str:
    """Whom a method beats on every instance, and who beats it on every one, by their signs."""
    cells = Cells(ranking.measures)
    problems = ranking.measures.rows["problem"].unique()
    signs = {
        rival: {cells.sign(problem, name, rival, ALPHA) for problem in problems}
        for rival in ranking.mean_ranks.index
    }
    where = " on every instance" if len(problems) > 1 else ""
    text = ""
    for sign, verb in ((BETTER, "beats"), (WORSE, "is beaten by")):
        if rivals := [rival for rival in signs if signs[rival] == {sign}]:
            opening = "It" if text else "Compared with one rival at a time, it"
            text += f"{opening} {verb} {joined(rivals)}{where}. "
    return text


def _ordinal(number: int) -> str:
    is_teen = number % 100 // 10 == 1
    return f"{number}{'th' if is_teen else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _amount(value: float, metric: str) -> str:
    if value == float("inf"):
        return "infinite, since at least half of its runs fell short"
    return (
        f"{value:.3g} s"
        if metric == "time"
        else f"{value:,.0f}"
        if value >= 1000
        else f"{value:.3g}"
    )


def omissions(family: Family, view: View) -> str:
    """Which methods and instances a ranking leaves out, and why."""
    parts = []
    if view.incomplete:
        parts.append(f"Left out for lacking some of the instances: {joined(view.incomplete)}.")
    if view.uncounted:
        parts.append(f"Left out for not reporting this cost: {joined(view.uncounted)}.")
    n_ranked = view.ranked["problem"].nunique()
    if 0 < n_ranked < len(family.problems):
        parts.append(f"It covers the {n_ranked} of {len(family.problems)} instances that you ran.")
    return " ".join(parts)


def failures(study: Study, methods: list[Label]) -> list[tuple[str, list[str]]]:
    """For each method of which a run failed, a sentence that says where, and its errors."""
    runs = study.rows[study.rows["is_last"]]
    if "error" not in runs:
        return []
    failed = runs[runs["error"].notna() & (runs["error"] != "")]
    found = []
    for method in methods:
        own = failed[failed[study.method] == method]
        if own.empty:
            continue
        n_runs = (runs[study.method] == method).sum()
        where = joined(own["problem"].unique())
        errors = [str(error) for error in own["error"].value_counts().index]
        if len(errors) > _MOST_ERRORS:
            errors[_MOST_ERRORS:] = [f"runs.csv has {len(errors) - _MOST_ERRORS} more errors."]
        found.append(
            (f"{method} failed in {len(own)} of {counted(n_runs, 'run')}, on {where}.", errors)
        )
    return found


def protocol(study: Study) -> str:
    """A paragraph for a paper, from the settings that the table records."""
    runs = study.rows[study.rows["is_last"]]
    methods = counted(runs[study.method].nunique(), study.method)
    problems = counted(runs["problem"].nunique(), "problem")
    parts = [f"We compared {methods} on {problems} with costfront.", _seeds(runs, study.method)]
    parts += _of_solvers(runs) if study.of_solvers else _of_algorithms(runs)
    parts.append(
        "On one problem, two methods are compared by the two-sided rank-sum test over the seeds, "
        "or by their values if neither draws random numbers. Over a family they are paired by "
        "problem, on their medians, and compared by Wilcoxon's signed-rank test with Holm's "
        "correction; a family of one problem is paired by seed. The diagrams of ranks use "
        f"Friedman's test and Nemenyi's critical difference. All tests are at {ALPHA:.0%}, and a "
        "run that failed ranks last."
    )
    return " ".join(parts)


def _seeds(runs: pd.DataFrame, column: str) -> str:
    sizes = runs.groupby([column, "problem"], sort=False).size().groupby(level=0, sort=False)
    spans = sizes.agg(lambda n: f"{n.min()} to {n.max()}" if n.nunique() > 1 else str(n.min()))
    usual = spans.value_counts().index[0]
    exceptions = [f"{name} had {span}" for name, span in spans.items() if span != usual]
    but = f", but {joined(exceptions)}" if exceptions else ""
    return f"Each had {usual} run{'' if usual == '1' else 's'} on a problem{but}."


def _of_algorithms(runs: pd.DataFrame) -> list[str]:
    parts = []
    if budgets := _values(runs, "n_evals"):
        parts.append(f"A run had {budgets} evaluations. A point with its gradients counted as two.")
    if forms := _values(runs, "form"):
        parts.append(f"The problems were shown in the form {forms}.")
    if "scrambled" in forms:
        parts.append("Scrambling shuffles, flips and distorts the variables, anew for each seed.")
    parts.append(
        "A run is scored on the non-dominated feasible points of all that it evaluated. Its "
        "hypervolume ratio is their hypervolume over that of the reference front, with each "
        "objective scaled to that front's range and the reference point at 1.1. The anytime ratio "
        "is its mean over the budget."
    )
    references = runs.get("reference", pd.Series("known front", runs.index)).fillna("known front")
    sentences = {
        r"known front$": (
            "The reference front is proven: an outer bound for the large and trade-off problems, "
            "and otherwise the exact front"
        ),
        r"known front \(": "The reference front is the problem's own sample of its front",
        r"best found": "The reference front is the best that any of these runs found",
    }
    for pattern, sentence in sentences.items():
        matches = references.str.match(pattern)
        if matches.any():
            where = f", on {counted(runs['problem'][matches].nunique(), 'problem')}"
            parts.append(f"{sentence}{'' if matches.all() else where}.")
    return parts


def _of_solvers(runs: pd.DataFrame) -> list[str]:
    parts = []
    if seconds := _values(runs, "time_limit"):
        parts.append(f"A run was stopped after {seconds} s.")
    if passes := _values(runs, "max_passes"):
        parts.append(f"A run was stopped after {passes} passes.")
    parts.append(
        "The problem itself scored each point, and bounded its distance from the optimum by "
        "duality. A point is optimal once that gap is at most 1e-9 plus 1e-6 of the objective. A "
        "solver's cost is the time on one thread, or the passes over the rows, that it had spent "
        "by its first optimal point. Two times of solvers that draw nothing tie within a factor of "
        "1.25. A solver with no callback was rerun with more and more iterations, and its cost "
        "ties with any that lies between two of those runs."
    )
    return parts


def _values(runs: pd.DataFrame, column: str) -> str:
    """The distinct values of a setting, or nothing where the table does not record it."""
    values = sorted(runs[column].dropna().unique()) if column in runs else []
    texts = [f"'{value}'" if isinstance(value, str) else f"{value:,.10g}" for value in values]
    return " or ".join(texts)
