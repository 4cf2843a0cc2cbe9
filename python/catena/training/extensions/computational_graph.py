"""Extensions that need the graph behind reported variables."""

from __future__ import annotations

import contextlib
import os
import threading
from typing import TYPE_CHECKING

from catena.computational_graph import Style, build_computational_graph
from catena.configuration import using_config
from catena.training.extension import Extension
from catena.training.extensions import _files
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


class _GraphKeeping(threading.local):
    """Has `config.keep_graph_on_report` on while any extension wants it, in any order."""

    def __init__(self) -> None:
        self._users: set[int] = set()
        self._setting = contextlib.ExitStack()

    def start(self, user: Extension) -> None:
        if not self._users:
            self._setting.enter_context(using_config("keep_graph_on_report", True))
        self._users.add(id(user))

    def stop(self, user: Extension) -> None:
        self._users.discard(id(user))
        if not self._users:
            self._setting.close()


_keeping = _GraphKeeping()


def is_graphviz_available() -> bool:
    """Whether the program `dot` is installed."""
    import shutil

    return shutil.which("dot") is not None


class DumpGraph(Extension):
    """Writes the graph behind the reported variable `root_name`, at the first iteration only.

    The dot file is `filename`, or else `out_name`. With Graphviz there is a PNG beside it.
    """

    default_name = "dump_graph"

    def __init__(
        self,
        root_name: str,
        filename: str | None = None,
        variable_style: Style = None,
        function_style: Style = None,
        *,
        out_name: str = "cg.dot",
    ) -> None:
        self._root_name = root_name
        self._filename = out_name if filename is None else filename
        self._variable_style = "default" if variable_style is None else variable_style
        self._function_style = "default" if function_style is None else function_style
        self._is_done = False

    def initialize(self, trainer: Trainer) -> None:
        """Lets reported variables keep their graph until it is written."""
        if not self._is_done:
            _keeping.start(self)

    def trigger(self, trainer: Trainer) -> bool:
        """Fires until the graph is written."""
        return not self._is_done

    def __call__(self, trainer: Trainer) -> None:
        self._is_done = True
        _keeping.stop(self)
        root = trainer.observation[self._root_name]
        if not isinstance(root, Variable):
            raise TypeError(f"{self._root_name} is a {type(root).__name__}, not a Variable")
        graph = build_computational_graph(
            root, variable_style=self._variable_style, function_style=self._function_style
        )
        text = graph.dump()
        _files.write_text(trainer.out, self._filename, text)
        if is_graphviz_available():
            _draw(text, trainer.out, f"{os.path.splitext(self._filename)[0]}.png")

    def finalize(self) -> None:
        """Restores the setting, if training ended before the graph was written."""
        _keeping.stop(self)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads whether the graph is written."""
        with contextlib.suppress(KeyError):
            self._is_done = bool(serializer("_flag_called", self._is_done))
            # Chainer needs it to load the file.
            serializer("_original_flag", False)


def _draw(text: str, folder: _files.Folder, name: str) -> None:
    import subprocess
    import warnings

    try:
        with _files.replacing(folder, name) as path, open(path, "wb") as picture:
            subprocess.run(["dot", "-Tpng"], input=text.encode(), stdout=picture, check=True)
    except subprocess.CalledProcessError as error:
        warnings.warn(f"Graphviz could not draw {name}: {error}", stacklevel=2)


class unchain_variables(Extension):
    """Cuts the graph behind every reported variable after each iteration, which frees it."""

    priority = 0

    def initialize(self, trainer: Trainer) -> None:
        """Lets reported variables keep their graph, so that it can be reached."""
        _keeping.start(self)

    def trigger(self, trainer: Trainer) -> bool:
        """Fires always."""
        return True

    def __call__(self, trainer: Trainer) -> None:
        for value in trainer.observation.values():
            if isinstance(value, Variable):
                value.unchain_backward()

    def finalize(self) -> None:
        """Restores the setting."""
        _keeping.stop(self)
