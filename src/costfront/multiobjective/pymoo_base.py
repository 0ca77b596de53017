"""pymoo's `Problem`, declared for type checkers, to which a subclass would otherwise be `Any`."""

# mypy: disable-error-code=empty-body
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from costfront.common.types import FloatArray

if not TYPE_CHECKING:
    from pymoo.core.problem import Problem
else:

    class Problem:
        n_var: int
        n_obj: int
        n_ieq_constr: int
        n_eq_constr: int
        n_constr: int
        xl: FloatArray
        xu: FloatArray
        vtype: type | None
        data: dict[str, Any]
        callback: Callable[..., object] | None
        elementwise: bool
        evaluate: Callable[..., Any]
        do: Callable[..., dict[str, Any]]

        def __init__(self, **shape: object) -> None: ...
        def name(self) -> str: ...
        def bounds(self) -> tuple[FloatArray, FloatArray]: ...
        def has_bounds(self) -> bool: ...
        def has_constraints(self) -> bool: ...
        def pareto_front(self) -> FloatArray | None: ...
        def pareto_set(self) -> FloatArray | None: ...
        def ideal_point(self) -> FloatArray | None: ...
        def nadir_point(self) -> FloatArray | None: ...


__all__ = ["Problem"]
