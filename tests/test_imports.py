"""The packages load their names lazily, so any module can be the first that a program imports."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = "market", "agents", "scenarios", "analysis", "plugins", "harness"
MODULES = {
    ".".join(("vendmarket", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def loaded_by(module):
    """The modules that its top-level imports run, with their packages. Its own packages are loading already."""
    path = MODULES[module]
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield (name := name if name in MODULES else source)
                while (name := name.rpartition(".")[0]) in MODULES and not f"{module}.".startswith(f"{name}."):
                    yield name


def test_no_modules_import_each_other_in_a_circle():
    imports = {module: set(loaded_by(module)) for module in MODULES}
    assert "vendmarket.analysis.comparison" in imports["vendmarket.analysis.manipulation.summary"]
    TopologicalSorter(imports).prepare()
