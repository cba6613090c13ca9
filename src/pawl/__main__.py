"""The `pawl` command, and `python -m pawl`."""

import sys


def main() -> None:
    if sys.argv[1:] == ["hook"]:  # Claude Code waits for this several times a step, so it goes around click
        from pawl.engines.claude_code.hook import main as hook

        hook()
    else:
        from pawl.cli.main import pawl

        pawl(prog_name="pawl")


if __name__ == "__main__":
    main()
