"""The base of every problem of ours that has several objectives."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

from numpy.typing import ArrayLike
from pymoo.algorithms.moo.nsga2 import NSGA2

from costfront.common.checks import check_choice, check_count
from costfront.common.conditions import BackwardsScoresWarning, SmallSampleWarning, warn
from costfront.common.global_state import restoring_filters, seeding_globals
from costfront.common.method import as_method
from costfront.common.stored import Stored
from costfront.common.types import Algorithm, FloatArray, Generic, PymooAlgorithm, Termination
from costfront.multiobjective.forms import Form, FormName, View
from costfront.multiobjective.solve import DEFAULT_TERMINATION, search

_PYMOOS_OWN = {"cache", "elementwise_func", "elementwise_runner"}


Found = TypeVar("Found")  # the kind of front


class ProvenProblem(Stored, View, Generic[Found]):
    """A pymoo problem whose front is known, or bounded by a proof. It pickles as its arguments."""

    # The forms other than "plain", by name. The one named "scrambled" also takes a seed.
    forms: ClassVar[Mapping[str, Callable[..., Form]]]
    # The form that `solve` searches unless told otherwise.
    default_form: ClassVar[FormName] = "plain"
    # The attributes that the constructor rebuilds, and that a pickle therefore leaves out.
    derived: ClassVar[frozenset[str]] = frozenset()
    # The key under which a form notes each point's own variables, so that its population can
    # start a run in another.
    noted_as: ClassVar[str] = "variables"
    objective_names: tuple[str, ...]

    def outer_front(self) -> FloatArray:
        """Objective vectors such that every feasible point is weakly dominated by one of them."""
        raise NotImplementedError

    def front(self, X: ArrayLike | None) -> Found:
        """The feasible points that no other of them dominates."""
        raise NotImplementedError

    def solve_by_name(self, name: str) -> Found:
        """The front that a method of the problem's own finds, for `solve(name)`."""
        raise NotImplementedError

    def arguments(self) -> dict[str, Any]:
        """The arguments for the `__init__` of the class that defines this method."""
        raise NotImplementedError

    def is_exact(self) -> bool:
        """Whether feasible points reach all of `outer_front`."""
        return self.pareto_front() is not None

    def default_algorithm(self) -> PymooAlgorithm:
        return NSGA2()

    def resolution(self) -> FloatArray | float:
        """The least difference that matters in each objective."""
        return 0.0

    def tie_breakers(self, points: FloatArray) -> tuple[Any, ...]:
        """Sort keys for points with equal objectives. The point with the least keys is kept."""
        return ()

    def solve(
        self,
        algorithm: Algorithm | str | None = None,
        termination: Termination | None = DEFAULT_TERMINATION,
        *,
        seed: int | None = None,
        form: FormName | None = None,
        callback: Callable[..., object] | None = None,
        save_history: bool = False,
        verbose: bool = False,
    ) -> Found:
        """Search for the Pareto front with any algorithm. `gap` says how near it came.

        Parameters
        ----------
        algorithm : pymoo algorithm, function, tuple or str, optional
            By default `paper_nsga2()`, and on a trade-off pymoo's `NSGA2()`. A copy is run, and
            your object is left as it was. A starting population, `sampling=array`, holds the
            problem's own variables in every form.
            As in a study, it may also be a function `algorithm(task, seed)`, or a pair of an
            algorithm and a dict of its options.
            Two names stand for methods that are no search, and ignore the other arguments.
            "isotonic" reads the scores of two classes, and gives at most 1,000 rules very near the
            exact front, at any size. On a `MOBAProblem` it gives the exact front. "newton" gives
            the weighted fits that prove a trade-off's front.
        termination : tuple or pymoo termination
            When to stop, as in `pymoo.optimize.minimize`: ("n_gen", 100) or ("n_eval", 2000).
            A function has no generations. Unless "n_eval" is given, it gets 2,000 evaluations.
        seed : int, optional
            The same seed gives the same front.
        form : {"ranks", "quantiles", "scrambled", "plain", "unconstrained"}, optional
            What the algorithm sees, as in `form`: by default "ranks", and on a trade-off "plain".
            "scrambled" is drawn from the seed.
        callback, save_history, verbose
            pymoo's own. The history becomes `front.history`.

        Returns
        -------
        Front, GroupedFront, MulticlassFront or TradeoffFront
            The best of all points tried. In MOBA's forms "plain" and "unconstrained", a pymoo
            algorithm gives the best of its last population, as in the paper.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.4, max_reject_neg=0.4)
        >>> front = problem.solve(termination=("n_gen", 5), seed=0)
        >>> front.best(), problem.gap(front)
        (Rule(t1=2.5, t2=4.5), 0.0)
        """
        if isinstance(algorithm, str):
            found = self.solve_by_name(algorithm)
            if callback is not None or save_history or verbose:
                warn(
                    f'"{algorithm}" is no search, so callback, save_history and verbose do nothing.'
                )
            return found

        # What is not given is left to the algorithm object, as in `minimize`.
        given = {
            "seed": seed,
            "callback": callback,
            "save_history": save_history or None,
            "verbose": verbose or None,
        }
        options = {name: value for name, value in given.items() if value is not None}
        method = as_method(algorithm)
        if method.optimizer is None:
            method = method._replace(optimizer=self.default_algorithm())
        if seed is None:
            seed = method.own_seed
        view = self.form_for_run(form or self.default_form, seed)
        with seeding_globals(seed):
            points, history = search(view, method, termination, options)
        front: Any = self.front(points)
        return replace(front, history=history)

    def form(self, name: FormName, *, seed: int | None = None) -> Form | Self:
        """This problem as a plain pymoo `Problem`, for any optimiser.

        Parameters
        ----------
        name : {"ranks", "quantiles", "scrambled", "plain", "unconstrained"}
            "plain" has thresholds as variables, with constraints. "unconstrained" has thresholds,
            and an infeasible rule scores 1 on every objective. "quantiles" has each threshold as
            a quantile of its scores, in [0, 1], with pairs sorted and the caps as constraints.
            "ranks" has quantiles too, and narrows the reject bands until the caps hold.
            "scrambled" is "quantiles" with its variables shuffled, flipped and bent, so that an
            algorithm cannot profit from their order or their common scale.
            A trade-off has only "plain", its own variables, and "scrambled", the unit cube.
        seed : int, optional
            Draws the map of "scrambled", and is 0 by default. The other forms refuse it.

        Returns
        -------
        Problem
            Its `thresholds(X)`, or a trade-off's `variables(X)`, turns its points into what `front`
            takes.

        Examples
        --------
        >>> import costfront as cf
        >>> scores, y = [1, 2, 3, 4, 5, 6, 7, 8], [0, 0, 1, 0, 1, 0, 1, 1]
        >>> problem = cf.MOBAProblem(scores, y, max_reject_pos=0.25, max_reject_neg=0.25)
        >>> task = problem.form("ranks")
        >>> task.evaluate([[0.25, 0.5]]).round(2).tolist()  # fpr and fnr of each point
        [[0.33, 0.0]]
        >>> task.thresholds([[0.25, 0.5]]).tolist()
        [[2.5, 4.5]]
        """
        self.check_form(name)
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

    def form_for_run(self, name: FormName, seed: int | None) -> Any:
        """The form for one run. Runs with the same seed get the same scrambled map."""
        return self.form(name, seed=seed) if name == "scrambled" else self.form(name)

    def pickled_state(self) -> dict[str, Any]:
        left_out = self.derived | _PYMOOS_OWN
        others = {name: value for name, value in vars(self).items() if name not in left_out}
        return {"arguments": self.arguments(), "attributes": others}

    def restore_state(self, state: dict[str, Any]) -> None:
        # A user's subclass may have a constructor with other arguments.
        owner: Any = next(base for base in type(self).__mro__ if "arguments" in vars(base))
        # These warnings were shown when the problem was first built.
        with restoring_filters(BackwardsScoresWarning, SmallSampleWarning):
            owner.__init__(self, **state["arguments"])
        self.__dict__.update(state["attributes"])

    def __str__(self) -> str:
        return repr(self)
