"""From the headers' entries to Markdown."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from reference.entries import Entry

NOTICE = "<!-- Written by scripts/reference. Edit the comments of the headers instead. -->"
NAMES_IN_A_HEADING = 4
MARKUP = re.compile(
    r"(`[^`]+`)|[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=^\d)[.)](?= )"
)


def escaped(text: str) -> str:
    """Only `code` keeps its meaning."""
    return MARKUP.sub(lambda match: match[1] or "\\" + match[0], text)


def code_block(text: str) -> str:
    return f"```cpp\n{text}\n```"


def prose(comment: list[str]) -> Iterator[str]:
    """Paragraphs, items that begin with a dash, and examples, which are indented by four."""
    for paragraph in filter(None, re.split(r"\n\n+", "\n".join(comment))):
        for is_code, group in itertools.groupby(paragraph.split("\n"), lambda s: s[:4] == " " * 4):
            text = "\n".join(group)
            if is_code:
                yield code_block(textwrap.dedent(text))
                continue
            parts = re.split(r"(?:^|(?<=[:.;])\n) *- ", text)
            first, *items = (escaped(" ".join(part.split())) for part in parts)
            yield from filter(None, (first, "\n".join(f"- {item}" for item in items)))


def names(entry: Entry) -> list[str]:
    return list(dict.fromkeys(declaration.name for declaration in entry.declarations))


def heading(entry: Entry) -> str:
    quoted = [f"`{name}`" for name in names(entry)]
    return "### " + ", ".join(
        quoted[:NAMES_IN_A_HEADING] + ["…"] * (len(quoted) > NAMES_IN_A_HEADING)
    )


def blocks(entry: Entry) -> Iterator[str]:
    if entry.declarations:
        yield code_block("\n".join(declaration.text for declaration in entry.declarations))
    yield from prose(entry.comment)
    for declaration in entry.declarations:
        for member in declaration.members:
            text = "\n\n".join(blocks(member))
            yield "-" + textwrap.indent(text, "  ")[1:] if member.declarations else text


def page_of(header: Path) -> str:
    """catena/io/idx.h is on the page of io."""
    return Path(header.parts[1]).stem


def link(text: str, header: Path) -> str:
    return f"[{text}]({page_of(header)}.md#{re.sub('[./]', '', str(header))})"


def page(name: str, headers: dict[Path, list[Entry]]) -> Iterator[str]:
    yield f"# {name}"
    yield " · ".join(["[Index](README.md)", *(link(f"`{path.name}`", path) for path in headers)])
    for path, entries in headers.items():
        yield f"## `{path}`"
        for entry in entries:
            if entry.declarations:
                yield heading(entry)
            yield from blocks(entry)


def index(folders: dict[str, dict[Path, list[Entry]]]) -> Iterator[str]:
    yield "# API reference"
    yield (
        "All names are in the namespace `catena`. `<catena/distributed.h>` includes every header,"
        "\n`<catena/training.h>` all but those of `distributed`, and `<catena/catena.h>` leaves out"
        "\n`data`, `training` and `snapshot.h` too."
    )
    for name, headers in folders.items():
        rows = ["| Header | Names |", "| --- | --- |"]
        for path, entries in headers.items():
            declared = sorted({each for entry in entries for each in names(entry)})
            cell = ", ".join(f"`{each}`" for each in declared).replace("|", "\\|")
            rows.append(f"| {link(f'`{path.name}`', path)} | {cell} |")
        yield from (f"## [{name}]({name}.md)", "\n".join(rows))


def render(headers: dict[Path, list[Entry]]) -> dict[str, str]:
    """The text of each file of the reference, by its name."""
    folders: dict[str, dict[Path, list[Entry]]] = defaultdict(dict)
    for path, entries in headers.items():
        if any(entry.declarations for entry in entries):
            folders[page_of(path)][path] = entries
    files = {f"{name}.md": page(name, folder) for name, folder in folders.items()}
    files["README.md"] = index(folders)
    return {name: "\n\n".join([NOTICE, *parts]) + "\n" for name, parts in files.items()}
