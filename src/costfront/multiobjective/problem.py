"""The base of every problem of ours that has several objectives."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem

from costfront.common.checks import check_choice, check_count
from costfront.common.conditions import BackwardsScoresWarning, SmallSampleWarning
from costfront.common.global_state import restoring_filters, seeding_globals
from costfront.common.method import as_method
from costfront.common.stored import Stored
from costfront.common.types import FloatArray
from costfront.multiobjective.forms import Form, View
from costfront.multiobjective.solve import search

_PYMOOS_OWN = {"cache", "elementwise_func", "elementwise_runner"}


class ProvenProblem(Stored, View):
    """A pymoo problem whose front is known, or bounded by a proof. It pickles as its arguments."""

    # Beside "plain". That named "scrambled" also takes a seed.
    forms: ClassVar[Mapping[str, Callable[..., Form]]]
    # What the constructor makes, and a pickle leaves out.
    derived: ClassVar[frozenset[str]] = frozenset()
    # The key under which a form notes each point's own variables, so that its population can
    # start a run in another.
    noted_as: ClassVar[str] = "variables"
    objective_names: tuple[str, ...]

    def outer_front(self) -> FloatArray:
        """Points of which some one is at least as good as any feasible point."""
        raise NotImplementedError

    def arguments(self) -> dict[str, Any]:
        """The arguments for the `__init__` of the class that defines this method."""
        raise NotImplementedError

    def is_exact(self) -> bool:
        """Whether feasible points reach all of `outer_front`."""
        return self.pareto_front() is not None

    def default_algorithm(self) -> Any:
        return NSGA2()

    def resolution(self) -> Any:
        """The least difference that matters in each objective."""
        return 0.0

    def tie_breakers(self, points: FloatArray) -> tuple[Any, ...]:
        """Keys by which the least of points with equal objectives is kept."""
        return ()

    def form(self, name: str, *, seed: int | None = None) -> Problem:
        """This problem as an optimiser is shown it."""
        name = self.check_form(name)
        if name == "scrambled":
            return self.forms[name](self, check_count("seed", 0 if seed is None else seed, 0))
        if seed is not None:
            raise ValueError(
                f'Only the form "scrambled" is drawn from a seed, not {name!r}. Drop seed.'
            )
        if name != "plain":
            return self.forms[name](self)
        twin = copy.copy(self)
        twin.form_name = name  # so that a study does not put it in another
        return twin

    def check_form(self, name: str) -> str:
        return check_choice("form", name, [*self.forms, "plain"])

    def form_for_run(self, name: str, seed: int | None) -> Any:
        """Under one seed, all algorithms meet the same scrambled map."""
        return self.form(name, seed=seed) if name == "scrambled" else self.form(name)

    def search(
        self, algorithm: Any, termination: Any, form: str, **given: Any
    ) -> tuple[FloatArray, list[Any]]:
        """The best points that an algorithm finds, and pymoo's history."""
        # What is not given is left to the algorithm object, as in `minimize`.
        options = {name: v for name, v in given.items() if v is not None}
        method = as_method(algorithm)
        if method.optimizer is None:
            method = method._replace(optimizer=self.default_algorithm())
        seed = options.get("seed", method.own_seed)
        view = self.form_for_run(form, seed)
        with seeding_globals(seed):
            return search(view, method, termination, options)

    def pickled_state(self) -> dict[str, Any]:
        left_out = self.derived | _PYMOOS_OWN
        others = {name: value for name, value in vars(self).items() if name not in left_out}
        return {"arguments": self.arguments(), "attributes": others}

    def restore_state(self, state: dict[str, Any]) -> None:
        # A user's subclass may have a constructor with other arguments.
        owner: Any = next(base for base in type(self).__mro__ if "arguments" in vars(base))
        with restoring_filters(BackwardsScoresWarning, SmallSampleWarning):  # given once already
            owner.__init__(self, **state["arguments"])
        self.__dict__.update(state["attributes"])

    def __str__(self) -> str:
        return repr(self)
