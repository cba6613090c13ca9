"""What plain Claude Code needs in a repository: our hooks among its settings, and links to the built-in skills."""

import json
from pathlib import Path
from typing import Any

from pawl.commands import links
from pawl.core.errors import PawlError
from pawl.core.text import decode, read_bytes
from pawl.engines.claude_code.hook import ATTENDED_EVENTS
from pawl.features import json_text
from pawl.workspace.packages.reading import LIMIT
from pawl.workspace.places import builtin_kit

SETTINGS, LAUNCHER, LINKS = ".claude/settings.json", ".pawl/claude-hook", ".claude/skills/pawl-*"
COMMANDS = Path(__file__).parent / "templates/skills"
# The test comes first because a shell that cannot open its script may exit with 2, which would block every call.
HOOK = {"type": "command", "command": f'f="$CLAUDE_PROJECT_DIR/{LAUNCHER}"; [ ! -f "$f" ] || exec sh "$f"'}


def settings_with_hooks(root: Path, wanted: bool = True) -> bytes | None:
    """The file with our hooks in or out, and all else as it is written. None if nothing would be left in it."""
    path = root / SETTINGS
    text, encoding = decode(read_bytes(path, LIMIT)) if path.exists() else ("", "utf-8")
    text = text if text.strip("\ufeff \t\r\n") else "{}"
    try:
        settings = json.loads(text.removeprefix("\ufeff"))
        before = settings.get("hooks") or {}
        hooks = {event: _groups(groups, wanted and event in ATTENDED_EVENTS) for event, groups in before.items()}
    except (ValueError, AttributeError, TypeError) as error:
        fix = "Mend it, or leave Claude Code out with `pawl init --no-claude`."
        raise PawlError(f"{path} is not a settings file that Claude Code can read: {error}.", fix) from None
    hooks |= {event: [{"hooks": [HOOK]}] for event in ATTENDED_EVENTS if wanted and event not in hooks}
    settings["hooks"] = {event: groups for event, groups in hooks.items() if groups or not before[event]}
    if not settings["hooks"]:
        del settings["hooks"]
    if not settings:
        return None
    patched = json.dumps(settings, indent=2) + "\n" if text == "{}" else json_text.patch(text, [], settings, False)
    return patched.encode(encoding)


def _groups(groups: list[dict[str, Any]], wanted: bool) -> list[dict[str, Any]]:
    ours = [group for group in groups if HOOK in group.get("hooks", ())]
    if wanted:
        return groups if ours else [*groups, {"hooks": [HOOK]}]
    for group in ours:
        group["hooks"].remove(HOOK)
    return [group for group in groups if group not in ours or group["hooks"]]


def link_skills(root: Path) -> str:
    before = unlink_skills(root)
    skills = [file.parent for place in (builtin_kit() / "skills", COMMANDS) for file in place.glob("*/SKILL.md")]
    made = links.link(root, {root / LINKS.replace("*", skill.name): skill for skill in sorted(skills)})
    return "kept" if before == made else "linked"


def unlink_skills(root: Path) -> dict[Path, Path]:
    """Ours are the links named after their targets. Returns those that there were."""
    found = [path for path in root.glob(LINKS) if path.is_symlink()]
    return links.unlink(root, [path for path in found if path.name == f"pawl-{path.readlink().name}"])
