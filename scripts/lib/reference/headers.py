"""Reads the public headers. libclang finds the declarations, and the text is kept as written."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, CursorKind, Diagnostic, Index

from reference.entries import Declaration, Entry

CLASSES = (
    CursorKind.CLASS_DECL,
    CursorKind.STRUCT_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
)
FUNCTIONS = (
    CursorKind.FUNCTION_DECL,
    CursorKind.FUNCTION_TEMPLATE,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.DESTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
)
MEMBER_INITIALIZERS = re.compile(r"(\)(?: noexcept)?)\s+: \w+(<.*>)?[({].*", re.DOTALL)
# The language, a base class or the comment of their own class says what these do.
SELF_EVIDENT = re.compile(
    r"= (default|delete);$|\boverride\b|operator(=|\(\))\(|~\w+\(|^using \w+::"
)


class Header:
    def __init__(self, path: Path) -> None:
        self.source = path.read_bytes()

    def text(self, start: int, end: int) -> str:
        return self.source[start:end].decode()

    def line_start(self, offset: int) -> int:
        return self.source.rfind(b"\n", 0, offset) + 1

    def entries(self, cursors: Iterable[Cursor], position: int, prefix: str = "") -> list[Entry]:
        """Of the members of a namespace or a class, whose text begins at `position`."""
        entries: list[Entry] = []
        run, is_private = Entry([]), False
        for cursor in cursors:
            start = self.line_start(cursor.extent.start.offset)
            if start < position:
                continue  # a part of the class's head, or a second name of one declaration
            *notes, comment = comments(self.text(position, start))
            if start > self.source.find(b"\n", position) + 1:
                run = Entry(comment)
            position = cursor.extent.end.offset
            # A friend has no access of its own, and goes with its section.
            if cursor.kind != CursorKind.FRIEND_DECL:
                is_private = cursor.access_specifier == AccessSpecifier.PRIVATE
            if cursor.kind == CursorKind.NAMESPACE:
                if cursor.spelling not in ("detail", "std", ""):
                    entries += [Entry(note) for note in (*notes, comment) if note]
                    inner = f"{prefix}{cursor.spelling}::".removeprefix("catena::")
                    entries += self.namespace(cursor, inner)
            elif not is_private:
                entries += [Entry(note) for note in notes if note]
                if declaration := self.declaration(cursor, prefix):
                    if not run.declarations:
                        entries.append(run)
                    run.declarations.append(declaration)
        return entries

    def namespace(self, cursor: Cursor, prefix: str) -> list[Entry]:
        children, start = list(cursor.get_children()), cursor.extent.start.offset
        if children and children[0].location.line == cursor.location.line:  # namespace a::b
            start = self.line_start(start)
        return self.entries(children, start, prefix)

    def declaration(self, cursor: Cursor, prefix: str) -> Declaration | None:
        start, line = self.line_start(cursor.extent.start.offset), cursor.extent.start.line
        if cursor.kind == CursorKind.FRIEND_DECL:
            friends = [child for child in cursor.get_children() if child.kind in FUNCTIONS]
            if not friends:
                return None
            cursor = friends[0]
        elif cursor.semantic_parent != cursor.lexical_parent:
            return None  # the definition of a member that was declared before
        if not cursor.spelling or (cursor.kind in CLASSES and not cursor.is_definition()):
            return None

        name = re.sub(r"(?<=\w)(?<!operator)<.*", "", cursor.spelling)
        text = textwrap.dedent(self.text(start, self.end_of_signature(cursor))).rstrip()
        if cursor.kind in CLASSES:
            return self.record(cursor, Declaration(prefix + name, line, text + ";"))
        if cursor.access_specifier == AccessSpecifier.PROTECTED and "detail::" in text:
            return None  # for the library's own subclasses
        text = MEMBER_INITIALIZERS.sub(r"\1", text) if cursor.kind in FUNCTIONS else text
        is_evident = (
            cursor.kind == CursorKind.FIELD_DECL
            or name == cursor.semantic_parent.spelling  # a constructor
            or SELF_EVIDENT.search(text + ";")
        )
        return Declaration(prefix + name, line, text + ";", not is_evident)

    def end_of_signature(self, cursor: Cursor) -> int:
        end = cursor.extent.end.offset
        if cursor.kind in FUNCTIONS:
            for child in cursor.get_children():
                start = child.extent.start.offset
                if child.extent.end.offset == end and self.source[start : start + 1] == b"{":
                    return start
        return self.source.find(b";", end)

    def record(self, cursor: Cursor, whole: Declaration) -> Declaration:
        """A struct of plain fields stays whole, and any other class is split into its members."""
        children = list(cursor.get_children())
        # The function that takes a struct of options says what it is for.
        whole.needs_comment = not whole.name.endswith("Options")
        if not any(
            child.kind in FUNCTIONS or child.access_specifier == AccessSpecifier.PRIVATE
            for child in children
        ):
            return whole
        brace = self.source.find(b"{", cursor.location.offset)
        head = self.text(self.line_start(cursor.extent.start.offset), brace)
        whole.text = textwrap.dedent(head).rstrip() + ";"
        whole.members = self.entries(children, brace)
        return whole


def comments(gap: str) -> list[list[str]]:
    """The comments between two declarations. The last, perhaps empty, touches the second."""
    blocks: list[list[str]] = [[]]
    for line in gap.split("\n")[1:-1]:
        match = re.match(r"\s*///? ?(.*)", line)
        if not match:
            blocks.append([])
        elif not match[1].startswith(("NOLINT", "clang-format")):
            blocks[-1].append(match[1])
    return blocks


def read_headers(include: Path) -> dict[Path, list[Entry]]:
    """The entries of every header under a folder, by its path there."""
    paths = sorted(include.rglob("*.h"))
    unit = Index.create().parse(
        "all.cpp",
        ["-std=c++20", f"-I{include}"],
        [("all.cpp", "".join(f"#include <{path.relative_to(include)}>\n" for path in paths))],
    )
    if errors := [str(each) for each in unit.diagnostics if each.severity >= Diagnostic.Error]:
        sys.exit("\n".join(errors))

    cursors: dict[Path, list[Cursor]] = {path: [] for path in paths}
    for cursor in unit.cursor.get_children():
        if cursor.spelling == "catena":
            cursors[Path(cursor.location.file.name)].append(cursor)
    return {path.relative_to(include): Header(path).entries(cursors[path], 0) for path in paths}
