"""A trial's fresh workspace: the user's agent, then the scenario's files, in a new git repository."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import write_atomic
from pawl.evaluation.past import Past, fetch_tree
from pawl.evaluation.scenarios import OWN, Json, Scenario
from pawl.kit.settings import read_settings
from pawl.kit.sources import absolute_entry
from pawl.memory.files import FOLDER as MEMORY
from pawl.runner.own_files import WRITTEN
from pawl.workspace.git import Repo
from pawl.workspace.places import builtin_kit, find_root, git_dir
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import delete

# What makes a repository's agent its own, besides agent.yaml.
AGENT = [".pawl", ".agents", "skills", "CLAUDE.md", "AGENTS.md", ".mcp.json", "settings.schema.json"]
AGENT += [f".claude/{name}" for name in ("agents", "commands", "hooks", "rules", "skills", "CLAUDE.md")]
# The user's own git settings must not sign, refuse or leave out a trial's commits.
GIT = "[user]\nname = Pawl\nemail = pawl@localhost\n[commit]\ngpgsign = false\n"
GIT += "[core]\nhooksPath = .git/hooks\nexcludesFile = /dev/null\n"
SETUP_SECONDS = 600
LIST = "feature_list.json"  # of a scenario from history


def lay_out(workspace: Path, host: Path, scenario: Scenario, shell: Shell) -> None:
    """What `setup` leaves running lives as long as `shell`."""
    _run(shell, "git init --quiet --template=", scenario)
    with (workspace / ".git/config").open("a") as config:
        config.write(GIT)
    if scenario.past:
        _check_out(workspace, scenario.past)
    if scenario.copy:
        source = Path(scenario.copy)
        tracked = ("ls-files", "--cached", "--others", "--exclude-standard")
        is_project = git_dir(source) and find_root(source) == source
        _copy(source, Repo(source).paths(*tracked) if is_project else ["."], workspace)
    if host != builtin_kit():  # which every workspace has already
        _copy(host, AGENT, workspace)
        _copy_settings(host, workspace)
    if scenario.past:
        _copy(host, ["init.sh"], workspace)
        delete(workspace / MEMORY)  # it describes today's code
    put(workspace, scenario.files)
    if scenario.setup:
        _run(shell, scenario.setup, scenario)


def commit_all(workspace: Path, past: Past | None = None) -> None:
    """Over a model's work, the trailer keeps init.sh in the sandbox, as the history that is left behind would."""
    repo, message = Repo(workspace), "Start\n\nProof: checked" if past and past.follows_a_model else "Start"
    repo.git("add", "--all")
    if past:  # the run commits Pawl's files in the project's layout, which its test command may insist on
        repo.git("reset", "--quiet", past.before, "--", *WRITTEN, LIST)
    repo.git("commit", "--quiet", "--allow-empty", "--message", message)


def put(workspace: Path, files: Json) -> None:
    for path, text in files.items():
        write_atomic(workspace / path, (text or "").encode())


def _check_out(workspace: Path, past: Past) -> None:
    """The parent's files with no history, and without the agent of that day."""
    fetch_tree(repo := Repo(workspace), past, past.before)
    repo.git("read-tree", "--reset", "-u", past.before)
    if (workspace / ".claude").is_symlink():  # nothing may be deleted or written through it
        (workspace / ".claude").unlink()
    for name in [*AGENT, "agent.yaml", "init.sh"]:
        delete(workspace / name)


def _copy(source: Path, names: Iterable[str], workspace: Path) -> None:
    """Links become copies, so that nothing written here reaches the original. The scenarios stay behind."""

    def left_out(folder: str, entries: list[str]) -> list[str]:
        paths = (Path(folder, entry) for entry in entries)
        return [p.name for p in paths if p == source / OWN or p.name in (".git", "__pycache__") or not p.exists()]

    for name in names:
        if (source / name).is_dir():
            shutil.copytree(source / name, workspace / name, ignore=left_out, dirs_exist_ok=True)
        elif (source / name).is_file() and not Path(name).is_relative_to(OWN):
            (workspace / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, workspace / name)


def _copy_settings(host: Path, workspace: Path) -> None:
    if settings := read_settings(host / "agent.yaml"):
        settings["kits"] = [absolute_entry(host, entry) for entry in settings.get("kits") or []]
        put(workspace, {"agent.yaml": json.dumps(settings, indent=2)})


def _run(shell: Shell, command: str, scenario: Scenario) -> None:
    if (done := shell.run(command, SETUP_SECONDS)).code:
        raise PawlError(f"{scenario.where}: `{command.strip()}` failed.\n{done.output}")
