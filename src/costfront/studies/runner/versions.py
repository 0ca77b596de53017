"""What a table's `details` record of the software that ran."""

from functools import cache
from importlib import metadata

from costfront import __version__


@cache
def versions(*packages: str) -> str:
    """Ours and those of some packages, as text that survives a CSV."""
    theirs = [f"{package} {metadata.version(package)}" for package in packages]
    return "; ".join([f"costfront {__version__}", *theirs])
