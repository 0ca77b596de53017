"""Pickles that outlive changes to the code."""

from typing import Any

FORMAT = 2  # Release 0.1 stored no version, which counts as 0.


class Stored:
    """Pickles as a version and public state, so that caches and private classes can change.

    A class overrides `pickled_state` and `restore_state` where its public attributes are not its
    whole state. `restore_state` gets the states of every earlier release too.
    """

    def pickled_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def restore_state(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": FORMAT, **self.pickled_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("version", 0)
        if version > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was stored in format {version}, and this release "
                f"reads formats up to {FORMAT}. Upgrade costfront."
            )
        self.restore_state(state)
