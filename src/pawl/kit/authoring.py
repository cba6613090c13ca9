"""Starting points for the user's own files: a new skill, a new kit, or a copy of something built in."""

import os
import re
import shutil
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import write_atomic
from pawl.kit.nearest import suggest
from pawl.kit.review import STANDARD_NAME
from pawl.workspace.places import builtin_kit

HOMES = {
    "skills": ".claude",
    "agents": ".claude",
    "tools": ".pawl",
    "hooks": ".pawl",
    "phases": ".pawl",
    "stages": ".pawl",
    "prompts": ".pawl",
}

SKILL = """\
---
name: {name}
description: Say in one line which tasks this is for.
---

1. Give the steps, commands and traps that a newcomer would not guess.
2. Say how to check the result.
"""
SETTINGS = """\
# Settings for every repository that adds this kit. Its own agent.yaml overrides them key by key.
out_of_scope: []
"""
TOOL = '''\
"""An example of a tool."""

from pawl import ToolContext, tool


@tool("read_only")
def count_todos(ctx: ToolContext) -> str:
    """Count the unticked boxes in TODO.md."""
    todo = ctx.root / "TODO.md"
    return str(todo.read_text().count("- [ ]")) if todo.exists() else "There is no TODO.md."
'''
HOOK = '''\
"""An example of a hook."""

from pawl import Call, Context, Deny


def before_tool(ctx: Context, call: Call) -> Deny | None:
    if call.name in ("write_file", "edit_file") and str(call.arguments.get("path")).endswith(".min.js"):
        return Deny("Minified files are built. Change the source instead.")
    return None
'''


def new_skill(root: Path, name: str) -> Path:
    if not STANDARD_NAME.fullmatch(name):
        raise PawlError(f"{name!r} cannot name a skill.", "Use lower-case words joined by hyphens, as in add-route.")
    path = _require_absent(root / ".claude/skills" / name) / "SKILL.md"
    write_atomic(path, SKILL.format(name=name).encode())
    return path


def new_kit(folder: Path) -> list[Path]:
    files = {
        "agent.yaml": SETTINGS,
        "skills/example/SKILL.md": SKILL.format(name="example"),
        "tools/count_todos.py": TOOL,
        "hooks/no_minified.py": HOOK,
    }
    paths = {_require_absent(folder / name): text for name, text in files.items()}
    for path, text in paths.items():
        write_atomic(path, text.encode())
    return list(paths)


def ejectable() -> list[str]:
    return [f"{part}/{path.name}" for part in HOMES for path in sorted((builtin_kit() / part).glob("[!._]*"))]


def eject(root: Path, name: str) -> Path:
    """Copy a built-in file to where it overrides the original. `name` may leave out the folder and the ending."""
    wanted = name.removesuffix("/SKILL.md").rstrip("/")
    found = [
        each for each in ejectable() if wanted in (each, os.path.splitext(each)[0], Path(each).name, Path(each).stem)
    ]
    if not found:
        fix = f"{suggest(name, ejectable())} `pawl kit eject` lists them."
        raise PawlError(f"No built-in file is called {name}.", fix)
    if len(found) > 1:
        raise PawlError(f"Several built-in files are called {name}.", f"Give one of: {', '.join(found)}.")
    source, copy = builtin_kit() / found[0], _require_absent(root / HOMES[found[0].partition("/")[0]] / found[0])
    if source.is_dir():
        shutil.copytree(source, copy, copy_function=shutil.copyfile)
    else:
        for file in _with_its_modules(source):
            if not os.path.lexists(beside := copy.with_name(file.name)):
                write_atomic(beside, file.read_bytes())
    return copy


def _with_its_modules(source: Path) -> list[Path]:
    """A file, its data such as an agent's schema, and the `_helper` modules that it imports."""
    files = list(source.parent.glob(f"{source.stem}.*"))
    for file in files:  # the list grows
        names = re.findall(r"(?m)^from \.(?: import )?(_\w+)", file.read_text()) if file.suffix == ".py" else []
        files += {other for name in names for other in source.parent.glob(f"{name}.*")}.difference(files)
    return files


def _require_absent(path: Path) -> Path:
    if os.path.lexists(path):
        raise PawlError(f"{path} already exists.", "Edit it, or move it away first.")
    return path
