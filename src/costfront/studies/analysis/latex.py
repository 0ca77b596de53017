"""A table for a paper."""

import re
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.tables import as_pandas
from costfront.studies.analysis.results import Cell

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "*": "{*}"}  # after \\ these would be read as its options
    | {"≈": r"$\approx$"}
)


def to_latex(table: pd.DataFrame, *, digits: int = 4) -> str:
    r"""A booktabs `tabular` in which every label stays text.

    `DataFrame.to_latex` needs Jinja2, and even with `escape=True` it leaves <, > and | to print
    as other signs, and a [ or * at the start of a row to be read as an option.

    In a `results_table`, each problem's best among the cells that are left is set in bold.

    Parameters
    ----------
    table : DataFrame
        A named index becomes the first columns. Each level of the columns gets a line.
    digits : int
        The significant digits of each float.

    Returns
    -------
    str

    Examples
    --------
    >>> import pandas as pd
    >>> import costfront as cf
    >>> latex = cf.studies.to_latex(pd.DataFrame({"solver": ["50% mine"], "gap": [0.123456]}))
    >>> print(latex.splitlines()[4])
    50\% mine & 0.1235 \\
    """
    table = as_pandas(table)
    if any(name is not None for name in table.index.names):
        table = table.reset_index(allow_duplicates=True)

    best = _best_standings(table)

    def line(cells: Any) -> str:
        texts = [_result(c, best) if isinstance(c, Cell) else _cell(c, digits) for c in cells]
        return " & ".join(texts) + r" \\"

    alignment = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    titles = [table.columns.get_level_values(level) for level in range(table.columns.nlevels)]
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *map(line, titles),
        r"\midrule",
        *map(line, table.itertuples(index=False)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _best_standings(table: pd.DataFrame) -> dict[Any, Any]:
    best: dict[Any, Any] = {}
    for cell in table.to_numpy(object).flat:
        if isinstance(cell, Cell) and cell.standing:
            best[cell.contest] = min(cell.standing, best.get(cell.contest, cell.standing))
    return best


def _result(cell: Cell, best: dict[Any, Any]) -> str:
    text = re.sub(r"^(-?)inf", r"$\1\\infty$", cell.translate(_ESCAPES))
    text = re.sub(r" ([+-])$", r" $\1$", text)
    if cell.standing and cell.standing == best[cell.contest]:
        return rf"\textbf{{{text}}}"
    return text


def _cell(value: object, digits: int) -> str:
    if pd.isna(value) is True:  # A cell that holds an array gives an array.
        return "--"
    if isinstance(value, float | np.floating):
        return f"{value:.{digits}g}".replace("inf", r"$\infty$")
    return str(value).translate(_ESCAPES)
