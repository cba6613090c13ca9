"""Undoing `pawl init`. What the user has written since, and the record of past runs, stay."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from pawl.commands import claude_setup, links, list_merging
from pawl.commands.blocks import WITH_BLOCKS, without_block
from pawl.commands.init import SCHEMA_LINKS, list_name, read_or_empty, starting_files
from pawl.core.text import write_atomic
from pawl.workspace.git import Repo
from pawl.workspace.places import git_dir, has_kit, state_dir

OURS_ALONE = (claude_setup.LAUNCHER, *SCHEMA_LINKS)


def uninstall(root: Path) -> dict[str, str]:
    """By path: removed, trimmed, or kept because it has been edited."""
    if not git_dir(root):
        return {}
    outcomes = {
        claude_setup.SETTINGS: _rewrite(root, claude_setup.SETTINGS, claude_setup.settings_with_hooks(root, False))
    }
    outcomes[claude_setup.LINKS] = "removed" if claude_setup.unlink_skills(root) else ""
    outcomes[".pawl/schemas/*"] = "removed" if links.unlink(root, [root / name for name in SCHEMA_LINKS]) else ""
    list_merging.unregister(root, list_name(root))
    untouched, repo = starting_files(root, list_name(root)), Repo(root)
    to_be_added = repo.paths("diff-files", "--name-only", "--relative", "--diff-filter=A")
    for name in [name for name in dict.fromkeys([*untouched, *OURS_ALONE]) if (root / name).is_file()]:
        text = read_or_empty(root / name).replace("\r\n", "\n")  # git may have checked it out with those
        ours = name in OURS_ALONE or text == untouched[name]
        outcomes[name] = _rewrite(root, name, None) if ours else "kept"
    for name in [name for name in WITH_BLOCKS if name in os.listdir(root) and (root / name).is_file()]:
        outcomes[name] = _rewrite(root, name, without_block((root / name).read_bytes()))
    if gone := [name for name in to_be_added if outcomes.get(name) == "removed"]:
        repo.git("update-index", "--remove", "--", *gone)
    if not _has_other_kit(repo):
        (repo.common_dir / "pawl/python").unlink(missing_ok=True)
    shutil.rmtree(state_dir(root) / "claude", ignore_errors=True)
    for folder in (".claude/skills/changelog", ".claude/skills", ".claude", ".pawl/schemas", ".pawl"):
        with suppress(OSError):  # unless it is empty
            (root / folder).rmdir()
    return {name: outcome for name, outcome in outcomes.items() if outcome}


def _has_other_kit(repo: Repo) -> bool:
    found = repo.top.paths("ls-files", "--cached", "--others", "--exclude-standard", "*agent.yaml")
    return any(has_kit(folder) for folder in {(repo.top.root / path).parent for path in found} - {repo.root})


def _rewrite(root: Path, name: str, data: bytes | None) -> str:
    """None removes the file. Returns what was done, which is empty if nothing was."""
    path = root / name
    if not path.exists() or path.read_bytes() == data:
        return ""
    if data is None:
        path.unlink()
        return "removed"
    write_atomic(path, data)
    return "trimmed"
