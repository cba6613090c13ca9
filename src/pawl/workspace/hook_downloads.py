"""What the managers of commit hooks download, and what the user has downloaded already."""

import os
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from pawl.workspace.git import Repo
from pawl.workspace.places import cache_dir
from pawl.workspace.sandbox.hosts import entries_for

CONFIGS = (".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook.yaml")
REPOSITORY = re.compile(r"""(?m)^[ -]*(?:repo|git_url): *["']?([^\s"']+)""")
RUNTIMES = ("nodejs.org:443", "go.dev:443", "dl.google.com:443", "static.rust-lang.org:443", "rubygems.org:443")
LANGUAGES = frozenset({"python", "node", "go", "cargo"})  # a hook may be in any, whatever the project's own


def hook_hosts(repo: Repo, commit: str) -> tuple[str, ...]:
    """Those that the hooks' configuration names in `commit`, and the makers of the runtimes that pre-commit fetches."""
    named = entries_for(url for name in CONFIGS for url in REPOSITORY.findall(repo.text(commit, name)))
    return (*sorted(named), *RUNTIMES) if named else ()


def pre_commit_store() -> Path:
    return Path(os.environ.get("PRE_COMMIT_HOME") or cache_dir().parent / "pre-commit")


def lend_pre_commit_store(own: Path) -> None:
    """Give the store in `own` the hooks that the user has installed. It fetches the others itself."""
    if not (theirs := pre_commit_store() / "db.db").is_file() or (own / "db.db").is_symlink() or own.is_symlink():
        return
    own.mkdir(parents=True, exist_ok=True)
    with suppress(sqlite3.Error), closing(sqlite3.connect(own / "db.db")) as database, database:
        database.execute("ATTACH ? AS theirs", [str(theirs)])
        database.execute("CREATE TABLE IF NOT EXISTS main.repos (repo, ref, path, PRIMARY KEY (repo, ref))")
        for repo, ref, path in database.execute("SELECT repo, ref, path FROM theirs.repos").fetchall():
            if environments := {state.parent for state in Path(path).glob("*/.install_state_*")}:
                _copy_hook(Path(path), environments, copy := own / Path(path).name)
                database.execute("INSERT OR REPLACE INTO main.repos VALUES (?, ?, ?)", [repo, ref, str(copy)])
        for (path,) in database.execute("SELECT path FROM main.repos").fetchall():
            if not os.path.isdir(path):  # the store has been cleaned
                database.execute("DELETE FROM main.repos WHERE path = ?", [path])


def _copy_hook(hook: Path, environments: set[Path], copy: Path) -> None:
    """Its environments are links to the user's. A pre-commit on another Python must be able to make its own there."""
    if os.path.lexists(copy):
        return
    with suppress(OSError), tempfile.TemporaryDirectory(dir=cache_dir()) as folder:  # where no sandbox writes
        new, names = Path(folder, "hook"), [each.name for each in environments]
        shutil.copytree(hook, new, symlinks=True, ignore=shutil.ignore_patterns(*names))
        for entry in [entry for environment in environments for entry in environment.iterdir()]:
            (new / entry.parent.name).mkdir(exist_ok=True)
            (new / entry.relative_to(hook)).symlink_to(entry)
        new.rename(copy)
