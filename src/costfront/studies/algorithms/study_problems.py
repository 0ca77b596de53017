"""What a study needs of a problem, and how one of ours and any other pymoo problem give it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Collection
from functools import partial
from typing import Any, Self

import cloudpickle
import numpy as np
from numpy.typing import NDArray
from pymoo.core.meta import Meta
from pymoo.core.problem import LoopedElementwiseEvaluation, Problem
from pymoo.core.variable import Binary, Choice, Integer, Real, Variable
from pymoo.problems.many.wfg import WFG

from costfront.common.conditions import TooLargeError
from costfront.common.global_state import seeding_globals
from costfront.common.types import FloatArray, Optimizer
from costfront.multiobjective.forms import Form, Points, SharingCopies, Values, View
from costfront.multiobjective.indicators import ReferenceFront
from costfront.multiobjective.run_pymoo import convert_start
from costfront.multiobjective.task import GRADIENTS

_EQUALITY_TOL = 1e-4  # pymoo's tolerance for an equality constraint
_OBJECTIVES_AND_CONSTRAINTS = ("F", "G", "H")


class StudyProblem(ABC):
    """A pymoo problem, with what it takes to run algorithms on it and to judge their points."""

    problem: Problem

    @abstractmethod
    def objective_names(self) -> tuple[str, ...]: ...

    def proven_front(self) -> ReferenceFront | None:
        """The front that we have proven, against which each run can be scored as it ends."""
        return None

    def sample_of_front(self) -> FloatArray | None:
        """The points that somebody else's problem says are on its front."""
        return None

    @abstractmethod
    def form_name(self, wanted: str) -> str:
        """The form in which the runs see it. One that is in a form already stays in that."""

    @abstractmethod
    def pose(self, wanted: str, seed: int, algorithm: Optimizer) -> tuple[Self, Any]:
        """One run's own problem, and the algorithm with any start in that problem's variables."""

    @abstractmethod
    def values(self, X: Points, asked: Collection[str], *args: object, **kwargs: object) -> Values:
        """F, G and H, and those other results of an evaluation that an algorithm may see."""

    @abstractmethod
    def violation(self, X: Points, F: FloatArray, G: FloatArray, H: FloatArray) -> FloatArray:
        """Each point's total, which is 0 where it is feasible."""

    def own_variables(self, X: Points) -> NDArray[Any]:
        """The points as they were before the problem was put in a form."""
        return X

    def shown_attribute(self, name: str) -> Any:
        """An attribute that an algorithm may read through its task."""
        if name == "paired":  # whether neighbouring variables are t1 and t2, for `paper_nsga2`
            return getattr(self.problem, name)
        raise AttributeError(
            f"A study's task has no {name!r}. It has the problem's sizes, its bounds, name(), "
            "n_evals and evaluate, and hides whatever could lead to the answer"
        )


def as_study_problem(problem: Problem) -> StudyProblem:
    """Our proof does not hold for a problem of ours that one of pymoo's wrappers has changed."""
    if isinstance(problem, View) and not isinstance(problem, Meta):
        return OwnProblem(problem)
    return ForeignProblem(problem)


class OwnProblem(StudyProblem):
    """One of our problems, or a form of one."""

    problem: View

    def __init__(self, problem: View) -> None:
        self.problem = problem

    def objective_names(self) -> tuple[str, ...]:
        return self.problem.original.objective_names

    def proven_front(self) -> ReferenceFront | None:
        original = self.problem.original
        try:
            F = original.outer_front()
        except TooLargeError:
            return None
        return ReferenceFront(
            F, original.resolution(), complete=True, is_bound=not original.is_exact()
        )

    def form_name(self, wanted: str) -> str:
        if self.problem.form_name == "scrambled":
            return f"scrambled by seed {vars(self.problem)['seed']}"
        return self.problem.form_name or self.problem.original.check_form(wanted)

    def pose(self, wanted: str, seed: int, algorithm: Optimizer) -> tuple[Self, Any]:
        original = self.problem.original
        if algorithm is None:
            algorithm = original.default_algorithm()
        if isinstance(self.problem, Form):
            return type(self)(copy.deepcopy(self.problem)), algorithm
        posed = original.form_for_run(self.form_name(wanted), seed)
        return type(self)(posed), convert_start(algorithm, posed)

    def values(self, X: Points, asked: Collection[str], *args: object, **kwargs: object) -> Values:
        # A form can also give each point's thresholds or model, which would reveal its map.
        return self.problem.values(X, [name for name in asked if name in GRADIENTS])

    def violation(self, X: Points, F: FloatArray, G: FloatArray, H: FloatArray) -> FloatArray:
        return self.problem.violation(X, G)

    def own_variables(self, X: Points) -> FloatArray:
        return self.problem.decode(X)


