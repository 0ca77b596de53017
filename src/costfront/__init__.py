"""Cost-sensitive classification problems for cvxpy and pymoo, with known optima.

Importing the package registers `method="costfront.newton"` with cvxpy. Everything else is
imported on first use, so that pandas, scikit-learn and matplotlib load only when needed.
`__init__.pyi` lists the public names.
"""

import cvxpy as _cvxpy
import lazy_loader as _lazy

from costfront.common import aliases as _aliases
from costfront.coslap.cvxpy_newton import proximal_newton as _proximal

__version__ = "0.5.0"

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)

_aliases.install()
_cvxpy.Problem.register_solve(_proximal.NAME, _proximal.proximal_newton)
