"""Comparisons of solvers and of algorithms, and the two papers' experiments."""

from costfront.studies import rivals
from costfront.studies.algorithms.compare import compare_algorithms
from costfront.studies.algorithms.published import published
from costfront.studies.analysis.ioh import to_ioh
from costfront.studies.analysis.latex import to_latex
from costfront.studies.analysis.results import results_table
from costfront.studies.analysis.summary import summarize
from costfront.studies.papers.coslap import coslap_protocol, coslap_summary
from costfront.studies.papers.cost_models import draw_costs
from costfront.studies.papers.moba import moba_costs, moba_curves
from costfront.studies.solvers.compare import compare_solvers

__all__ = [
    "compare_algorithms",
    "compare_solvers",
    "coslap_protocol",
    "coslap_summary",
    "draw_costs",
    "moba_costs",
    "moba_curves",
    "published",
    "results_table",
    "rivals",
    "summarize",
    "to_ioh",
    "to_latex",
]
