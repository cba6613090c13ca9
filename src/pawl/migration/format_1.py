"""What only format 1 had. That release worked in the user's tree, behind a checkpoint."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from pawl.core.events import Committing, SessionEnded
from pawl.core.journal import Journal, journal_paths
from pawl.core.text import some, write_atomic
from pawl.session import inbox
from pawl.workspace import git_files
from pawl.workspace.branch import WORK, Branch
from pawl.workspace.git import Repo
from pawl.workspace.leftovers import reap, repository_id
from pawl.workspace.places import state_dir
from pawl.workspace.untracked import delete, inside

CHECKPOINT = "checkpoint/start.json"
RUNS_AS_THE_USER = ("agent.yaml", "init.sh", ".mcp.json", ".pawl/hooks", ".pawl/tools", ".claude/settings.json")


def migrate(root: Path) -> list[str]:
    """Returns what the user should know."""
    notices = list(_recover_run(repo := Repo(root)))
    _adopt_work_branch(repo)
    for path in journal_paths(state_dir(root)):
        _store_results_as_sent(path)
    for path in state_dir(root).glob("approvals/*.json"):
        details = json.loads(path.read_text())
        id, time = details.pop("id"), details.pop("time")
        inbox.put(root, inbox.Item(id, "approval", "", "", details, time))
        path.unlink()
    return notices


def _adopt_work_branch(repo: Repo) -> None:
    """There was no record of pawl/work, so it is taken over only if all that it would bring is Pawl's own."""
    branch, work = Branch(repo), repo.resolve(WORK)
    if repo.prefix or branch.ref == WORK or not work or any((repo.common_dir / "pawl/waiting").glob("*.json")):
        return
    others = ("--invert-grep", "--grep=^Feature: ", "--grep=^chore: record the plan$")
    if not repo.git("rev-list", "-1", *others, WORK, *([f"^{branch.head()}"] if branch.head() else [])):
        branch.work_ref, branch.seen = WORK, work
        branch.park(work, branch.head())


def _store_results_as_sent(path: Path) -> None:
    """A closing tag in a result was altered as it was sent. A conversation can go on only with the same text."""
    lines, is_old = path.read_bytes().splitlines(keepends=True), True
    for number, line in enumerate(lines):
        if line.startswith(b'{"type": "run_started"'):
            is_old = b'"format": 1' in line
        elif is_old and line.startswith(b'{"type": "tool_finished"') and b'"verbatim": true' not in line:
            lines[number] = line.replace(b"</data>", b"<-data>")
    if (data := b"".join(lines)) != path.read_bytes():
        write_atomic(path, data)


def _recover_run(user: Repo) -> Iterator[str]:
    """Yields what the user should know. Only the release's worktrees that belong to this tree's runs are removed."""
    reap(user.root)
    if found := _recover(user, user):
        yield found
    for entry, path, reason in list(git_files.registered(user)):
        if reason == f"pawl {repository_id(user.root)}":
            record = entry / "pawl" / CHECKPOINT
            run = json.loads(record.read_text())["run"] if record.exists() else ""
            if run and not (state_dir(user.root) / "runs" / f"{run}.jsonl").exists():
                continue
            if path and (path / ".git").is_file():
                _recover(Repo(path), user)
            for folder in filter(None, [path, entry]):
                delete(folder)


def _recover(repo: Repo, user: Repo) -> str:
    state = state_dir(repo.root)
    if not (state / CHECKPOINT).exists():
        return ""
    start, said = json.loads((state / CHECKPOINT).read_text()), ""
    for hidden in [path for path in (state / "hidden").rglob("*") if path.is_symlink() or path.is_file()]:
        (target := repo.root / hidden.relative_to(state / "hidden")).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(hidden, target)
    journal = Journal(state_dir(user.root) / "runs" / f"{start['run']}.jsonl")
    ended = journal.last(SessionEnded, start["session"])
    if start["session"] and journal.events and not (ended and ended.exit_code is None):
        said = _take_work_out(repo, start, journal, is_users=repo is user)
    delete(state / "hidden")
    delete(state / "checkpoint")
    return said


def _take_work_out(repo: Repo, start: dict[str, str], journal: Journal, is_users: bool) -> str:
    """The session's changes go under its ref. A file that was changed after the journal's last entry is the user's."""
    intent, last = journal.last(Committing, start["session"]), journal.events[-1].time
    if intent and (repo.tree("HEAD"), repo.resolve("HEAD^")) == (intent.tree, intent.parent):
        return ""  # its commit was made
    head = repo.resolve("HEAD")
    if head != start["head"] and repo.git("reflog", "-1", "--format=%gs").startswith("pawl session"):
        repo.git("update-ref", f"refs/pawl/commits/{head[:12]}", head)
        repo.git("reset", "--quiet", head := start["head"])
    ignored = {entry.rstrip("/") for entry in start["ignored"]}
    changed = [path for path in repo.status()[0] if not inside(path, ignored)]
    later = [path for path in changed if is_users and _changed_at(repo.root / path) > last + 0.001]
    taken = [path for path in changed if path not in later or inside(path, RUNS_AS_THE_USER)]
    tree = repo.with_files(head, taken)
    if start["parked"]:  # it was killed during a test run, and its work had been put aside
        found, tree, head = tree, start["parked"], start["head"]
        repo.git("update-ref", f"{start['ref']}-tree", repo.store(found, head, "The tree as a killed run left it"))
    if tree == repo.tree(head):
        return ""
    repo.git("update-ref", start["ref"], repo.store(tree, head, f"Work on {start['session']}"))
    stopped = SessionEnded("interrupted", "The runner was killed.", exit_code=137, saved=start["ref"])
    stopped.session, stopped.time = start["session"], last  # the pause is not active time
    journal.write(stopped)
    if taken:
        paths = ("--pathspec-file-nul", "--pathspec-from-file=-")
        repo.stage(taken)
        repo.git("--literal-pathspecs", "restore", "--source=HEAD", "-SW", *paths, stdin="\0".join(taken))
    return f"The last run was cut off. Its changes to {some(taken)} were moved from your tree to {start['ref']}."


def _changed_at(path: Path) -> float:
    """For a file that is gone, the time of the nearest folder."""
    return next(each for each in (path, *path.parents) if os.path.lexists(each)).lstat().st_mtime
