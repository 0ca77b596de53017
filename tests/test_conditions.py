"""One filter reaches every warning that costfront gives."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "src" / "costfront"


def warns_directly(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Attribute) and ast.unparse(node).startswith("warnings.warn"):
            return True
        imports_from_warnings = isinstance(node, ast.ImportFrom) and node.module == "warnings"
        if imports_from_warnings and any(alias.name.startswith("warn") for alias in node.names):
            return True
    return False


def test_every_warning_goes_through_our_warn():
    # Its signature admits only subclasses of CostfrontWarning, and mypy holds callers to that.
    direct = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if warns_directly(path)]
    assert direct == [Path("common/conditions.py")]
