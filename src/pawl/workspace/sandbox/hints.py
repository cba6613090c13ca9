"""When a command seems to have failed because of the sandbox, the setting that would open it."""

import os
import re
from collections.abc import Iterable, Mapping

from pawl.core.settings import Sandbox
from pawl.core.text import some
from pawl.workspace.environment import is_secret
from pawl.workspace.sandbox.backends import MACOS

READ_ONLY = r"read-only file system|EROFS"
SEATBELT_DENIED = r"operation not permitted|\bEPERM\b"  # for files, connections and signals alike
CONNECTING = r"\b(connect|dial|sendto|socket)|connection"
NO_NETWORK = (
    r"network is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|failure in name resolution|resolve (host|proxy)"
    r"|name or service not known|nodename nor servname|dns error|dial tcp: lookup|DNSResolveFailed"
)
PIP_FOUND_NOTHING = "from versions: none"  # also what it says when it cannot connect
PROXY_REFUSED = r"(tunnel|proxy).{0,60}\b403\b"
REFUSED = r"connection refused|ECONNREFUSED|(failed to|couldn't|could not|can't) connect|\.s\.PGSQL"
MISSING_IN_TMP = r"(?<![\w./])((?:/var)?/tmp/[^:\n]+): No such file"
# With no network, a package manager that tries again only fails later: npm after 70 seconds.
NO_RETRIES = dict.fromkeys(("npm_config_fetch_retries", "PIP_RETRIES", "UV_HTTP_RETRIES", "CARGO_NET_RETRY"), "0")


def sandbox_hint(output: str, sandbox: Sandbox) -> str | None:
    def says(pattern: str, text: str = output) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    seatbelt = [line for line in output.splitlines() if MACOS and says(SEATBELT_DENIED, line)]
    offline = says(NO_NETWORK) or any(says(CONNECTING, line) for line in seatbelt)
    writes = [line for line in output.splitlines() if says(READ_ONLY, line)]
    writes += [line for line in seatbelt if not says(rf"{CONNECTING}|\bkill\b", line)]
    if denied := "\n".join(writes):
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
    if not sandbox.network and sandbox.hosts and (offline or says(PROXY_REFUSED)):
        return "Only sandbox.hosts in agent.yaml can be reached, by programs that obey HTTPS_PROXY."
    if not sandbox.network and not sandbox.hosts and (offline or says(PIP_FOUND_NOTHING)):
        opens = "sandbox.hosts or sandbox.network in agent.yaml opens it."
        return f"Commands have no network; add_dependency installs packages. {opens}"
    if not sandbox.network and says(REFUSED):
        return "If that service runs outside the sandbox, sandbox.ports in agent.yaml opens its port."
    return None


def refusal_hint(hosts: Iterable[str]) -> str:
    return f"{some(sorted(set(hosts)))} may not be reached. sandbox.hosts in agent.yaml opens a host."


def variable_hint(output: str, env: Mapping[str, str]) -> str | None:
    """Secrets are withheld with or without a sandbox."""
    for name in sorted(set(re.findall(r"\w+", output)).intersection(os.environ).difference(env)):
        if is_secret(name, os.environ[name]):
            return f"{name} looks secret, so commands don't get it. sandbox.env in agent.yaml lets it through."
    return None
