"""Chainer's deep module paths, such as `functions.array.reshape`, over a flat package."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _ViewFinder:
    """Comes last among the finders, so a module that exists on disk is never hidden."""

    def __init__(self, package: str, families: Mapping[str, str]) -> None:
        self._package = package
        self._children: dict[str, set[str]] = {}
        for family, modules in families.items():
            parent = package
            for part in family.split("."):
                self._children.setdefault(parent, set()).add(part)
                parent = f"{parent}.{part}"
            self._children.setdefault(parent, set()).update(modules.split())

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        parent, _, child = name.rpartition(".")
        if child not in self._children.get(parent, ()):
            return None
        return ModuleSpec(name, self, is_package=name in self._children)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The import system's default module will do."""

    def exec_module(self, module: ModuleType) -> None:
        view, package = module.__name__, sys.modules[self._package]
        children = self._children.get(view, set())

        def find(name: str) -> Any:
            if name in children:
                return importlib.import_module(f"{view}.{name}")
            if (name == "__all__" or not name.startswith("_")) and hasattr(package, name):
                return getattr(package, name)
            raise AttributeError(f"module {view!r} has no attribute {name!r}")

        vars(module).update(__doc__=f"A view of `{self._package}`.", __getattr__=find)
        if children:
            vars(module).update(__all__=sorted(children), __dir__=lambda: sorted(children))


def add_module_views(package: str, families: Mapping[str, str]) -> None:
    """Makes `package.FAMILY.MODULE` a module that has every public name of `package`.

    `families` maps a family, which may be dotted, to its modules' names, separated by spaces.
    The families become attributes of the package at once, and their modules when first used.
    """
    sys.meta_path.append(_ViewFinder(package, families))
    for family in families:
        importlib.import_module(f"{package}.{family}")
