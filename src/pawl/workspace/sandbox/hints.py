"""When a command seems to have failed because of the sandbox, the setting that would open it."""

import os
import re
from collections.abc import Mapping

from pawl.core.settings import Sandbox
from pawl.workspace.environment import is_secret

READ_ONLY = r"read-only file system|EROFS"
NO_NETWORK = (
    r"network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|failure in name resolution|resolve (host|proxy)"
    r"|name or service not known|nodename nor servname|dns error|dial tcp: lookup"
)
REFUSED = r"connection refused|ECONNREFUSED|(failed to|couldn't|could not|can't) connect|\.s\.PGSQL"
MISSING_IN_TMP = r"(?<![\w./])((?:/var)?/tmp/[^:\n]+): No such file"


def sandbox_hint(output: str, sandbox: Sandbox) -> str | None:
    def says(pattern: str, text: str = output) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    if denied := "\n".join(line for line in output.splitlines() if says(READ_ONLY, line)):
        if says(r"\.git\b", denied):
            return "The git directory is read-only: Pawl does the committing. sandbox.writable in agent.yaml opens it."
        if says(r"node_modules|\.venv|site-packages", denied):
            return (
                "Installed dependencies are read-only. Use add_dependency; sandbox.writable in agent.yaml opens them."
            )
        return "Commands may write in the workspace and $TMPDIR. sandbox.writable in agent.yaml opens other paths."
    if says(r"\.sock\b") and says(r"connect|no such file"):
        return "The host's sockets are hidden. Naming one under sandbox.writable in agent.yaml opens it."
    if hidden := next(filter(os.path.exists, re.findall(MISSING_IN_TMP, output)), None):
        return f"{hidden} exists, but commands get an empty /tmp. Move it, or name it under sandbox.writable."
    if not sandbox.network and says(NO_NETWORK):
        return "Commands have no network. sandbox.network in agent.yaml opens it."
    if not sandbox.network and says(REFUSED):
        return "If that service runs outside the sandbox, sandbox.ports in agent.yaml opens its port."
    return None


def variable_hint(output: str, env: Mapping[str, str]) -> str | None:
    """Secrets are withheld with or without a sandbox."""
    for name in sorted(set(re.findall(r"\w+", output)).intersection(os.environ).difference(env)):
        if is_secret(name, os.environ[name]):
            return f"{name} looks secret, so commands don't get it. sandbox.env in agent.yaml lets it through."
    return None
