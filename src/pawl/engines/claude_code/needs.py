"""What Claude Code needs from outside the sandbox: its service, its login and the user's settings.

It works in a configuration folder of its own, so nothing that it writes reaches the user's sessions. That folder links
to their skills and agents, and has copies of their settings and login.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.settings import Sandbox
from pawl.core.text import write_atomic
from pawl.engines.claude_code.adapter import FAILED
from pawl.engines.handover import model_logins
from pawl.workspace.environment import is_secret
from pawl.workspace.sandbox import landlock
from pawl.workspace.sandbox.backends import works
from pawl.workspace.sandbox.caches import cache_folder
from pawl.workspace.sandbox.hosts import entries_for
from pawl.workspace.sandbox.policy import Layout, Policy
from pawl.workspace.sandbox.toolchains import program_files
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import delete

SERVICE, RENEWAL = "https://api.anthropic.com", "https://platform.claude.com"
LOGIN = ".credentials.json"
LINKED = ("CLAUDE.md", "agents", "commands", "hooks", "output-styles", "plugins", "rules", "skills")
SOURCED = ("session-env", "shell-snapshots")  # its commands read these
# No hook can mask the output of a command that failed, so each seems to succeed. Only a hook has CLAUDE_PROJECT_DIR.
WRAPPER = """#!/bin/sh
{} "$1"
code=$?
[ $code = 0 ] || [ -n "$CLAUDE_PROJECT_DIR" ] && exit $code
printf '\\n{}%s\\n' $code
"""
# For each cloud: the variables that hold its login, the files that may, and its hosts.
CLOUDS = {
    "BEDROCK": (r"AWS_\w+", (".aws",), ("*.amazonaws.com", "*.api.aws")),
    "VERTEX": (r"(GOOGLE|GCLOUD|CLOUDSDK)_\w+", (".config/gcloud",), ("*.googleapis.com",)),
    "FOUNDRY": (r"AZURE_\w+", (".azure",), ("*.azure.com", "login.microsoftonline.com")),
}


class Needs:
    """For the sessions in `root`. Those that see held-out tests get a folder apart, with their transcripts."""

    def __init__(self, root: Path, sandbox: Sandbox) -> None:
        self._sandbox, self._theirs = sandbox, Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        caches, name = cache_folder(root), hashlib.sha256(bytes(root)).hexdigest()[:8]
        self.folder = (sandbox.private or caches).with_name(f"{caches.name}-claude").resolve() / name
        self._settings = _read(self._theirs / "settings.json")
        self._given = {name: str(value) for name, value in self._settings.pop("env", {}).items()}
        self._key_helper = self._settings.pop("apiKeyHelper", "")
        chosen = {**os.environ, **self._given}
        self._clouds = [CLOUDS[name] for name in CLOUDS if chosen.get(f"CLAUDE_CODE_USE_{name}", "") not in ("", "0")]
        self._variables = model_logins() | self._given
        for pattern, _, _ in self._clouds:
            self._variables |= {name: value for name, value in chosen.items() if re.fullmatch(pattern, name)}
        self._login = b""  # as both folders last had it

    def open(self, program: str, hook_port: int) -> Sandbox:
        """Lay out its folder. Returns the sandbox that reaches that, its service and Pawl's hooks."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in [path for path in self.folder.iterdir() if path.name != "projects" or path.is_symlink()]:
            delete(path)
        for name in [name for name in LINKED if (self._theirs / name).exists()]:
            (self.folder / name).symlink_to(self._theirs / name)
        for name in SOURCED:
            (self.folder / name).mkdir()
        write_atomic(self.folder / "settings.json", json.dumps(self._settings).encode())
        account = _read(self._theirs / ".claude.json") or _read(Path.home() / ".claude.json")
        kept = {key: value for key, value in account.items() if key in ("oauthAccount", "primaryApiKey", "userID")}
        write_atomic(self.folder / ".claude.json", json.dumps(kept).encode())
        self.sync_login()
        urls = [value for name, value in self._variables.items() if name.endswith(("_BASE_URL", "_ENDPOINT_URL"))]
        hosts = [*entries_for([SERVICE, RENEWAL, *urls]), *(host for _, _, own in self._clouds for host in own)]
        linked = [self._theirs / name for name in LINKED]
        readable = [*program_files(Path(program)), *linked, *self._login_files()]
        sandbox = self._sandbox
        return sandbox._replace(
            hosts=(*sandbox.hosts, *hosts),
            ports=(*sandbox.ports, hook_port),
            readable=(*sandbox.readable, *map(str, readable)),
            writable=(*sandbox.writable, str(self.folder)),
            proxy=self._given.get("HTTPS_PROXY") or self._given.get("https_proxy", ""),
        )

    def environment(self, shell: Shell) -> dict[str, str]:
        """With a subscription's login it gets no API key, which it would bill instead."""
        env = self._variables | {"CLAUDE_CONFIG_DIR": str(self.folder)}
        if self._key_helper:
            env["ANTHROPIC_API_KEY"] = _ask_helper(self._key_helper)
        elif "claudeAiOauth" in _read(self._theirs / LOGIN) or env.get("CLAUDE_CODE_OAUTH_TOKEN"):
            env.pop("ANTHROPIC_API_KEY", None)
        withheld = [name for name, value in env.items() if is_secret(name, value) and name not in self._sandbox.env]
        return env | {"CLAUDE_CODE_SHELL_PREFIX": str(self._command_wrapper(shell, withheld))}

    def sync_login(self) -> None:
        """Renewing a login revokes the old one, so whichever side has renewed it, the other gets the new one."""
        theirs, ours = self._theirs / LOGIN, self.folder / LOGIN
        if not theirs.is_file() or ours.is_symlink():
            return
        if (current := theirs.read_bytes()) != self._login:
            write_atomic(ours, current)
            self._login = current
        elif _expiry(ours) > _expiry(theirs):
            write_atomic(theirs, renewed := json.dumps(_read(theirs) | _read(ours)).encode())
            self._login = renewed

    def close(self) -> None:
        self.sync_login()
        for name in (LOGIN, ".claude.json"):
            delete(self.folder / name)

    def transcript(self, id: str) -> str:
        return str(next(self.folder.glob(f"projects/*/{id}.jsonl"), ""))

    def _login_files(self) -> list[Path]:
        named = [value for name, value in self._variables.items() if name.endswith(("_FILE", "_CREDENTIALS"))]
        return [*(Path.home() / name for _, files, _ in self._clouds for name in files), *map(Path, named)]

    def _command_wrapper(self, shell: Shell, withheld: list[str]) -> Path:
        """Claude Code starts each command through this, which takes away its own logins."""
        words = ["/usr/bin/env", *(f"-u{name}" for name in withheld), "bash", "-c"]
        if shell.sandboxed and works("landlock"):
            shell.run("true", 60)  # which lays the sandbox out
            words = [*landlock.confine(self._without_logins(shell.policy), filter_sockets=False), *words]
        delete(script := self.folder / "command.sh")
        script.write_text(WRAPPER.format(shlex.join(words), FAILED))
        script.chmod(0o700)
        return script

    def _without_logins(self, policy: Policy) -> Policy:
        """It applies on top of the sandbox, so it need not repeat what is read-only."""
        logins = [self.folder / LOGIN, self.folder / ".claude.json", *(path.resolve() for path in self._login_files())]
        above = {folder for path in logins for folder in path.parents if policy.layout.get(folder) == "scratch"}
        opened = [path for path, how in policy.layout.items() if how not in ("hidden", "link") and path not in above]
        layout: Layout = dict.fromkeys(opened, "write")
        layout |= {path: "hidden" for path in logins if path.exists()}
        return policy._replace(layout=layout, network=True)


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _expiry(login: Path) -> float:
    with suppress(LookupError, TypeError, ValueError):
        return float(_read(login)["claudeAiOauth"]["expiresAt"])
    return 0


def _ask_helper(command: str) -> str:
    """It is the user's own program, and may need their keyring, so it runs outside."""
    done = subprocess.run(command, shell=True, cwd=Path.home(), input="", capture_output=True, text=True)
    if done.returncode:
        raise PawlError(f"Claude Code's apiKeyHelper exited with {done.returncode}.", "Run it yourself to see why.")
    return done.stdout.strip()
