"""Dropping the kit into a repository. Nothing is overwritten, so it can be repeated."""

import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import NamedTuple

from pawl.commands import claude_setup
from pawl.commands.init_script import install_lines
from pawl.core.errors import PawlError
from pawl.core.text import decode, read_bytes, write_atomic
from pawl.features.feature_list import FeatureList
from pawl.kit.settings import read_settings
from pawl.workspace.git import Repo, run_git
from pawl.workspace.packages.detection import LIMIT, detect_test, has_target
from pawl.workspace.packages.managers import makefile_of
from pawl.workspace.places import builtin_kit, common_git_dir, find_root

PACKAGE = Path(__file__).parent.parent
SCHEMAS = {"agent": PACKAGE / "kit/agent.schema.json", "features": PACKAGE / "features/feature_list.schema.json"}
OTHER_LISTS = ("prd.json", ".taskmaster/tasks/tasks.json")
MARK, EXAMPLE = ">>> pawl", ".claude/skills/changelog/SKILL.md"


class DropIn(NamedTuple):
    root: Path
    outcomes: dict[str, str]  # by path: created, extended, linked or kept
    target: str  # for make
    feature_list: str


def drop_in(folder: Path | None, claude: bool = True) -> DropIn:
    root, is_new = _repository(folder)
    settings = claude_setup.settings_with_hooks(root) if claude else None  # first, as it may be refused
    outcomes = {".git": "created"} if is_new else {}
    listed = list_name(root)
    for name, text in starting_files(root, listed).items():
        if name != EXAMPLE or not os.path.lexists(root / ".claude/skills"):
            outcomes[name] = _create(root / name, text)
    makefile = makefile_of(root)
    target = _target(makefile)
    outcomes[makefile.name] = _extend(makefile, _fill("Makefile", target=target))
    # Claude Code reads AGENTS.md only while there is no CLAUDE.md, so a new one must import it.
    shared = "@AGENTS.md\n\n" if (root / "AGENTS.md").exists() and not (root / "CLAUDE.md").exists() else ""
    outcomes["CLAUDE.md"] = _extend(root / "CLAUDE.md", shared + _fill("CLAUDE.md", feature_list=listed))
    if settings:
        outcomes[claude_setup.LAUNCHER] = _create(root / claude_setup.LAUNCHER, _fill("claude-hook"))
        outcomes[claude_setup.SETTINGS] = _replace(root / claude_setup.SETTINGS, settings)
        outcomes[claude_setup.LINKS] = claude_setup.link_skills(root)
    # In the git directory, so that `make agent` finds this installation and no commit holds its path.
    private = (common_git_dir(root) or root / ".git") / "pawl"
    private.mkdir(mode=0o700, exist_ok=True)
    write_atomic(private / "python", os.fsencode(sys.executable))
    return DropIn(root, outcomes, target, listed)


def _repository(named: Path | None) -> tuple[Path, bool]:
    """The repository around the folder. A named folder that is empty, or ignored there, gets one of its own."""
    folder = (named or Path.cwd()).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    root = find_root(folder)
    if (root / ".git").exists():
        empty_or_ignored = not any(folder.iterdir()) or Repo(root).git("check-ignore", str(folder), check=False)
        if not (named and root != folder and empty_or_ignored):
            return root, False
    if folder in (Path.home().resolve(), folder.parent):
        raise PawlError(f"{folder} is not a project's folder.", "Name one: `pawl init my-project`.")
    run_git(folder, "init")
    return folder, True


def list_name(root: Path) -> str:
    """The list that agent.yaml names; on a first run, another tool's list is taken over where it lies."""
    if (root / "agent.yaml").exists():
        named = read_settings(root / "agent.yaml").get("feature_list")
        return named if named and isinstance(named, str) else "feature_list.json"
    if not (root / "feature_list.json").exists():
        for name in OTHER_LISTS:
            with suppress(PawlError):
                FeatureList(root / name)
                return name
    return "feature_list.json"


def starting_files(root: Path, listed: str) -> dict[str, str]:
    defaults = read_settings(builtin_kit() / "agent.yaml")
    test = detect_test(root)
    chosen = [f"test: {json.dumps(test, ensure_ascii=False)}" if test else "# test: COMMAND  # or detected"]
    if listed != defaults["feature_list"]:
        chosen.append(f"feature_list: {listed}")
    schemas = {name: f".pawl/schemas/{path.name}" for name, path in SCHEMAS.items()}
    schema = os.path.relpath(root / schemas["features"], (root / listed).parent)
    files = {
        "agent.yaml": _fill(
            "agent.yaml", chosen="\n".join(chosen), model=defaults["model"], **defaults["safety_rails"]
        ),
        listed: _fill("feature_list.json", schema=schema),
        "init.sh": _fill("init.sh", install="\n".join(install_lines(root))),
        **{schemas[name]: path.read_text("utf-8") for name, path in SCHEMAS.items()},
    }
    return files | {EXAMPLE: _fill("SKILL.md")}


def _target(makefile: Path) -> str:
    """`agent`, unless the Makefile or one that it includes already has such a target."""
    text = read_or_empty(makefile)[0]
    if ours := re.search(rf"{MARK}: `make (\S+)`", text):
        return ours[1]
    words = " ".join(re.findall(r"(?m)^[-s]?include +(.*)", text)).split()
    included = [read_or_empty(path)[0] for word in words if word[0] != "/" for path in makefile.parent.glob(word)]
    return "pawl-agent" if any(has_target(each, "agent") for each in [text, *included]) else "agent"


def _fill(name: str, **values: object) -> str:
    return Template((Path(__file__).parent / "templates" / f"{name}.in").read_text("utf-8")).substitute(values)


def read_or_empty(path: Path) -> tuple[str, str]:
    return decode(read_bytes(path, LIMIT)) if path.is_file() else ("", "utf-8")


def _create(path: Path, text: str) -> str:
    if os.path.lexists(path):
        return "kept"
    write_atomic(path, text.encode())
    if text.startswith("#!"):
        mode = path.stat().st_mode
        path.chmod(mode | (mode & 0o444) >> 2)  # executable by whoever may read it
    return "created"


def _replace(path: Path, data: bytes) -> str:
    outcome = "created" if not path.exists() else "kept" if path.read_bytes() == data else "extended"
    if outcome != "kept":
        write_atomic(path, data)
    return outcome


def _extend(path: Path, block: str) -> str:
    """Append `block` in the file's own encoding and line ends, unless it is there already."""
    if not os.path.lexists(path):
        return _create(path, block)
    text, encoding = read_or_empty(path)
    if MARK in text:
        return "kept"
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    write_atomic(path, (text + (gap + block).replace("\n", "\r\n" if "\r\n" in text else "\n")).encode(encoding))
    return "extended"
