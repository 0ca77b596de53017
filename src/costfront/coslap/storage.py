"""A problem's attributes, from the state that any release has pickled."""

from typing import Any

import numpy as np

from costfront._checks import read_only
from costfront.coslap.graph.lazy_graph import LazyGraph
from costfront.coslap.matrices import own_copy


def restored_attributes(state: dict[str, Any]) -> dict[str, Any]:
    """The public attributes, with their arrays read-only again, and the graph."""
    if "graph_matrix" in state:
        state = _from_release_0_1(state)
    X = own_copy(state.pop("X"))
    attributes = {"X": X, "_graph": LazyGraph.from_arrays(X, **state.pop("graph"))}
    for name, value in state.items():
        attributes[name] = read_only(value) if isinstance(value, np.ndarray) else value
    return attributes


def _from_release_0_1(state: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1 kept XᵀLX alone, and had no L1 term, bounds or weights."""
    matrix = state.pop("graph_matrix")
    term = None if matrix is None else {"matrix": matrix}
    return state | {"graph": {"term": term}, "l1": 0.0, "bounds": None, "sample_weight": None}
