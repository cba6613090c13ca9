"""Running init.sh, and saying why it failed."""

import os
import re
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import clip
from pawl.workspace.foreground import stopped_if_serving
from pawl.workspace.packages.installing import without_progress
from pawl.workspace.shell import Completed, Shell

# What pip, uv and npm say of a manifest that no environment could install.
UNRESOLVABLE = re.compile(r"ResolutionImpossible|No matching distribution|No solution found|ERESOLVE|ETARGET|E404")


class SetUpFailed(PawlError):
    """init.sh, or an install in its place, did not succeed."""


def init_command(root: Path) -> str:
    return "./init.sh" if os.access(root / "init.sh", os.X_OK) else "bash init.sh"


def run_init(shell: Shell, timeout: float) -> Completed:
    """Outside the sandbox, a script that stays in the foreground is a SetUpFailed."""
    command = init_command(shell.root)
    if shell.sandboxed:
        return shell.run(command, timeout)
    with stopped_if_serving(shell, shell.tmp / "init.pid") as servers:
        done = shell.run(f'echo $$ >"$TMPDIR/init.pid"; exec {command}', timeout)
    if servers:
        problem = f"init.sh does not end: `{clip(servers[0], 200)}` stays in the foreground."
        fix = "Move the app's server to `serve: {command: ...}` in agent.yaml, and any other to `services`."
        raise SetUpFailed(problem, fix)
    return done


def failure(name: str, done: Completed, fix: str) -> SetUpFailed:
    how = "timed out" if done.timed_out else f"exited with {done.code}"
    return SetUpFailed(f"{name} {how}:\n{without_progress(done.output)}", fix)
