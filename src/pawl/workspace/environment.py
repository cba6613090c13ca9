"""The environment that commands get: the user's own, less its secrets and whatever would make them wait or stray."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pawl.workspace.places import up_to_top

SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|WEBHOOK|(API|ACCESS|PRIVATE)_?KEY|TOKENS?(?![A-Z])"
    r"|(?<![A-Z])(KEYS?|PASS|PAT|AUTH|AUTHORIZATION|COOKIE|DSN|JWT)(?![A-Z])|_PWD$"
    r"|^(ANTHROPIC|CLAUDE)_|^OPENAI_CUSTOM_HEADERS",
    re.IGNORECASE,
)
SECRET_VALUE = re.compile(
    r"://[^/@\s:]*:[^@\s]+@|://[\w-]{20,}@|-----BEGIN [A-Z ]*PRIVATE KEY|\beyJ[\w-]{8,}\.eyJ|\bBearer \S{8}"
    r"|(?i:authorization: )"
    r"|(?i:\b(password|pwd|(access_|api_?)?(token|key)|secret|AccountKey)=[^\s;&]{4})"
    r"|(?<![\w/.-])(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|AIza)[\w-]{20}"
    r"|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\b(ABSK|bedrock-api-key-|ya29\.)[\w.+/-]{40}"
)
MODEL_LOGIN = re.compile(r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|OPENROUTER|AIDER|PI)_\w+")
# Set by whatever started Pawl (a git hook, make, an editor), and wrong for the commands that Pawl starts.
INHERITED = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|\w*OBJECT_DIRECTOR\w+)"
    r"|MAKE(FLAGS|LEVEL|OVERRIDES|FILES)|MFLAGS|\w+_ASKPASS|(OLD)?PWD|BASH_ENV|CDPATH|FORCE_COLOR|CLICOLOR_FORCE"
    r"|PYTEST_(CURRENT_TEST|XDIST_WORKER\w*)"
)
NUMBERED = re.compile(r"GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)")
UNATTENDED = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GIT_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "PIP_NO_INPUT": "1",
    "npm_config_update_notifier": "false",
    "pnpm_config_verify_deps_before_run": "false",  # or pnpm 11 installs again before a script, once `CI` is set
    "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
    "DEBIAN_FRONTEND": "noninteractive",
    "TERM": "dumb",
}


def clean_environment(root: Path, allow: Sequence[str] = ()) -> dict[str, str]:
    """`allow` names variables to keep whatever they look like."""
    allowed = {name: os.environ[name] for name in allow if name in os.environ}
    env = {
        name: value for name, value in os.environ.items() if not (is_secret(name, value) or INHERITED.fullmatch(name))
    }
    if any(NUMBERED.fullmatch(name) for name in os.environ.keys() - env.keys()):  # git refuses a list with a gap
        env = {name: value for name, value in env.items() if not NUMBERED.fullmatch(name)}
    env |= UNATTENDED | allowed
    own = [str(folder / name) for folder in up_to_top(root) for name in (".venv/bin", "node_modules/.bin")]
    env["PATH"] = os.pathsep.join([*own, env.get("PATH") or os.defpath])
    if venv := nearest_venv(root):
        env["VIRTUAL_ENV"] = str(venv)  # or `uv pip` would install into the one that Pawl was started from
    return env


def nearest_venv(root: Path) -> Path | None:
    """A package of a workspace uses the one in a folder above it."""
    return next((folder / ".venv" for folder in up_to_top(root) if (folder / ".venv").is_dir()), None)


def is_secret(name: str, value: str) -> bool:
    harmless = value.lower() in ("0", "1", "true", "false") or NUMBERED.fullmatch(name)
    return bool((SECRET_NAME.search(name) and not harmless) or SECRET_VALUE.search(value))
