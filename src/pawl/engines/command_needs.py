"""What an agent under `engine: command` needs from outside the sandbox: its model service and its own folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pawl.core.settings import Sandbox
from pawl.core.text import decode, write_atomic
from pawl.session.session import Session
from pawl.workspace.places import top_of
from pawl.workspace.read_rules import ReadRules
from pawl.workspace.sandbox.hosts import entries_for
from pawl.workspace.sandbox.toolchains import program_files
from pawl.workspace.secret_files import ignored_secret_files

SERVICES = """
    api.anthropic.com platform.claude.com api.openai.com auth.openai.com chatgpt.com openrouter.ai api.deepseek.com
    generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com api.mistral.ai api.x.ai
"""
# By the program's name: where it keeps its login and its history, in the home folder.
FOLDERS = {
    "aider": (".aider",),
    "codex": (".codex",),
    "gemini": (".gemini",),
    "goose": (".config/goose", ".local/share/goose", ".local/state/goose"),
    "opencode": (".config/opencode", ".local/share/opencode", ".local/state/opencode"),
    "pi": (".pi",),
    "qwen": (".qwen",),
}
MOVED_BY = {"codex": "CODEX_HOME", "pi": "PI_CODING_AGENT_DIR"}
# The user's own sessions obey these, so they stay read-only.
SETTINGS = ("config.*", "settings.json", "opencode.json*", "*.md", "agent/models.json", "agent/extensions")
ADDRESS = re.compile(r"""(?i)(?:base.?url|api.base|endpoint|ollama_host)\W{1,6}(https?://[^\s"',]+)""")


def opened(sandbox: Sandbox, command: str) -> Sandbox:
    """Another service is reached if a variable, the command or the agent's settings give it as a base URL."""
    home, agents = Path.home(), FOLDERS.keys() & set(re.findall(r"[\w-]+", command))
    folders = [home / name for agent in agents for name in FOLDERS[agent]]
    folders += [Path(moved) for agent in agents if (moved := os.environ.get(MOVED_BY.get(agent, "")))]
    settings = [path for folder in folders for pattern in SETTINGS for path in folder.glob(pattern)]
    settings += [path for agent in agents for path in home.glob(f".{agent}.*")]
    texts = [command, *map("=".join, os.environ.items())]
    texts += [path.read_text(errors="replace") for path in settings if path.is_file()]
    hosts = entries_for([*(f"https://{name}" for name in SERVICES.split()), *ADDRESS.findall("\n".join(texts))])
    programs = [Path(word).expanduser() for word in re.findall(r"""(?:^|[;&|(]\s*)["']?([/~][^\s"';&|]+)""", command)]
    return sandbox._replace(
        readable=(*sandbox.readable, *(str(path) for program in programs for path in program_files(program))),
        hosts=(*sandbox.hosts, *sorted(hosts)),
        writable=(*sandbox.writable, *map(str, folders)),
        layout={**sandbox.layout, **{path.resolve(): "read" for path in settings if path.exists()}},
    )


@contextmanager
def masked_files(session: Session) -> Iterator[None]:
    """Pawl never sees what this agent sends, so meanwhile the checkout's secret files hold masks."""
    root, origin = session.assignment.root, session.settings.sandbox.origin
    found = map(Path, ignored_secret_files(root, ReadRules(root, origin)) if origin else ())

    def is_own(path: Path) -> bool:
        return path.is_file() and path.resolve() == path and path.is_relative_to(top_of(root))

    originals = {path: path.read_bytes() for path in found if is_own(path)}
    masked = {}
    for path, data in originals.items():
        text, encoding = decode(data)
        if (shown := session.masks.mask(text)) != text:
            masked[path] = shown.encode(encoding, "replace")
    try:
        for path, data in masked.items():
            write_atomic(path, data)
        yield
    finally:
        for path in filter(is_own, masked):
            write_atomic(path, originals[path])
