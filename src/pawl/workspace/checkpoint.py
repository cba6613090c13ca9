"""The work tree as a session found it, and the way back there.

It lives on disk, so that the next run can finish what a killed one began. It keeps an index of its own:
nothing that a session does to git's can hide a change from it.
"""

import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import write_atomic
from pawl.workspace import ignored
from pawl.workspace.kept import displace, sweep
from pawl.workspace.places import state_dir
from pawl.workspace.repo import SESSION_MARK, Repo


@dataclass
class Start:
    head: str
    branch: str
    ignored: list[str]  # the user's: never committed and never deleted, whatever becomes of .gitignore
    ignored_files: list[str]
    run: str = ""
    session: str = ""
    ref: str = ""  # where unfinished work goes
    parked: str = ""  # the session's work, while the tree is lent to a test run
    unwatched: list[str] = field(default_factory=list)  # tracked files that the user has told git not to look at


def require_settled(root: Path) -> None:
    """Until a session is settled its changes stand, to init.sh, hooks and tests too, and the user's would be undone."""
    if (state_dir(root) / "checkpoint/start.json").exists():
        problem = "A run is under way or was cut off, and its work is still in the tree."
        raise PawlError(problem, "Let it end, or carry on with `make agent`.")


class Checkpoint:
    def __init__(self, repo: Repo, start: Start) -> None:
        self.repo, self.root, self.start = repo, repo.root, start
        self._folder = state_dir(repo.root) / "checkpoint"
        self._index = {"GIT_INDEX_FILE": str(self._folder / "index")}
        self._users = frozenset(start.ignored)
        self._was_clean = False

    @classmethod
    def take(cls, repo: Repo, run: str = "", ref: str = "") -> "Checkpoint":
        changed, entries = repo.status()
        files = sorted(ignored.files_in(repo.root, entries).difference(ignored.made_by_sessions(repo.root)))
        checkpoint = cls(repo, Start(repo.resolve("HEAD"), repo.branch(), entries, files, run, ref=ref))
        checkpoint.start.unwatched = repo.unwatched()
        checkpoint._was_clean = bool(checkpoint.start.head) and not changed and not repo.submodules()
        checkpoint.release()
        checkpoint._folder.mkdir()
        with suppress(FileNotFoundError):
            shutil.copy2(repo.git_dir / "index", checkpoint._folder)
        checkpoint._write()
        return checkpoint

    @classmethod
    @contextmanager
    def briefly(cls, repo: Repo) -> Iterator[None]:
        """Lend the tree out between sessions."""
        checkpoint = cls.take(repo)
        with checkpoint.lend(work=checkpoint.first_snapshot()):
            yield
        checkpoint.release()

    @classmethod
    def left_behind(cls, repo: Repo) -> "Checkpoint | None":
        record = state_dir(repo.root) / "checkpoint/start.json"
        return cls(repo, Start(**json.loads(record.read_text()))) if record.exists() else None

    def hand_to(self, session: str) -> None:
        """From here on, what changes in the tree is that session's work."""
        self.start.session = session
        self._write()

    def release(self) -> None:
        ignored.put_back(self.root)
        (self._folder / "start.json").unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def first_snapshot(self) -> str:
        """For use straight after `take`, which has just looked at every file: in a large tree that takes a while."""
        return self.repo.resolve("HEAD^{tree}") if self._was_clean else self.snapshot()

    def snapshot(self) -> str:
        """The hash of the tree that a commit of the work would have."""
        listed = self.repo.paths("ls-files", "--modified", "--others", "--exclude-standard", env=self._index)
        paths = [path for path in listed if not ignored.inside(path, self._users)]
        if nested := [path for path in paths if path.endswith("/")]:  # git cannot add another repository's files
            for path in nested:
                displace(self.root, self.root / path / ".git")
            return self.snapshot()
        # A file may have become a folder, which must come before what is in it, or a folder a link.
        behind_link = {path for path in paths if any((self.root / up).is_symlink() for up in Path(path).parents)}
        for how, group in (("--force-remove", behind_link), ("--remove", set(paths) - behind_link)):
            if group:
                update = ("update-index", "--add", "--replace", how, "-z", "--stdin")
                self.repo.git(*update, stdin="\0".join(sorted(group)), env=self._index)
        return self.repo.git("write-tree", env=self._index)

    def exposed(self) -> list[str]:
        """The user's ignored files that git has stopped ignoring."""
        others = self.repo.paths("ls-files", "--others", "--exclude-standard", env=self._index)
        return [path for path in others if ignored.inside(path, self._users)]

    def revert(self, paths: Collection[str], base: str) -> None:
        """Put these paths back as they are in `base`."""
        sweep(self.repo, self.snapshot(), paths, self.start.head)
        options = (f"--source={base}", "--staged", "--worktree", "--pathspec-file-nul", "--pathspec-from-file=-")
        self.repo.git("--literal-pathspecs", "restore", *options, stdin="\0".join(paths), env=self._index)

    def switch(self, tree: str, expected: str = "") -> None:
        """Make the work tree hold `tree`. Unless it held `expected`, what it held is swept."""
        tree = self.repo.resolve(f"{tree}^{{tree}}")
        for _ in range(5):  # putting a .gitignore back can bring more files to light
            if (current := self.snapshot()) == tree:
                return
            if current != expected:
                sweep(self.repo, current, self.repo.changes(expected or tree, current), self.start.head)
            self.repo.git("read-tree", "--reset", "-u", tree, env=self._index)

    @contextmanager
    def lend(self, tree: str = "", sealed: bool = True, work: str = "") -> Iterator[None]:
        """Lend the work tree to a test run, showing `tree` if given, and take it back as it was: `work`, if known.

        While it is `sealed`, the ignored files that sessions made are out of sight: no commit would hold them.
        """
        outer, work = self.start.parked, work or self.snapshot()
        self.start.parked = outer or work
        self._write()
        try:
            ignored.hide(self.root, self.note_ignored() if sealed else ())
            if tree:
                self.switch(tree, expected=work)
            yield
        finally:
            ignored.put_back(self.root)
            self.switch(work, expected=tree and self.repo.resolve(f"{tree}^{{tree}}"))
            self.start.parked = outer
            self._write()

    def drop_dependencies(self) -> list[str]:
        """Move away dependency folders that the session made itself: a test runner in one could say anything."""
        new = [entry for entry in self._dependencies() if entry not in self.start.ignored]
        for entry in new:
            displace(self.root, self.root / entry)
        return new

    def accept_dependencies(self) -> None:
        """Those that are there now were installed by the runner."""
        for entry in self._dependencies():
            self.start.ignored.append(entry)
            if (stamp := self.root / entry / ".installed").is_file():  # init.sh must look again after a rollback
                stamp.unlink()
        self._write()

    def note_ignored(self) -> list[str]:
        """The ignored files that this session or an earlier one made."""
        if not self.start.session:
            return ignored.made_by_sessions(self.root)
        now = ignored.files_in(self.root, self.repo.status()[1])
        return ignored.made_by_sessions(self.root, now.difference(self.start.ignored_files))

    def rewind(self) -> str | None:
        """Put HEAD, the branch and git's index back, leaving the files. Returns the ref that keeps stray commits."""
        head, kept = self.repo.resolve("HEAD"), None
        if head and head != self.start.head:
            self.repo.git("update-ref", kept := f"refs/pawl/commits/{head[:12]}", head)
        if self.start.branch and self.repo.branch() != self.start.branch:
            self.repo.git("symbolic-ref", "HEAD", self.start.branch, env=SESSION_MARK)
        detached = () if self.start.branch else ("--no-deref",)
        self.repo.git("update-ref", *detached, "-m", "pawl: rewind", "HEAD", self.start.head)
        self.repo.git("reset", "--quiet")
        self.repo.watch(set(self.repo.unwatched()).difference(self.start.unwatched))  # a reset keeps these marks
        return kept

    def set_aside(self, message: str) -> str | None:
        """Save the work, if there is any, and restore the tree. Safe to repeat after a kill part of the way."""
        ref, head, work = self.start.ref, self.start.head, self.snapshot()
        if not self.repo.resolve(ref) and work != self.repo.resolve(f"{head}^{{tree}}"):
            self.repo.store(ref, work, head, message)
        saved = self.repo.resolve(f"{ref}^{{tree}}")
        self.switch(head, expected=saved)
        return ref if saved else None

    def wake(self) -> None:
        """After a crash: end a loan that was under way, and accept commits that the user has made since."""
        Path(self._index["GIT_INDEX_FILE"] + ".lock").unlink(missing_ok=True)
        ignored.put_back(self.root)
        self._users |= frozenset(self.repo.status()[1])
        head, last_move = self.repo.resolve("HEAD"), self.repo.git("reflog", "-1", "--format=%gs", check=False)
        if (head, self.repo.branch()) != (self.start.head, self.start.branch) and not last_move.startswith("pawl"):
            self.start.head, self.start.branch = head, self.repo.branch()
            self.repo.git("read-tree", head, env=self._index)
        elif self.start.parked:
            self.switch(self.start.parked)
        self.start.parked = ""

    def _dependencies(self) -> list[str]:
        return [entry for entry in self.repo.status()[1] if ignored.is_installed(entry)]

    def _write(self) -> None:
        write_atomic(self._folder / "start.json", json.dumps(asdict(self.start)).encode())
