"""How a session leaves the tree: at its commit, or as it found it with the work saved. The same after a crash."""

import time
from pathlib import Path

from pawl.core.events import Committing, SessionEnded
from pawl.core.journal import Journal
from pawl.session.state import State
from pawl.workspace.checkpoint import Checkpoint
from pawl.workspace.kept import SWEPT, swept_since
from pawl.workspace.places import common_git_dir, state_dir
from pawl.workspace.repo import Repo
from pawl.workspace.shell import reap
from pawl.workspace.worktrees import Worktrees


def settle(checkpoint: Checkpoint, journal: Journal, ended: SessionEnded) -> None:
    """Git is the witness of whether the commit was made: a kill can come between it and the journal's entry."""
    repo, intent = checkpoint.repo, journal.last(Committing, checkpoint.start.session)
    checkpoint.drop_dependencies()
    checkpoint.note_ignored()
    if intent and (repo.resolve("HEAD^{tree}"), repo.resolve("HEAD^")) == (intent.tree, intent.parent):
        ended.stop, ended.exit_code, ended.commit = "done", None, repo.resolve("HEAD")
        checkpoint.switch("HEAD")
    else:
        checkpoint.rewind()
        repo.reset_submodules()
        ended.saved = checkpoint.set_aside(f"Unfinished: {checkpoint.start.session} ({ended.stop})")


def recover_all(repo: Repo) -> list[str]:
    """The tree itself, and then every worktree that a run made, none of which is left."""
    worktrees = Worktrees(repo)
    found = [recover(each, repo.root) for each in (repo, *worktrees.existing())]
    worktrees.remove_all()
    return list(filter(None, found))


def recover(repo: Repo, home: Path | None = None) -> str | None:
    """Finish what a killed run left half done, before anything in the tree is trusted. Returns a word for the user."""
    reap(repo.root)
    if not (checkpoint := Checkpoint.left_behind(repo)):
        return None
    start, ended = checkpoint.start, SessionEnded("interrupted", "The runner was killed.", exit_code=137)
    journal = Journal(state_dir(home or repo.root) / "runs" / f"{start.run}.jsonl")
    earlier = State(journal.sessions.get(start.session, [])).ended
    swept = repo.resolve(SWEPT)
    if start.run and not (earlier and earlier.exit_code is None):
        _clear_locks(repo, start.branch)
        checkpoint.wake()
        settle(checkpoint, journal, ended)
        if start.session and journal.events:
            ended.session, ended.time = start.session, journal.events[-1].time  # the pause is not active time
            journal.write(ended)
    checkpoint.release()
    saved = ended.saved and f"The last run was cut off. The tree as it was found is saved as {ended.saved}."
    return "\n".join(filter(None, [saved, swept_since(repo, swept)])) or None


def _clear_locks(repo: Repo, branch: str) -> None:
    """A git process that died with the runner leaves its lock. One that is still at work is given time."""
    import psutil

    shared = common_git_dir(repo.root) or repo.git_dir
    locks = [repo.git_dir / "index.lock", repo.git_dir / "HEAD.lock", shared / f"{branch}.lock"]
    for _ in range(100):
        working = [each.info["cwd"] for each in psutil.process_iter(["name", "cwd"]) if each.info["name"] == "git"]
        if str(repo.root) not in working:
            for lock in locks:
                lock.unlink(missing_ok=True)
            return
        time.sleep(0.1)
