"""The p-values against every choice of signs, in exact arithmetic."""

import time
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, wilcoxon

from costfront.studies import summarize, to_latex


def table_of(columns, metric="n_iter"):
    rows = [
        (f"p{k}", solver, "optimal", value)
        for solver, values in enumerate(columns)
        for k, value in enumerate(values)
    ]
    return pd.DataFrame(rows, columns=["problem", "solver", "status", metric])


def p_value(a, b, metric="n_iter"):
    summary = summarize(table_of([a, b], metric), metric=metric, higher_is_better=False)
    return summary["p_value"].iloc[1]


def by_enumeration(a, b, as_ratios):
    pairs = [(int(x), int(y)) for x, y in zip(a, b, strict=True) if x != y]
    sizes = [Fraction(max(p), min(p)) if as_ratios else max(p) - min(p) for p in pairs]
    ranks = [sum(other < size for other in sizes) + (sizes.count(size) + 1) / 2 for size in sizes]
    seen = abs(np.dot(ranks, [np.sign(x - y) for x, y in pairs]))
    signs = np.array(list(product([-1, 1], repeat=len(pairs))))
    return np.mean(np.abs(signs @ ranks) >= seen)


def test_equal_ratios_tie():
    assert p_value([4, 4, 8, 20, 2, 10, 8, 9], [8, 8, 16, 10, 4, 20, 16, 9]) == 0.125


@pytest.mark.parametrize(("wins", "losses"), [(11, 3), (40, 25), (800, 700)])
def test_with_one_size_of_difference_it_is_the_sign_test(wins, losses):
    a = np.repeat([1, 2], [wins, losses])
    assert p_value(a, 3 - a) == pytest.approx(binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize(("metric", "unit"), [("n_iter", 1), ("gap", 1e-7), ("objective", 1e-3)])
@pytest.mark.parametrize("seed", range(8))
def test_small_tables_with_ties_and_zeros(metric, unit, seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 7, (3, 7 + seed)) * np.array([[1], [2], [3]])
    raw = {
        pair: by_enumeration(*counts[list(pair)], metric != "objective")
        for pair in combinations(range(3), 2)
    }
    summary = summarize(table_of(counts * unit, metric), metric=metric)
    best, *others = summary.index
    named = summarize(table_of(counts * unit, metric), metric=metric, against=best)
    shown = {other: raw[min(best, other), max(best, other)] for other in others}
    for found, family in ((summary, sorted(raw.values())), (named, sorted(shown.values()))):
        for other, own in shown.items():
            holm = max((len(family) - k) * p for k, p in enumerate(family) if p <= own)
            assert found.loc[other, "p_value"] == pytest.approx(min(holm, 1))


def test_values_that_differ_by_rounding_alone_tie_in_rank_too():
    summary = summarize(table_of([[0.1 + 0.2] * 8, [0.3] * 8], "objective"), metric="objective")
    assert summary[["mean_rank", "p_value"]].to_numpy().tolist() == [[1.5, 1], [1.5, 1]]


def test_thousands_of_problems_get_the_normal_approximation():
    a, b = np.random.default_rng(0).normal(size=(2, 3000))
    assert p_value(a, b, "cost") == pytest.approx(wilcoxon(a, b, correction=True).pvalue)


def test_many_methods_with_ties_are_quick():
    table = table_of(np.random.default_rng(0).integers(1, 30, (8, 13)))
    start = time.process_time()
    summarize(table, metric="n_iter")
    assert time.process_time() - start < 1


def test_latex_writes_an_index_and_a_column_of_the_same_name():
    table = pd.DataFrame({"a": [1]}, index=pd.Index(["x"], name="a"))
    assert to_latex(table).splitlines()[2:5] == [r"a & a \\", r"\midrule", r"x & 1 \\"]
