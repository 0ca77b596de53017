"""A problem file: its keys, its format, and the caller's overrides."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from costfront.common.checks import check_choice

Spec = dict[str, Any]

FORMAT = 3  # the newest format of problem files. A file without the key `format` has format 1.


@dataclass(frozen=True)
class Recipe:
    """A problem file, with the caller's overrides."""

    path: Path
    spec: Spec
    overrides: Spec

    @property
    def format(self) -> int:
        return int(self.spec.get("format", 1))

    @property
    def has_format_1(self) -> bool:
        """Whether the file gets format 1's defaults for the caps, the labels and the spellings."""
        return self.format == 1

    @property
    def pos_label(self) -> Any:
        """The caller's `pos_label`, or else the one under [settings], or else None."""
        return (self.spec["settings"] | self.overrides).get("pos_label")

    def locate(self, file: object) -> Path:
        """Resolve a path that the problem file gives, relative to that file's folder."""
        return self.path.parent / str(file)

    def settings(self, problem: Callable[..., object], *more: str) -> Spec:
        """The keyword arguments of the problem's class, and any more that its kind takes."""
        known = [*keywords(problem), *more]
        settings: Spec = self.spec["settings"] | self.overrides
        check_keys("setting", settings, known)
        if self.has_format_1 and "max_reject" in self.spec["settings"]:
            class_caps = [name for name in known if name.startswith("max_reject_")]
            return dict.fromkeys(class_caps, 0.2) | settings
        return settings


def keywords(function: Callable[..., object]) -> list[str]:
    """The names of a function's keyword-only arguments."""
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]


def check_keys(what: str, table: Spec, known: Iterable[str]) -> None:
    """Refuse a key that is not known."""
    for key in table:
        check_choice(what, key, known)
