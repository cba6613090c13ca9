"""What the managers of commit hooks download, and what the user has downloaded already."""

import os
import re
import sqlite3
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
    """Point the store in `own` to the hooks that the user has installed, read-only. It fetches the others itself."""
    if not (theirs := pre_commit_store() / "db.db").is_file() or (own / "db.db").is_symlink() or own.is_symlink():
        return
    own.mkdir(parents=True, exist_ok=True)
    with suppress(sqlite3.Error), closing(sqlite3.connect(own / "db.db")) as database, database:
        database.execute("ATTACH ? AS theirs", [str(theirs)])
        database.execute("CREATE TABLE IF NOT EXISTS main.repos (repo, ref, path, PRIMARY KEY (repo, ref))")
        for repo, ref, path in database.execute("SELECT repo, ref, path FROM theirs.repos").fetchall():
            if any(Path(path).glob("*/.install_state_*")):
                database.execute("INSERT OR REPLACE INTO main.repos VALUES (?, ?, ?)", [repo, ref, path])
        for (path,) in database.execute("SELECT path FROM main.repos").fetchall():
            if not os.path.isdir(path):  # the user has cleaned their store
                database.execute("DELETE FROM main.repos WHERE path = ?", [path])
