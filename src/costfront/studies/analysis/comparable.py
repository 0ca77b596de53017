"""Refuse runs that a table's details show were not made under the same rules."""

import pandas as pd

from costfront._checks import listing

_SETTINGS = {"algorithm": ["form", "budget"], "solver": ["max_passes", "time_limit"]}


def has_details(table: pd.DataFrame, method: str) -> bool:
    """Whether some of the table's runs were made with `details=True`."""
    return all(column in table for column in _SETTINGS[method])


def check_same_settings(rows: pd.DataFrame, method: str) -> None:
    """All runs of a problem have one form and one budget."""
    columns = _SETTINGS[method]
    settings = rows[["problem", method, *columns]].assign(recorded=True)
    if "versions" in rows:  # It tells a run that had no limit from one that has no details.
        settings["recorded"] = rows["versions"].notna()
    settings = settings.drop_duplicates()

    for problem, runs in settings.groupby("problem", sort=False):
        groups = runs.groupby([*columns, "recorded"], sort=False, dropna=False)
        if groups.ngroups == 1:
            continue
        found = [f"{listing(own[method])} with {_describe(own, columns)}" for _, own in groups]
        raise ValueError(
            f"The runs of {problem!r} cannot be compared: {'; '.join(found)}. Run them all with "
            f"details=True and the same {' and '.join(columns)}, or keep the rows of one setting."
        )


def _describe(runs: pd.DataFrame, columns: list[str]) -> str:
    first = runs.iloc[0]
    if not first["recorded"]:
        return "no details"
    values = first[columns].dropna()
    return ", ".join(f"{k}={str(v).removesuffix('.0')}" for k, v in values.items()) or "no limit"


def check_distinct_runs(rows: pd.DataFrame) -> None:
    """No algorithm has two runs of one seed, as when yours has the name of a published one."""
    repeated = rows.duplicated(
        rows.columns.intersection(["problem", "algorithm", "seed", "n_evals"])
    )
    if repeated.any():
        raise ValueError(
            f"The table holds the same problem and seed twice for "
            f"{listing(rows.loc[repeated, 'algorithm'].unique())}. Give each algorithm its own "
            "name, or drop the repeated rows."
        )


def check_same_checkpoints(rows: pd.DataFrame) -> None:
    """An algorithm that is scored less often would seem to reach every target later."""
    checkpoints = rows.groupby(["problem", "algorithm"], sort=False)["n_evals"].agg(frozenset)
    for problem, own in checkpoints.groupby("problem", sort=False):
        differing = own.droplevel("problem").drop_duplicates()
        if len(differing) > 1:
            found = [
                f"{name!r} at {listing(sorted(map(int, at)))}" for name, at in differing.items()
            ]
            raise ValueError(
                f"The runs of {problem!r} have different checkpoints: {'; '.join(found)}. Run them "
                "with the same checkpoints, or keep the rows whose n_evals they share."
            )
