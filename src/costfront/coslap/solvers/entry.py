"""How a solver describes itself to `solve` and to the studies."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from costfront.coslap.solution import Proposal


class Entry(NamedTuple):
    """A solver, and what it can take. `run(program, **options)` gives its proposal."""

    name: str
    run: Callable[..., Proposal]
    takes_l1: bool = True
    takes_l1_with_ridge: bool = True
    takes_bounds: bool = True
    takes_graph: bool = True
    takes_cap: bool = True
    takes_seed: bool = False
    needs_square: bool = False  # whether it holds a d×d matrix
    has_callback: bool = True
    # The option that limits its iterations, and that option's default.
    iteration_limit: tuple[str, int] | None = None
    # The options under which only rounding or a limit stops it, for a study that traces it.
    finest: Mapping[str, float] = MappingProxyType({})
