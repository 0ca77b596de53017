"""A table for a paper."""

import re
from typing import Any

import numpy as np
import pandas as pd

from costfront.common.tables import as_pandas
from costfront.studies.analysis.results import Cell, best_standings

_GREEK = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho
    sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi
    Omega"""
_MATHEMATICS = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True))
_MATHEMATICS |= {"≈": "approx", "≤": "leq", "≥": "geq", "∞": "infty", "ℓ": "ell"}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "*": "{*}"}  # after \\ these would be read as its options
    | {sign: f"$\\{name}$" for sign, name in _MATHEMATICS.items()}
    | {"−": "$-$", "\r": " "}
)


def to_latex(table: pd.DataFrame, *, digits: int = 4) -> str:
    r"""A booktabs `tabular` in which every label stays text.

    Even with `escape=True`, `DataFrame.to_latex` leaves <, > and | to print as other signs,
    and a [ or * at the start of a row to be read as an option.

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

    best = best_standings(table)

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


def escape(text: str) -> str:
    """LaTeX that prints this text. pdflatex knows accented Latin letters, but not Greek ones."""
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))


def _result(cell: Cell, best: dict[Any, Any]) -> str:
    text = re.sub(r"^(-?)inf", r"$\1\\infty$", escape(cell))
    text = re.sub(r" ([+-])$", r" $\1$", text)
    if cell.standing and cell.standing == best[cell.contest]:
        return rf"\textbf{{{text}}}"
    return text


def _cell(value: object, digits: int) -> str:
    if pd.isna(value) is True:  # A cell that holds an array gives an array.
        return "--"
    if isinstance(value, float | np.floating):
        return f"{value:.{digits}g}".replace("inf", r"$\infty$")
    return escape(str(value))
