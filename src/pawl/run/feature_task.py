"""What every session on a feature has in common: a checkpoint, protected files, and work that is never lost."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pawl.core.errors import Ended, ToolError
from pawl.core.events import SessionEnded
from pawl.core.hooks import Flag, Note
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.features.proof import Proof
from pawl.features.protection import FeatureProtection, literal
from pawl.features.results import split_id
from pawl.features.suite import is_test_file
from pawl.run.briefing import surroundings
from pawl.run.project import Project
from pawl.run.settling import settle
from pawl.session.session import Session
from pawl.session.task import Task
from pawl.workspace.checkpoint import Checkpoint
from pawl.workspace.git_settings import GitSettings

SAVED = "refs/pawl/saved"


def saved_refs(feature: str) -> str:
    return f"{SAVED}/{re.sub(r'[^A-Za-z0-9_-]', lambda odd: f'%{ord(odd[0]):x}', feature)[:200]}"


class FeatureTask(Task):
    """`note` is what the last attempt has to teach, `tests` the ref of tests that an earlier session wrote,
    `red` how the evidence fails at HEAD, where that has been seen, and `carried` the ref of work to start from."""

    protection: FeatureProtection
    checkpoint: Checkpoint | None = None

    def __init__(
        self,
        project: Project,
        id: str,
        subject: Feature,
        note: str = "",
        tests: str | None = None,
        red: dict[str, str] | None = None,
        carried: str | None = None,
    ) -> None:
        super().__init__(project.runtime, id, "", project.runtime.kit.offered())
        self.project, self.repo, self.kit = project, project.repo, project.runtime.kit
        self.subject, self.feature, self.note, self.tests = subject, subject.id, note, tests
        self.red, self.unwritten = red, project.proof().unwritten(subject)
        self.carried = carried
        self.conflicts: list[str] = []
        self.git_settings: GitSettings | None = None

    def assignment(self) -> str:
        raise NotImplementedError

    def prompt(self) -> str:
        return "\n\n".join(filter(None, [self.assignment(), self.note, surroundings(self.repo, self.subject)]))

    def proof(self) -> Proof:
        return self.project.proof(self.subject)

    def protect(self, base: str) -> FeatureProtection:
        subject = replace(self.subject, may_change=(*self.subject.may_change, *map(literal, self.own_files(base))))
        return FeatureProtection(self.kit, self.repo, base, self.proof(), subject)

    def own_files(self, base: str) -> list[str]:
        """The test files that this session is to write. A change or a set-up has no earlier session to do that."""
        if self.tests:
            return []
        return [path for path, _ in map(split_id, self.unwritten) if not self.repo.content(base, path)]

    @property
    def tree(self) -> Checkpoint:
        assert self.checkpoint, "the session has not begun"
        return self.checkpoint

    def begin(self, session: Session) -> None:
        journal = self.runtime.journal
        ref = f"{saved_refs(self.feature)}/{journal.id}-{len(journal.events):05}"
        self.checkpoint = Checkpoint.take(self.repo, journal.id, ref)
        self.git_settings = None if session.shell.sandboxed else GitSettings(self.repo.root)
        if self.tests and any(map(is_test_file, self.repo.merge(self.tests))):
            raise Ended("unproven", "The tests written for it no longer fit the repository.")
        self.base = self.tree.snapshot() if self.tests else self.tree.first_snapshot()
        self.protection = self.protect(self.base)
        paused = [end.saved for end in journal.all(SessionEnded, self.id) if end.saved]
        if saved := paused[-1] if paused else self.carried:
            self._take_up(session, saved)
        self.tree.hand_to(self.id)

    def test(self, session: Session, target: str | None) -> str:
        """With the tree lent out, so that what the tests write does not become part of the work."""
        proof = self.proof()
        with self.tree.lend(sealed=False):
            if target or not (self.subject.evidence or self.subject.check):
                return super().test(session, target)
            results = proof.run(session.shell, proof.tests(self.subject))
            unmet = proof.unmet(session.shell, self.subject, results)
        counts = results.summary().partition("\n")[0] if results.outcomes else ""
        if unmet:
            raise ToolError(f"{counts}\n{next(iter(unmet.values()))}")
        return f"The evidence passes. {counts}"

    def install(self, session: Session, name: str) -> None:
        self.undo_forbidden(session)  # the package manager runs outside the sandbox, and reads some of those files
        super().install(session, name)
        self.tree.accept_dependencies()

    def undo_forbidden(self, session: Session) -> None:
        """Whatever route a change took, the shell or the model's own commit, it shows against the starting tree."""
        session.shell.stop()
        undone = dict.fromkeys(self.git_settings.restore() if self.git_settings else (), "it configures git")
        self.tree.rewind()
        undone |= dict.fromkeys(self.repo.reset_submodules(), "submodules are other repositories")
        undone |= self._revert_protected()
        if dropped := self.tree.drop_dependencies():
            session.tell(Note(f"Removed {', '.join(dropped)}. Only add_dependency may install packages."))
        if undone:
            changes = "; ".join(f"{path} ({reason})" for path, reason in undone.items())
            session.flag(
                "protection", Flag("protected", f"Changes to protected files were undone: {clip(changes, 1000)}")
            )

    def settle(self, session: Session, ended: SessionEnded) -> None:
        if self.git_settings and (undone := self.git_settings.restore()):
            self.runtime.journal.notice(f"Changes to {', '.join(undone)} were undone.", self.id)
        if self.checkpoint:
            settle(self.checkpoint, self.runtime.journal, ended)
            ended.saved = ended.saved if self.checkpoint.start.session else None

    def release(self) -> None:
        if self.checkpoint:
            self.checkpoint.release()

    def leftovers(self) -> list[str]:
        return self.repo.status()[0]

    def named_tests(self, evidence: Sequence[str]) -> list[str]:
        """The model's `evidence`, joined to the tests that the list names."""
        proof = self.proof()
        tests = list(
            dict.fromkeys([*proof.tests(self.subject), *filter(proof.suite.is_test, map(str.strip, evidence))])
        )
        if not tests:
            raise ToolError(
                "Name the test files that you wrote: call complete_task with `evidence`. "
                "Name tests that sit in a source file by id, as in `src/lib.rs::tests::adds`."
            )
        return tests

    def _revert_protected(self) -> dict[str, str]:
        work = self.tree.snapshot()
        undone = self.protection.violations(work)
        if exposed := self.tree.exposed():
            ignores = [path for path in self.repo.changes(self.base, work) if path.endswith(".gitignore")]
            undone |= dict.fromkeys(ignores, f"it must go on ignoring the user's {exposed[0]}")
        if undone:
            self.tree.revert(undone, self.base)
        return undone

    def _take_up(self, session: Session, saved: str) -> None:
        """Lay paused or carried work out again. It holds the tests too, so it goes on the bare commit."""
        self.tree.switch(self.tree.start.head, expected=self.base)
        self.conflicts = self.repo.merge(saved)
        if undone := self._revert_protected():
            self.runtime.journal.notice(f"Changes to {', '.join(undone)} stay behind in {saved}.", self.id)
        if not session.state.steps:
            self.note += f"\nResolve the conflict markers in: {', '.join(self.conflicts)}" * bool(self.conflicts)
        elif self.conflicts:
            session.tell(Note(f"The repository has moved on. Resolve the conflicts in {', '.join(self.conflicts)}."))
        if "dependency" in session.state.flags:
            session.tell(Note("The run was paused, and dependencies were reinstalled. Add yours again if it is gone."))
