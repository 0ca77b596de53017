"""A table for a paper."""

from typing import Any

import numpy as np
import pandas as pd

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "*": "{*}"}  # after \\ these would be read as its options
)


def to_latex(table: pd.DataFrame, *, digits: int = 4) -> str:
    """A booktabs `tabular` in which every label stays text.

    Unlike `DataFrame.to_latex`, it escapes by default and needs no Jinja2. A named index
    becomes the first columns, and floats get `digits` significant digits.
    """
    if any(table.index.names):
        table = table.reset_index()

    def line(cells: Any) -> str:
        return " & ".join(_cell(cell, digits) for cell in cells) + r" \\"

    columns = "".join("r" if dtype.kind in "iuf" else "l" for dtype in table.dtypes)
    head = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.columns), r"\midrule"]
    body = map(line, table.itertuples(index=False))
    return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])


def _cell(value: Any, digits: int) -> str:
    if pd.isna(value) is True:
        return "--"
    if isinstance(value, float | np.floating):
        return f"{value:.{digits}g}".replace("inf", r"$\infty$")
    return str(value).translate(_ESCAPES)
