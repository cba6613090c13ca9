"""`python -m pawl.testing SCRIPT.yaml -- COMMAND...`"""

import os
import signal
import subprocess
import sys
from pathlib import Path

import click

from pawl.cli.output import fail, warn
from pawl.core.errors import PawlError
from pawl.testing.model import ScriptedModel
from pawl.testing.script_file import read_script

# Left in place, these could send the command to a real service, or a real credential to the script.
MODEL_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_")


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("script", type=click.Path(path_type=Path))
@click.argument("command", nargs=-1, required=True)
def main(script: Path, command: tuple[str, ...]) -> None:
    """Run COMMAND against a scripted model, which answers with the replies in the YAML file SCRIPT.

    Exits as COMMAND does, or with 1 if it sent a request that the real service would refuse.
    """
    try:
        turns = read_script(script)
    except PawlError as error:
        fail(str(error))
    env = {name: value for name, value in os.environ.items() if not name.startswith(MODEL_VARIABLES)}
    with ScriptedModel(turns) as model:
        code = _run(command, env | model.env)
    warn(f"Scripted model: {len(model.requests)} request(s) for a script of {len(turns)}. No real model was called.")
    if model.unscripted:
        warn(f"{len(model.unscripted)} more, for held-out tests or a review, got a stock reply that checks nothing.")
    for violation in model.violations:
        warn(f"The real service would refuse a request: {violation}")
    sys.exit(code or int(bool(model.violations)))


def _run(command: tuple[str, ...], env: dict[str, str]) -> int:
    try:
        process = subprocess.Popen(command, env=env)
    except OSError as error:
        fail(f"Cannot run {command[0]}: {error.strerror}.\nGive a program and its arguments after `--`.")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the command too; serve it while it cleans up
    signal.signal(signal.SIGTERM, lambda *_: process.terminate())
    code = process.wait()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    main(prog_name="python -m pawl.testing")
