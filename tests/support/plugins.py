"""Plug-ins that are installed in the test's own process, as files and entry points on `sys.path`."""

import importlib
import shutil
import sys
import textwrap
import tomllib

from vendmarket.market import registry

from .command import ROOT

EXAMPLE = ROOT / "examples/insurance"
EXAMPLE_FILES = [EXAMPLE / "pyproject.toml", *EXAMPLE.glob("*/__init__.py"), *EXAMPLE.glob("*/scenarios/*")]
IMPORTS = "from pathlib import Path\nfrom vendmarket.agents import *\nfrom vendmarket.plugins import *\n"


class Site:
    """A folder of packages. Leaving the `with` block uninstalls them."""

    def __init__(self, folder):
        self.folder = folder
        self._modules = set()

    def __enter__(self):
        self.folder.mkdir()
        sys.path.insert(0, str(self.folder))
        return self

    def __exit__(self, *_):
        sys.path.remove(str(self.folder))
        self._refresh()

    def install(self, name, source, version="1.0", package=None, files=None):
        """`source` defines PLUGIN, with every public name imported for it. `files` go beside it."""
        module = package or f"plugin_{name}"
        self.uninstall(module)
        (self.folder / module).mkdir()
        for file, text in {"__init__.py": IMPORTS + textwrap.dedent(source), **(files or {})}.items():
            (self.folder / module / file).write_text(text)
        self._register(module, version, name, f"{module}:PLUGIN")

    def install_example(self):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        [(name, target)] = project["entry-points"][registry.GROUP].items()
        module = target.partition(":")[0]
        shutil.copytree(EXAMPLE / module, self.folder / module)
        self._register(module, project["version"], name, target)

    def uninstall(self, module):
        for path in (self.folder / module, *self.folder.glob(f"{module}-*.dist-info")):
            shutil.rmtree(path, ignore_errors=True)
        self._refresh()

    def _register(self, module, version, name, target):
        (info := self.folder / f"{module}-{version}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: {version}\n")
        (info / "entry_points.txt").write_text(f"[{registry.GROUP}]\n{name} = {target}\n")
        self._modules.add(module)
        self._refresh()

    def _refresh(self):
        for module in self._modules:
            sys.modules.pop(module, None)
        importlib.invalidate_caches()
        importlib.metadata.MetadataPathFinder().invalidate_caches()
        registry._entry_points.cache_clear()
        registry._import.cache_clear()
