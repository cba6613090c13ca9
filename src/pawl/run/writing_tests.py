"""The first session on a feature that has no test yet. It ends when its tests have been seen failing."""

from collections.abc import Sequence

from pawl.core.errors import ToolError
from pawl.core.events import SessionEnded
from pawl.features.protection import FeatureProtection
from pawl.features.results import overlap, split_id
from pawl.run.feature_task import FeatureTask
from pawl.session.session import Session


class WriteTests(FeatureTask):
    role = "tests"
    written: Sequence[str] = ()

    def assignment(self) -> str:
        text = self.kit.prompt("write_tests", id=self.feature, description=self.subject.description)
        return f"{text}\nThe list asks for these by name: {', '.join(self.unwritten)}" if self.unwritten else text

    def own_files(self, base: str) -> list[str]:
        """The files of the tests that it must write, and those that it is correcting."""
        return [*(split_id(test)[0] for test in self.unwritten), *self.repo.changes(self.tree.start.head, base)]

    def judge(self, session: Session, summary: str, evidence: Sequence[str]) -> None:
        self.undo_forbidden(session)
        proof, tests = self.proof(), self.named_tests(evidence)
        changed = self.repo.changes(self.tree.start.head, work := self.tree.snapshot())
        self._require_only_additions(work)
        with self.tree.lend(), proof.shell() as shell:
            results = proof.run(shell, tests)
        if results.problem:
            raise ToolError(results.problem)
        for test in tests:
            if test in self.subject.evidence and test not in self.unwritten:
                continue  # the user's own
            if not any(overlap(split_id(test)[0], path) for path in changed):
                raise ToolError(
                    f"{test} is not a test that you wrote. Name your own, in files that git does not ignore."
                )
            if not any(overlap(test, failed) for failed in results.failures):
                why = results.unmet([test]).get(
                    test, f"{test} already passes, so it cannot show that the feature works."
                )
                raise ToolError(f"{why}\nEach piece of evidence must run, and fail for want of the feature.")
            if skipped := [
                id for id, outcome in results.outcomes.items() if outcome == "skipped" and overlap(test, id)
            ]:
                raise ToolError(f"{skipped[0]} is skipped, so it could never count as passing. Remove the skip.")
        self.written = tests

    def _require_only_additions(self, work: str) -> None:
        """A file that was opened for a new test may hold older ones, which must stand."""
        head = self.tree.start.head
        for path in FeatureProtection(self.kit, self.repo, head, self.proof(), self.subject).violations(work):
            lines = iter(self.repo.content(work, path).splitlines())
            if not all(line in lines for line in self.repo.content(head, path).splitlines()):
                raise ToolError(f"You may only add lines to {path}. Put back those that you changed or removed.")

    def settle(self, session: Session, ended: SessionEnded) -> None:
        ended.evidence = list(self.written)
        super().settle(session, ended)
