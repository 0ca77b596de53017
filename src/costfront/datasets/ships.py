"""Synthetic ship inspections, in the shape of the CosLapLR paper's private data."""

import numpy as np
import pandas as pd

from costfront.common.checks import check_count
from costfront.common.conditions import TooLargeError
from costfront.common.types import FloatArray
from costfront.datasets.dataset import Dataset

MAX_SHIPS = 10**8

_PAPER_LABELED = 3026
_PAPER_DETAINED = 100
_PAPER_UNLABELED = 2675

# Bulk carrier, container ship, general cargo, passenger ship, tanker, other.
_TYPE_SHARE = (0.22, 0.42, 0.12, 0.03, 0.13, 0.08)
_TYPE_TONNAGE = np.array([35_000, 40_000, 7_000, 30_000, 25_000, 6_000])


def make_ships(
    n_labeled: int = _PAPER_LABELED,
    *,
    n_detained: int | None = None,
    n_unlabeled: int | None = None,
    random_state: int | np.random.Generator | None = None,
) -> Dataset:
    """Synthetic inspections with the paper's 14 features. No row is a real ship.

    Each ship has a hidden state of neglect: 0.5 × its standardised age plus normal noise. Its
    ratings and its inspection record are noisy signs of that state, and its type and size are
    independent of it. The inspected ships with the highest 1.2 × neglect + logistic noise are
    detained. Labeled and unlabeled ships come from one distribution, and no cluster structure
    is planted for a graph to find.

    Parameters
    ----------
    n_labeled : int
        The inspected ships.
    n_detained, n_unlabeled : int, optional
        By default in the paper's proportions: 100 and 2,675 for 3,026 labeled.
    random_state : int or Generator, optional
        The seed of the draws.

    Returns
    -------
    Dataset
        The detained ships are the positive class. Every feature is a number.

    Examples
    --------
    >>> from costfront.datasets import make_ships
    >>> make_ships(random_state=0)
    Dataset('synthetic ships', 3,026 x 14, 100 positive ('detained'), 2,675 unlabeled)
    """
    n_labeled = check_count("n_labeled", n_labeled, 2)
    if n_detained is None:
        n_detained = max(1, round(n_labeled * _PAPER_DETAINED / _PAPER_LABELED))
    if n_unlabeled is None:
        n_unlabeled = round(n_labeled * _PAPER_UNLABELED / _PAPER_LABELED)
    if check_count("n_detained", n_detained) >= n_labeled:
        raise ValueError(f"n_detained={n_detained} must be below n_labeled={n_labeled}.")
    size = n_labeled + check_count("n_unlabeled", n_unlabeled, 0)
    if size > MAX_SHIPS:
        raise TooLargeError(
            f"That is {size:,} ships, and the limit is {MAX_SHIPS:,}. Ask for fewer."
        )

    random = np.random.default_rng(random_state)
    fleet, neglect = _fleet(size, random)
    risk = 1.2 * neglect[:n_labeled] + random.logistic(size=n_labeled)
    y = np.zeros(n_labeled, dtype=np.int64)
    y[np.argsort(risk)[-n_detained:]] = 1
    return Dataset(
        fleet.iloc[:n_labeled],
        y,
        fleet.iloc[n_labeled:].reset_index(drop=True),
        "detained",
        name="synthetic ships",
        source="Synthetic, from costfront.datasets.make_ships",
        credit="The features and sizes follow the CosLapLR paper; the values are generated.",
    )


def _fleet(size: int, random: np.random.Generator) -> tuple[pd.DataFrame, FloatArray]:
    """The features of each ship, and its hidden neglect."""
    kind = random.choice(len(_TYPE_SHARE), size, p=_TYPE_SHARE)
    age = np.minimum(random.gamma(3, 4, size), 50)
    tonnage = np.clip(_TYPE_TONNAGE[kind] * random.lognormal(0, 0.7, size), 300, 240_000)
    standardised_age = (age - 12) / 7  # about the mean and deviation of that gamma
    neglect = 0.5 * standardised_age + random.normal(0, 0.85, size)

    def dimension(factor: float) -> FloatArray:
        """In metres. Tonnage measures a volume, hence the cube root."""
        return np.round(factor * np.cbrt(tonnage) * random.lognormal(0, 0.04, size), 1)

    def rating(*steps: float) -> FloatArray:
        """From 1, the best, upwards."""
        return 1.0 + np.searchsorted(steps, 0.6 * neglect + random.normal(0, 0.8, size))

    columns = {
        "ship_age": np.round(age),
        "gross_tonnage": np.round(tonnage),
        "length": dimension(6.2),
        "depth": dimension(0.55),
        "beam": dimension(0.98),
        "ship_type": kind + 1,
        "flag_performance": rating(1.2, 1.8),
        "ro_performance": rating(1.7, 2.3, 2.8),
        "company_performance": rating(-0.3, 1.0, 1.7),
        "months_since_inspection": np.round(random.gamma(1.5, 7, size) * np.exp(-0.2 * neglect), 1),
        "last_deficiencies": random.poisson(random.gamma(2, 1, size) * np.exp(0.6 * neglect)),
        "total_detentions": random.poisson(0.03 * age * np.exp(0.6 * neglect)),
        "flag_changes": random.poisson(0.05 * age * np.exp(0.2 * neglect)),
        "casualty_in_5_years": 0.5 * neglect + random.logistic(size=size) > 2.5,
    }
    return pd.DataFrame(columns, dtype=np.float64), neglect
