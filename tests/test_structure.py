"""Rules on imports that import-linter does not check. Imports in any position count."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "src" / "costfront"


def read_imports(package):
    """Each (file, imported file, name), as paths in the package. A whole module has no name."""
    files = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package.parent).with_suffix("").parts
        files[".".join(parts).removesuffix(".__init__")] = path.relative_to(package)
    found = set()
    for file in files.values():
        for node in ast.walk(ast.parse((package / file).read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found |= {(file, files[a.name], "") for a in node.names if a.name in files}
            elif isinstance(node, ast.ImportFrom):
                above = (package.name, *file.parts)[: -node.level] if node.level else ()
                module = ".".join(filter(None, [*above, node.module]))
                for alias in node.names:
                    if submodule := files.get(f"{module}.{alias.name}"):
                        found.add((file, submodule, ""))
                    elif module in files:
                        found.add((file, files[module], alias.name))
    return found


def private_across_folders(imports):
    def private(name):
        return name.startswith("_") and not name.startswith("__")

    return sorted(
        f"{file.as_posix()} imports {name or source.stem}"
        for file, source, name in imports
        if file.parent != source.parent and (private(name) or any(map(private, source.parts)))
    )


def mutual(imports):
    pairs = {(file.as_posix(), source.as_posix()) for file, source, _ in imports}
    return sorted((a, b) for a, b in pairs if a < b and (b, a) in pairs)


@pytest.fixture(scope="module")
def imports():
    found = read_imports(PACKAGE)
    assert (Path("moba/one_pair/problem.py"), Path("decisions/rule.py"), "Rule") in found
    return found


def test_no_private_name_crosses_a_folder(imports):
    assert private_across_folders(imports) == []


def test_no_two_files_import_each_other(imports):
    assert mutual(imports) == []


def test_hidden_faults_are_noticed(tmp_path):
    sources = {
        "a/_inner.py": "",
        "a/one.py": "if TYPE_CHECKING:\n    from .two import _near",
        "a/two.py": "def f():\n    import p.a.one",
        "b/three.py": "from ..a.one import _far\nfrom p.a import _inner",
    }
    for name, text in sources.items():
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "p" / name).write_text(text)
    found = read_imports(tmp_path / "p")
    assert private_across_folders(found) == ["b/three.py imports _far", "b/three.py imports _inner"]
    assert mutual(found) == [("a/one.py", "a/two.py")]
