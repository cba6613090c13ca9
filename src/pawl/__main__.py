"""The `pawl` command, and `python -m pawl`."""

import gc
import os
import sys


def main() -> None:
    gc.disable()  # imports leave no garbage, and looking for it is much of a quick command's time
    if sys.argv[1:] == ["hook"]:
        _hook()
    from pawl.cli.main import pawl

    gc.freeze()  # which spares the look at exit too
    gc.enable()
    pawl(prog_name="pawl")


def _hook() -> None:
    """Claude Code waits for this several times a step, so it goes around click, and tidies no memory."""
    from pawl.engines.claude_code.hook import main

    main()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
