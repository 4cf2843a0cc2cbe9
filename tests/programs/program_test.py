"""What the tests of whole programs share. The first argument is the folder of the programs."""

from __future__ import annotations

import json
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

PROGRAMS = Path(sys.argv.pop(1)).resolve()


class ProgramTest(unittest.TestCase):
    """Runs `program` in a folder of its own."""

    program = ""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, flags: str, typed: str = "") -> subprocess.CompletedProcess[str]:
        command = [str(PROGRAMS / self.program), *flags.split()]
        return subprocess.run(
            command, cwd=self.folder, input=typed, capture_output=True, encoding="utf-8"
        )

    def output(self, flags: str, typed: str = "") -> str:
        done = self.call(flags, typed)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.said = done.stdout
        return done.stdout

    def succeed(self, flags: str) -> Any:
        """The last line's JSON, without the time."""
        result = json.loads(self.output(flags).splitlines()[-1])
        result.pop("seconds", None)
        return result

    def refuse(self, flags: str, *words: str) -> None:
        done = self.call(flags)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (1, 1), done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)

    def put(self, name: str, content: str | bytes) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def put_npz(self, name: str, **arrays: Sequence[Any]) -> None:
        """Nested lists become float64 or int64, as their first element is."""
        with zipfile.ZipFile(self.folder / name, "w") as archive:
            for key, values in arrays.items():
                shape = [len(values)]
                while isinstance(values[0], list):
                    shape.append(len(values[0]))
                    values = [item for row in values for item in row]
                kind, code = ("<f8", "d") if isinstance(values[0], float) else ("<i8", "q")
                header = repr({"descr": kind, "fortran_order": False, "shape": tuple(shape)})
                start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header) + 1)
                data = struct.pack(f"<{len(values)}{code}", *values)
                archive.writestr(f"{key}.npy", start + header.encode() + b"\n" + data)