class ForeignProblem(StudyProblem):
    """Any other pymoo problem. Nothing is assumed of it, and the user's object is never changed."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def __getstate__(self) -> dict[str, Problem]:
        """The problem as another process gets it, and as the cache knows it."""
        twins = _copies(self.problem)
        for twin in twins:
            vars(twin).pop("cache", None)  # pymoo's store of the front, which no run may see
            twin.elementwise_runner = LoopedElementwiseEvaluation()  # A pool cannot be sent.
            excluded = twin.exclude_from_serialization or ()
            twin.exclude_from_serialization = [
                name for name in excluded if not _can_be_pickled(getattr(twin, name, None))
            ]
        return {"problem": twins[0]}

    def objective_names(self) -> tuple[str, ...]:
        return tuple(f"f{k + 1}" for k in range(self.problem.n_obj))

    def sample_of_front(self) -> FloatArray | None:
        problem = _copies(self.problem)[0]
        if isinstance(problem, WFG):  # which would draw a new sample in each study
            random = np.random.default_rng(0)
            draw = partial(problem._rand_optimal_position, random_state=random)
            problem._rand_optimal_position = draw
        try:
            with seeding_globals(0), np.errstate(all="ignore"):
                front = np.array(problem.pareto_front(), dtype=float)
        except Exception:  # It failed to download the front, or has none for so many objectives.
            return None
        is_front = front.shape[1:] == (problem.n_obj,) and len(front) and np.isfinite(front).all()
        return front if is_front else None

    def form_name(self, wanted: str) -> str:
        return "plain"

    def pose(self, wanted: str, seed: int, algorithm: Optimizer) -> tuple[Self, Any]:
        return type(self)(_copies(self.problem)[0]), algorithm

    def values(self, X: Points, asked: Collection[str], *args: object, **kwargs: object) -> Values:
        wanted = sorted({*_OBJECTIVES_AND_CONSTRAINTS, *asked})
        found = self.problem.evaluate(
            X, *args, return_values_of=wanted, return_as_dictionary=True, **kwargs
        )
        if isinstance(self.problem, View):
            found.pop(self.problem.original.noted_as, None)
        # Some problems work out their gradients unasked. A run gets only those that it pays for.
        return {name: v for name, v in found.items() if name in asked or name not in GRADIENTS}

    def violation(self, X: Points, F: FloatArray, G: FloatArray, H: FloatArray) -> FloatArray:
        violation = G.clip(0).sum(axis=1)
        violation += (np.abs(H) - _EQUALITY_TOL).clip(0).sum(axis=1)
        violation += _distance_from_domain(self.problem, X)
        is_usable = np.isfinite(F).all(axis=1) & ~np.isnan(violation)
        return np.where(is_usable, violation, np.inf)

    def shown_attribute(self, name: str) -> Any:
        """The user's operators may need any attribute. An inner problem would lead to a front."""
        if isinstance(self.problem, View):
            return super().shown_attribute(name)
        value = getattr(self.problem, name)
        if isinstance(value, Problem):
            return super().shown_attribute(name)
        return value


def _distance_from_domain(problem: Problem, X: Points) -> FloatArray:
    """How far each point is from the bounds and types of its variables.

    pymoo takes those for hints, but a point outside them could beat the front.
    """
    if hasattr(problem, "vars"):  # mixed variables, where a point is a dict
        variables = problem.vars.items()
        return np.array([sum(_distance(x[name], kind) for name, kind in variables) for x in X])
    distance = np.zeros(len(X))
    if X.ndim != 2 or X.dtype.kind not in "biuf":  # objects, such as texts or trees
        return distance
    X = X.astype(float)
    if problem.xl is not None:
        distance += (problem.xl - X).clip(0).sum(axis=1)
    if problem.xu is not None:
        distance += (X - problem.xu).clip(0).sum(axis=1)
    if problem.vtype in (bool, np.bool_):
        distance += np.abs(X - X.round().clip(0, 1)).sum(axis=1)
    elif isinstance(problem.vtype, type) and issubclass(problem.vtype, int | np.integer):
        distance += np.abs(X - X.round()).sum(axis=1)
    return distance


def _distance(value: Any, kind: Variable) -> float:
    """The same for one variable of a mixed problem."""
    if isinstance(kind, Choice):
        return float(value not in list(kind.options))
    if isinstance(kind, Binary):
        return float(value not in (0, 1))
    if not isinstance(kind, Real | Integer):
        return 0.0
    nearest = np.round(value) if isinstance(kind, Integer) else value
    if kind.lb is not None:
        nearest = max(nearest, kind.lb)
    if kind.ub is not None:
        nearest = min(nearest, kind.ub)
    return float(abs(value - nearest))


def _copies(problem: Problem, memo: dict[int, object] | None = None) -> list[Problem]:
    """A deep copy of a problem, followed by the copies of the problems that it holds.

    `copy.deepcopy` would drop a pool of workers, and whatever `exclude_from_serialization` names.
    Here the copy shares those with the problem, as it does anything else that cannot be copied.
    """
    if isinstance(problem, SharingCopies):
        return [copy.deepcopy(problem)]
    memo = {} if memo is None else memo
    twin = object.__new__(type(problem))
    twins = [twin]
    memo[id(problem)] = twin
    shared = ["elementwise_runner", *(problem.exclude_from_serialization or ())]
    for name, value in vars(problem).items():
        if isinstance(value, Problem) and id(value) not in memo:
            held = _copies(value, memo)
            twins += held
            value = held[0]
        elif name not in shared:
            value = _copy_or_share(value, memo)
        vars(twin)[name] = value
    return twins


def _copy_or_share(value: object, memo: dict[int, object]) -> Any:
    trial = dict(memo)  # A copy that fails leaves half-built objects in its memo.
    try:
        copied = copy.deepcopy(value, trial)
    except Exception:
        return value
    memo.update(trial)
    return copied


def _can_be_pickled(value: object) -> bool:
    try:
        cloudpickle.dumps(value)
    except Exception:
        return False
    return True
