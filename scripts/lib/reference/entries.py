"""What a header documents."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Declaration:
    name: str
    line: int
    # As written, without a function's body or a class's members.
    text: str
    needs_comment: bool = True
    members: list[Entry] = field(default_factory=list)


@dataclass
class Entry:
    """A comment and the declarations under it, up to a blank line. Either may be missing."""

    comment: list[str]
    declarations: list[Declaration] = field(default_factory=list)


def uncommented(entries: list[Entry]) -> Iterator[Declaration]:
    """The first declaration of each run that lacks a comment. Overloads may share one."""
    described = {each.name for entry in entries if entry.comment for each in entry.declarations}
    for entry in entries:
        bare = [each for each in entry.declarations if each.name not in described]
        yield from [each for each in bare if each.needs_comment][:1]
        for declaration in entry.declarations:
            yield from uncommented(declaration.members)
