"""Real Claude Code and pi, the npm builds that .ci/toolchains installs, pointed at a scripted model."""

import json
import os
import subprocess
from pathlib import Path

from repos import put

from pawl.testing import Turn

MODULES = Path(__file__).parents[2] / ".toolchains/agents/node_modules"
PI = MODULES / ".bin/pi"
QUIET = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    "PI_OFFLINE",
    "PI_SKIP_VERSION_CHECK",
)


def use_real_claude(folder):
    """It is only ever run by its path: any `claude` on PATH is hidden behind one that fails."""
    found = sorted(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
    assert found, "Run .ci/toolchains to install Claude Code."
    put(folder, {"decoy/claude": "#!/bin/sh\necho 'a test ran claude by name' >&2\nexit 99\n"})
    (folder / "tmp").mkdir()
    os.environ.update(dict.fromkeys(QUIET, "1"), PI_TELEMETRY="0", CLAUDE_CODE_MAX_RETRIES="0")
    os.environ.update(PAWL_CLAUDE=str(found[0]), CLAUDE_CODE_TMPDIR=str(folder / "tmp"))
    os.environ["PATH"] = f"{folder / 'decoy'}{os.pathsep}{os.environ['PATH']}"


def claude(cwd, *arguments):
    assert os.environ["ANTHROPIC_BASE_URL"].startswith("http://127.0.0.1:")
    command = [os.environ["PAWL_CLAUDE"], *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=400)


def chat(cwd, prompt, *flags):
    """One prompt. Returns the closing result, and all that the user was shown."""
    options = ["--output-format", "stream-json", "--verbose", "--permission-mode", "default"]
    done = claude(
        cwd, "-p", prompt, "--model", "claude-sonnet-5-6", *options, *flags, "--allowedTools=Bash,Edit,Write,Read"
    )
    results = [line for line in map(json.loads, done.stdout.splitlines()) if line["type"] == "result"]
    assert results, done.stderr
    return results[-1], done.stdout


def tool(name, tokens=None, **fields):
    return Turn(calls=[(name, fields)], output_tokens=tokens)


def endless(tokens=None):
    """Every call differs, so that only a cap can end it."""
    return lambda request: tool("Bash", tokens, command=f"echo {os.urandom(4).hex()}")
