"""The files of a session that writes held-out tests. They go into the feature's progress, and never into git."""

from collections.abc import Mapping
from dataclasses import replace

from pawl.core.events import Guarded, SessionEnded, SessionStarted
from pawl.core.hooks import Context, Deny, Note
from pawl.core.redact import find_secrets
from pawl.core.spans import span
from pawl.core.text import clip
from pawl.proof.edits import edits
from pawl.proof.held_out import HeldOut
from pawl.proof.protection import Protection, is_of_tests, is_test_setup
from pawl.proof.sealed import as_text, lay_over
from pawl.proof.suite import is_test_file
from pawl.runner.work import Work
from pawl.session.assignment import Assignment, Claim, Verdicts
from pawl.workspace.untracked import is_litter

# Any other tool, such as `remember` or a kit's own, could leave something where the builder looks.
TOOLS = ("read_file", "list_files", "grep", "write_file", "edit_file", "bash", "run_tests", "load_skill")
ENDINGS = ("complete_task", "give_up")
LARGEST_FILE = 200_000  # bytes


class TestsOnly(Protection):
    def __init__(self, work: Work) -> None:
        super().__init__(work.kit)
        self._feature, self._existing = work.protection, work.checkout.repo.entries(work.frozen)

    def reason(self, path: str, text: str | None = None) -> str | None:
        if not is_of_tests(path) or is_test_setup(path) or (path in self._existing and not is_test_file(path)):
            return "held-out tests go in test files, and nothing else may change"
        return None if path in self._existing else self._feature.reason(path, text)


class SealedWork(Work):
    def assign(self) -> Assignment:
        if not self.checkout.is_set_up(self.frozen):
            self.checkout.set_up(self.base, self.frozen)
        self._only_tests, self._made_by_init = TestsOnly(self), set(self._untracked())
        self._accepted: dict[str, str] = {}
        self._named: list[str] = []
        brief, tools = self.brief(), [tool for tool in self.kit.offered() if tool.name in (*TOOLS, *ENDINGS)]
        assignment = replace(
            self.site.assignment(self.session, self.phase.name, tools, sealed=True, steps=brief.max_steps),
            protection=self._only_tests,
            judge=self.judge,
            finish=self.finish,
            changes=lambda: list(self._files()),
            notes=self._resume(),
        )
        return self.briefed(assignment, brief, replace(self.feature, may_change=(), replaces=()))

    @span("claim")
    def judge(self, ctx: Context, claim: Claim) -> Verdicts:
        files = self._files()
        originals = self._originals(files)
        secrets = {path: set(find_secrets(files[path])) - set(find_secrets(originals.get(path, ""))) for path in files}
        faults = [f"{path} holds a secret ({', '.join(sorted(kinds))})." for path, kinds in secrets.items() if kinds]
        faults += [f"Only add to an existing file: {line}." for line in edits(originals, files)]
        claims = 1 + sum(each.action == "deny" for each in self.journal.all(Guarded, self.session))
        tests = HeldOut(self.feature, {}, files, originals=originals, named=claim.evidence)
        try:
            problem = faults[0] if faults else self.phase.objection(self.task, tests, claims)
        finally:
            self.checkout.reset_to(self.base, self.frozen)
            lay_over(self.checkout.root, files)
        self._accepted, self._named = {} if problem else files, list(claim.evidence)
        return [(self.phase.name, Deny(problem))] if problem else []

    def finish(self, ended: SessionEnded) -> Verdicts:
        """Its last words are replaced, since later sessions recall them."""
        is_paused = ended.exit_code is not None
        ended.files = self._files() if is_paused else self._accepted
        ended.originals, ended.evidence = self._originals(ended.files), self._named
        self.checkout.reset_to(self.base)
        if not is_paused:
            if not ended.files:
                why = f"({ended.stop}): {clip(ended.message, 300)}"
                self.journal.notice(f"{self.feature.id} has no held-out tests {why}")
            ended.message = "Held-out tests were written." if ended.files else "No held-out tests were written."
        return ()

    def _resume(self) -> list[Note]:
        """Lay out what it had written when the run stopped. After a kill there is no record of that."""
        paused = self.journal.last(SessionEnded, self.session)
        lay_over(self.checkout.root, (paused and paused.files) or (self.task.draft and self.task.draft.files) or {})
        return [Note(self.kit.prompt("held_out_resumed"))] if self.journal.last(SessionStarted, self.session) else []

    def _files(self) -> dict[str, str]:
        root = self.checkout.root
        new = [path for path in self._untracked() if path not in self._made_by_init and not is_litter(root, path)]
        plain = [
            path
            for path in (*new, *self.checkout.repo.paths("ls-files", "--modified"))
            if (root / path).is_file() and not (root / path).is_symlink()
        ]
        kept = [path for path in plain if (root / path).stat().st_size <= LARGEST_FILE]
        return {path: as_text((root / path).read_bytes()) for path in kept if not self._only_tests.reason(path)}

    def _originals(self, files: Mapping[str, str]) -> dict[str, str]:
        return {path: as_text(data) for path in files if (data := self.checkout.repo.content(self.frozen, path))}

    def _untracked(self) -> list[str]:
        return self.checkout.repo.paths("ls-files", "--others", "--exclude-standard")
