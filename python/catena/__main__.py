"""Usage: python -m catena SCRIPT [ARG...]
       python -m catena -m MODULE [ARG...]

Runs a Chainer program on Catena: `import chainer` gives `catena`, and `import chainermn` gives
`catena.distributed`, in its child processes too.
"""

import os
import sys
from pathlib import Path
from typing import NoReturn


def main(arguments: list[str]) -> NoReturn:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        sys.exit(0)
    if arguments in ([], ["-m"]):
        print(__doc__, end="", file=sys.stderr)
        sys.exit(2)
    # A fresh interpreter gives the program its own `__main__`, path and tracebacks.
    folders = [str(Path(__file__).with_name("_alias")), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    own_options = sys.orig_argv[1 : len(sys.orig_argv) - len(arguments)]
    while own_options and not own_options.pop().startswith("-m"):
        pass
    os.execv(sys.executable, [sys.executable, *own_options, *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
