"""What Claude Code needs from outside a sandbox: its service, its login and its settings."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from pawl.core.settings import Sandbox
from pawl.workspace.sandbox.backends import MACOS
from pawl.workspace.sandbox.hosts import entries_for
from pawl.workspace.sandbox.layout import Access
from pawl.workspace.shell import is_sandboxed

SERVICE, RENEWAL = "https://api.anthropic.com", "https://platform.claude.com"
LOGIN = ".credentials.json"
# The user's own sessions obey or run what is in these.
FOLDERS = ("agents", "commands", "hooks", "local", "output-styles", "plugins", "rules", "skills")
FILES = {"settings.json": "{}\n", "CLAUDE.md": ""}
SOURCED = ("session-env", "shell-snapshots")
LONGEST_NAME = 200  # of a project's folder; a longer one is given a hash
OTHER_WAYS = re.compile(r"CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY)")


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def obstacle() -> str:
    """Why it cannot work in the sandbox. Empty if it can."""
    own = _settings().get("env", {})
    if MACOS:
        return "on macOS its login is in the Keychain"
    if any(OTHER_WAYS.fullmatch(name) and value not in ("", "0") for name, value in {**os.environ, **own}.items()):
        return "it logs in through a cloud provider"
    if _settings().get("apiKeyHelper") or any(name.lower() == "https_proxy" for name in own):
        return "its settings name a key helper or a proxy"
    return ""


def opened(sandbox: Sandbox, root: Path, hook_port: int) -> Sandbox:
    if obstacle() or not is_sandboxed(sandbox):
        return sandbox._replace(mode="off")
    service = {**os.environ, **_settings().get("env", {})}.get("ANTHROPIC_BASE_URL") or SERVICE
    hosts = entries_for([service, RENEWAL] if (claude_home() / LOGIN).exists() else [service])
    layout = {**sandbox.layout, **_layout(root)}
    return sandbox._replace(hosts=(*sandbox.hosts, *hosts), ports=(*sandbox.ports, hook_port), layout=layout)


def _layout(root: Path) -> dict[Path, Access]:
    """Its settings are read-only. Of its history it has only that of `root`, from which the runner counts the cost."""
    home, name = claude_home().resolve(), re.sub(r"[^A-Za-z0-9]", "-", str(root))
    transcripts = home / "projects" / (name if len(name) <= LONGEST_NAME else "")
    transcripts.mkdir(parents=True, exist_ok=True)
    renews = (home / LOGIN).exists()  # which takes locks and replaces the file, so the folder has to be the real one
    if renews:
        _fill_gaps(home)
    layout: dict[Path, Access] = {home: "write" if renews else "scratch"}
    for path in [path for path in home.iterdir() if path.exists() and not (renews and path.is_symlink())]:
        if path.name in FOLDERS or (path.is_file() and path.suffix != ".jsonl"):
            layout[path] = "read"
        else:
            layout[path] = "scratch" if path.is_dir() else "hidden"
    layout = {path: how for path, how in layout.items() if not (path.name.startswith(LOGIN) or ".lock" in path.name)}
    if (account := Path.home() / ".claude.json").exists():
        layout[account.resolve()] = "read"
    return layout | {transcripts: "write"}


def _fill_gaps(home: Path) -> None:
    """Only what exists can be made read-only."""
    for name in (*FOLDERS, *SOURCED):
        with suppress(FileExistsError):
            (home / name).mkdir()
    for name, text in FILES.items():
        with suppress(FileExistsError), (home / name).open("x") as file:
            file.write(text)


def _settings() -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((claude_home() / "settings.json").read_bytes()))
    return {}
