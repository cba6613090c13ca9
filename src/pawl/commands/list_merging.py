"""Telling one clone's git to merge the list by feature. git takes a merge driver from no file that can be committed."""

import json
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import write_atomic
from pawl.features.current import list_paths
from pawl.kit.load import Kit
from pawl.workspace.git import Repo
from pawl.workspace.git_command import TEXT_MERGE
from pawl.workspace.lock import is_run_going

KEY = "merge.pawl.driver"


def register(root: Path, name: str) -> None:
    """A failure stops no command, since git then merges as it always has."""
    # -P keeps the project's own files off Python's path.
    python = shlex.quote(sys.executable).replace("%", "%%")
    driver = f"{python} -P -m pawl.features.merge_driver %O %A %B %P 2>/dev/null || {TEXT_MERGE}"
    with suppress(PawlError, OSError):
        if is_run_going(root):  # it would report the change of git's settings
            return
        repo = Repo(root)
        if repo.git("config", "--local", KEY, check=False) != driver:
            repo.git("config", "--local", KEY, driver)
        lines = _attributes(repo)
        if missing := [rule for rule in _rules(repo, name) if rule not in lines]:
            _write(repo, [*missing, *lines])


def register_if_shared(root: Path) -> None:
    """For a teammate who has cloned the project, and edits its list by hand."""
    with suppress(PawlError):  # the run will say what is wrong
        if Repo(root).git("remote"):
            register(root, Kit(root, mcp=False).settings["feature_list"])


def unregister(root: Path, name: str) -> None:
    repo = Repo(root)
    lines, rules = _attributes(repo), _rules(repo, name)
    if (kept := [line for line in lines if line not in rules]) != lines:
        _write(repo, kept)
    if not any(line.endswith(b" merge=pawl") for line in kept):  # another kit's list may use it
        repo.git("config", "--local", "--remove-section", "merge.pawl", check=False)


def _rules(repo: Repo, name: str) -> list[bytes]:
    patterns = ["/" + re.sub(r"[\\*?[]", r"\\\g<0>", repo.from_top(path)) for path in list_paths(repo.root, name)]
    return [f"{json.dumps(each, ensure_ascii=False)} merge=pawl".encode(errors="replace") for each in patterns]


def _attributes(repo: Repo) -> list[bytes]:
    file = repo.common_dir / "info/attributes"
    return file.read_bytes().splitlines() if file.exists() else []


def _write(repo: Repo, lines: list[bytes]) -> None:
    file = repo.common_dir / "info/attributes"
    if lines:
        write_atomic(file, b"".join(line + b"\n" for line in lines))
    else:
        file.unlink()
