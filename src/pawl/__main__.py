"""The `pawl` command, and `python -m pawl`."""

import os
import sys


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        _hook()
    from pawl.cli.main import pawl

    pawl(prog_name="pawl")


def _hook() -> None:
    """Claude Code waits for this several times a step, so it skips click and the interpreter's shutdown."""
    from pawl.engines.claude_code.hook import main

    main()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
