"""A second name for a package and all its submodules, under which none is loaded twice."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


class _AliasFinder:
    def __init__(self, alias: str, package: str) -> None:
        self._alias, self._package = alias, package

    def _real_name(self, name: str) -> str:
        return self._package + name.removeprefix(self._alias)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != self._alias and not name.startswith(f"{self._alias}."):
            return None
        real = self._real_name(name)
        if real not in sys.modules and importlib.util.find_spec(real) is None:
            # The path finder must not go on to look in the real package's folder.
            raise ModuleNotFoundError(f"No module named {name!r} (in Catena, {real!r})", name=name)
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """A blank one, since the import system would overwrite the real module's attributes."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self._real_name(module.__name__))


def install_alias(alias: str, package: str) -> None:
    """From now on `import alias.X` gives the module `package.X`."""
    sys.meta_path.insert(0, _AliasFinder(alias, package))
    sys.modules[alias] = importlib.import_module(package)
