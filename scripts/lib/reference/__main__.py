"""Writes the API reference from the comments of the public headers.

Adjacent declarations share the comment above the first, and overloads may share one too. It fails
if a public declaration has none. A class's comment serves for its fields, constructors,
assignments, calls and overrides, and a function's for its struct of options.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from reference.entries import uncommented
from reference.headers import read_headers
from reference.pages import NOTICE, render

ROOT = Path(__file__).parents[3]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/reference", description=__doc__)
    add = parser.add_argument
    add("--check", action="store_true", help="write nothing, and fail on stale pages too")
    add("--include", type=Path, default=ROOT / "include", help="the folder that holds catena/")
    add("--out", type=Path, default=ROOT / "docs/reference", help="the folder of the pages")
    options = parser.parse_args()

    headers = read_headers(options.include.resolve())
    faults = [
        f"{path}:{declaration.line}: {declaration.name} has no comment"
        for path, entries in headers.items()
        for declaration in uncommented(entries)
    ]
    pages = render(headers)
    found = {path.name: path.read_text("utf-8") for path in options.out.glob("*.md")}
    old = {name: text for name, text in found.items() if text.startswith(NOTICE)}
    for name in sorted(name for name in {*pages, *old} if pages.get(name) != old.get(name)):
        if options.check:
            faults.append(f"{options.out / name} is stale: run scripts/reference")
        elif name in pages:
            options.out.mkdir(parents=True, exist_ok=True)
            (options.out / name).write_text(pages[name], "utf-8")
        else:
            (options.out / name).unlink()
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
