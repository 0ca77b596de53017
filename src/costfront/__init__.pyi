# The public names. lazy_loader reads this file, and makes `__all__` from it.
from . import baselines as baselines
from . import datasets as datasets
from . import plots as plots
from . import studies as studies
from .catalog import get_problem as get_problem
from .catalog import list_problems as list_problems
from .common.conditions import CostfrontWarning as CostfrontWarning
from .common.conditions import TooLargeError as TooLargeError
from .common.conditions import UnmetLimitsError as UnmetLimitsError
from .coslap.graph.edges import knn_laplacian as knn_laplacian
from .coslap.grid.cross_validation import GridSearch as GridSearch
from .coslap.grid.cross_validation import grid_search as grid_search
from .coslap.problem import CosLapLRProblem as CosLapLRProblem
from .coslap.solution import Solution as Solution
from .decisions.confusion import Confusion as Confusion
from .decisions.costs import Costs as Costs
from .decisions.grouped import GroupedRule as GroupedRule
from .decisions.multiclass import MulticlassConfusion as MulticlassConfusion
from .decisions.multiclass import MulticlassRule as MulticlassRule
from .decisions.rule import Rule as Rule
from .estimators.abstaining.cost_scorer import cost_scorer as cost_scorer
from .estimators.abstaining.moba import MOBAClassifier as MOBAClassifier
from .estimators.abstaining.multiclass import MulticlassMOBAClassifier as MulticlassMOBAClassifier
from .estimators.models.coslaplr import CosLapLR as CosLapLR
from .estimators.models.kernel import KernelCosLapLR as KernelCosLapLR
from .estimators.models.twinsvm import TwinSVM as TwinSVM
from .moba.core.nsga2 import paper_nsga2 as paper_nsga2
from .moba.grouped.front import GroupedFront as GroupedFront
from .moba.grouped.problem import GroupedMOBAProblem as GroupedMOBAProblem
from .moba.multiclass.front import MulticlassFront as MulticlassFront
from .moba.multiclass.problem import MulticlassMOBAProblem as MulticlassMOBAProblem
from .moba.one_pair.front import Front as Front
from .moba.one_pair.problem import MOBAProblem as MOBAProblem

__version__: str
