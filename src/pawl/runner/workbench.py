"""A checkout in use for one attempt, and the work of the session that is going on in it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pawl.core.errors import PawlError, ToolError
from pawl.core.events import Guarded, SessionEnded
from pawl.core.hooks import Deny, Note
from pawl.core.text import some
from pawl.core.tools import Tool
from pawl.features.feature import Feature
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate, Stage
from pawl.proof.evidence import Proof
from pawl.proof.protection import FeatureProtection, literal
from pawl.proof.stages import protected_files, prove
from pawl.runner.history import Attempt, saved_ref
from pawl.session.assignment import Assignment, Judge, Verdicts, run_target
from pawl.session.runtime import Runtime
from pawl.workspace.checkout import Checkout
from pawl.workspace.git_files import shared_settings
from pawl.workspace.packages.detection import install_package
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import is_cache


class Workbench:
    """The checkout must show the attempt's base, whose baseline is measured if it is not known."""

    def __init__(self, runtime: Runtime, checkout: Checkout, attempt: Attempt) -> None:
        self.runtime, self.checkout, self.attempt = runtime, checkout, attempt
        self.baseline = Baseline(checkout, self.proof(), attempt.base)
        self.before = self.baseline.survey()
        if self.before.problem and not any(each.kind == "setup" and each.status != "done" for each in attempt.listed):
            raise PawlError(self.before.problem, "`pawl doctor` checks the set-up without spending anything.")

    def proof(self, changed: Feature | None = None) -> Proof:
        """Over the list as it is, or as it would be with one feature `changed`."""
        listed = [changed if changed and each.id == changed.id else each for each in self.attempt.listed]
        return Proof(self.checkout.root, self.checkout.settings, listed)

    def lay_on_base(self, ref: str | None) -> tuple[str, list[str]]:
        """The tree of the base with saved work on it, and the files in which the two conflict."""
        base = self.attempt.base
        return self.checkout.merge(base, ref) if ref else (self.checkout.repo.tree(base), [])


class Work:
    """`frozen` is the tree against which protected files are compared, and `opened` are files free of that."""

    def __init__(self, bench: Workbench, session: str, feature: Feature, frozen: str, opened: Iterable[str]) -> None:
        self.bench, self.session, self.feature, self.frozen = bench, session, feature, frozen
        self.checkout, self.base, self.journal = bench.checkout, bench.attempt.base, bench.runtime.journal
        self.ref = saved_ref(self.checkout.repo, self.journal, feature.id, session)
        self.checkout.show(self.base, frozen)
        self.protection = self.protect(
            frozen, replace(feature, may_change=(*feature.may_change, *map(literal, opened)))
        )
        self.rejections = Counter(each.guard for each in self.journal.all(Guarded, session) if each.action == "deny")
        self._git_settings = shared_settings(self.checkout.user)

    def protect(self, tree: str, feature: Feature) -> FeatureProtection:
        kit, checkout = self.bench.runtime.kit, self.checkout
        return FeatureProtection(kit, checkout.repo, tree, self.bench.proof(feature), feature, checkout.seeds.unwatched)

    def assign(
        self, role: str, prompt: str, tools: Sequence[Tool], judge: Judge, carried: str | None = None
    ) -> Assignment:
        """Lay out the work that the session has done already, or else the work that is `carried` over to it."""
        paused = [end.saved for end in self.journal.all(SessionEnded, self.session) if end.saved]
        saved = next(filter(self.checkout.repo.resolve, [self.ref, *paused[-1:], *filter(None, [carried])]), None)
        notes = []
        if saved:
            tree, conflicts = self.bench.lay_on_base(saved)
            self.checkout.show(self.base, tree)
            if conflicts:
                notes.append(Note(f"The repository has moved on. Resolve the conflict markers in: {some(conflicts)}"))
        self.checkout.track(self.ref)
        return Assignment(
            self.session,
            role,
            prompt,
            tools,
            self.bench.runtime.providers.main,
            self.checkout.root,
            self.checkout.settings,
            self.protection,
            self.run_tests,
            self.install,
            judge,
            self.finish,
            self.checkout.changed_paths,
            self.feature.id,
            notes,
        )

    def prove(self, feature: Feature, summary: str, stages: Mapping[str, Stage]) -> Verdicts:
        """Save the work, try it with nothing else in the tree, and hand it back to the session."""
        bench, tree = self.bench, self.checkout.save()
        candidate = Candidate(
            [feature], bench.attempt.listed, self.checkout, self.base, tree, bench.baseline, bench.before, summary
        )
        candidate.protection, candidate.rejections = self.protection, self.rejections
        try:
            removed = [path for path in self.checkout.show(self.base, tree) if not is_cache(self.checkout.root / path)]
            verdicts = list(prove(candidate, stages))
        finally:
            candidate.show()
            self.checkout.track(self.ref)
        rejected_by = [stage for stage, verdict in verdicts if isinstance(verdict, Deny)]
        self.rejections.update(rejected_by)
        if removed and rejected_by:
            verdicts.append(("checkout", Note(f"No commit would hold these, so they were removed: {some(removed)}")))
        return verdicts

    def run_tests(self, shell: Shell, target: str | None) -> str:
        """What the tests write does not become part of the work."""
        proof, tree = self.bench.proof(self.feature), self.checkout.save()
        try:
            if target or not (self.feature.evidence or self.feature.check):
                return run_target(proof, shell, target)
            results = proof.run(shell, proof.tests(self.feature))
            unmet = proof.unmet(shell, self.feature, results)
        finally:
            self.checkout.undo_since(tree)
            self.checkout.track(self.ref)
        counts = results.summary().partition("\n")[0] if results.outcomes else ""
        if unmet:
            raise ToolError(f"{counts}\n{next(iter(unmet.values()))}")
        return f"The evidence passes. {counts}"

    def install(self, name: str) -> Verdicts:
        """Protected files are put back first, because the package manager reads some of them outside the sandbox."""
        verdicts = self.prove(self.feature, "", {"protection": protected_files})
        install_package(self.checkout.root, self.checkout.settings.sandbox, name)
        self.checkout.note_packages()
        return verdicts

    def finish(self, ended: SessionEnded) -> Verdicts:
        self.checkout.show(self.base)  # which saves the work first
        ended.saved = self.ref if self.checkout.repo.resolve(self.ref) else None
        if changed := {name for name, _ in shared_settings(self.checkout.user).items() ^ self._git_settings.items()}:
            text = f"{some(sorted(changed))} changed during this session. If that was not you, look at it."
            self.journal.notice(text, self.session)
        return ()

    def named_tests(self, evidence: Sequence[str]) -> list[str]:
        """The model's `evidence`, joined to the tests that the list names."""
        proof = self.bench.proof(self.feature)
        tests = [*proof.tests(self.feature), *filter(proof.suite.is_test, map(str.strip, evidence))]
        if not tests:
            raise ToolError(
                "Name the test files that you wrote: call complete_task with `evidence`. "
                "Name tests that sit in a source file by id, as in `src/lib.rs::tests::adds`."
            )
        return list(dict.fromkeys(tests))
