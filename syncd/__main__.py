"""The `syncd` program."""

import gc
import os
import sys
from contextlib import suppress

from syncd.system import streams


def main() -> None:
    """Runs the command in `sys.argv`, and exits with its status."""
    # Most of what a command makes is modules, which last. By default, searching them takes a tenth of it.
    gc.set_threshold(20_000)
    streams.prepare()
    argv = sys.argv[1:]
    # A folder that cannot be entered stays on the command line, which reports it.
    with suppress(OSError):
        while argv[1:] and argv[0] == "-C":
            os.chdir(argv[1])
            del argv[:2]
    # An agent waits for its hook, so that path imports nothing it can do without.
    if argv[:1] == ["hook"] and not {"-h", "--help"} & set(argv):
        from syncd.hooks import running

        if argv[1:] and argv[1] in running.HOOKS:
            running.run(argv[1], argv[2:])
    from syncd.cli.main import run

    sys.exit(run(argv))


if __name__ == "__main__":
    main()
