"""When a command seems to have failed because of the sandbox, the setting that would open it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from pawl.core.settings import Sandbox
from pawl.core.text import some
from pawl.workspace.environment import is_secret
from pawl.workspace.sandbox.policy import Policy, access

READ_ONLY = r"read-only file system|EROFS"
# What Landlock and Seatbelt answer, for files, connections and signals alike.
DENIED = r"operation not permitted|permission denied|\bE(PERM|ACCES)\b"
CONNECTING = r"\b(connect|dial|sendto|socket)|connection|\[Errno 1?3?\] [a-z ]+$"  # Python names a file, but no address
NO_NETWORK = (
    r"network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|failure in name resolution|resolve (host|proxy)"
    r"|name or service not known|nodename nor servname|dns error|dial tcp: lookup|DNSResolveFailed"
)
PIP_FOUND_NOTHING = "from versions: none"  # also what it says when it cannot connect
PROXY_REFUSED = r"(tunnel|proxy).{0,60}\b403\b"
REFUSED = r"connection refused|ECONNREFUSED|(failed to|couldn't|could not|can't) connect"
OPEN_PORT = "If that service runs outside the sandbox, sandbox.ports in agent.yaml opens its port."
REMOTE = r"\b(?!127\.|0\.0\.0\.0)(\d+\.){3}\d+:\d"
MISSING = r"no such file|not found|ENOENT|does not exist|cannot (find|open)"
PATHS = r"""(?<=['"`])/[^'"`\n]+|(?<![\w./:~-])/[^\s:'"`,)]+"""
# With no network, a package manager that tries again only fails later: npm after 70 seconds.
NO_RETRIES = dict.fromkeys(("npm_config_fetch_retries", "PIP_RETRIES", "UV_HTTP_RETRIES", "CARGO_NET_RETRY"), "0")


def sandbox_hint(output: str, sandbox: Sandbox, policy: Policy) -> str | None:
    def says(pattern: str, text: str = output) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    lines = output.splitlines()
    denied = [line for line in lines if says(DENIED, line)]
    blocked = any(says(CONNECTING, line) for line in denied)
    offline = says(NO_NETWORK) or blocked
    if says(r"\.sock\b") and says(r"connect|no such file"):
        return "The host's sockets are hidden. Naming one under sandbox.writable in agent.yaml opens it."
    if says(r"\.s\.PGSQL"):
        return OPEN_PORT
    if hidden := hidden_path(output, policy):
        return f"{hidden} exists, but is hidden from commands. sandbox.readable in agent.yaml opens it."
    writes = [line for line in lines if says(READ_ONLY, line)]
    writes += [line for line in denied if says(r"\.git/|\.venv/|node_modules/", line)]
    writes += [line for line in denied if any(access(policy.layout, path) != "write" for path in _paths(line))]
    if written := "\n".join(writes):
        if says(r"\.git\b", written):
            return "The git directory is read-only: Pawl does the committing. sandbox.writable in agent.yaml opens it."
        if says(r"node_modules|\.venv|site-packages", written):
            return (
                "Installed dependencies are read-only. Use add_dependency; sandbox.writable in agent.yaml opens them."
            )
        return "Commands may write in the workspace and $TMPDIR. sandbox.writable in agent.yaml opens other paths."
    if sandbox.network:
        return None
    if (says(REFUSED) and not says(NO_NETWORK)) or (blocked and not says(REMOTE)):
        return OPEN_PORT
    if sandbox.hosts and (offline or says(PROXY_REFUSED)):
        return "Only sandbox.hosts in agent.yaml can be reached, by programs that obey HTTPS_PROXY."
    if not sandbox.hosts and (offline or says(PIP_FOUND_NOTHING)):
        opens = "sandbox.hosts or sandbox.network in agent.yaml opens it."
        return f"Commands have no network; add_dependency installs packages. {opens}"
    return None


def hidden_path(output: str, policy: Policy) -> Path | None:
    """The first path that `output` complains of, and that is there outside the sandbox."""
    complaints = [line for line in output.splitlines() if re.search(f"{MISSING}|{DENIED}", line, re.IGNORECASE)]
    named = [path for line in complaints for path in _paths(line) if os.path.exists(path)]
    hidden = [path for path in named if access(policy.layout, path.resolve()) in ("hidden", "scratch")]
    return next((path for path in hidden if path not in policy.layout and path.parts[1] not in ("dev", "proc")), None)


def _paths(line: str) -> list[Path]:
    return [Path(name) for name in re.findall(PATHS, line.replace("\0", "")[:2000]) if name.strip("/")]


def refusal_hint(hosts: Iterable[str]) -> str:
    return f"{some(sorted(set(hosts)))} may not be reached. sandbox.hosts in agent.yaml opens a host."


def variable_hint(output: str, env: Mapping[str, str]) -> str | None:
    """Secrets are withheld with or without a sandbox."""
    for name in sorted(set(re.findall(r"\w+", output)).intersection(os.environ).difference(env)):
        if is_secret(name, os.environ[name]):
            return f"{name} looks secret, so commands don't get it. sandbox.env in agent.yaml lets it through."
    return None
