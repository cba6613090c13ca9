"""A checkout in use for one attempt, and the work of the session that is going on in it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pawl.core.errors import PawlError, ToolError
from pawl.core.events import Guarded, SessionEnded, SessionStarted
from pawl.core.hooks import Deny, Flag, Note, Verdict
from pawl.core.settings import Settings
from pawl.core.text import some
from pawl.core.tools import Tool
from pawl.features.feature import Feature
from pawl.proof.baseline import Baseline
from pawl.proof.candidate import Candidate, Stage
from pawl.proof.evidence import Proof
from pawl.proof.lost import followed_evidence
from pawl.proof.protection import FeatureProtection
from pawl.proof.stages import STAGES, not_installed, protected_files, prove
from pawl.runner.history import Attempt, guarded, saved_ref
from pawl.session.admissions import admissions, assumed
from pawl.session.assignment import Assignment, Claim, Judge, Verdicts, run_target
from pawl.session.runtime import Runtime
from pawl.workspace.app import AppShell
from pawl.workspace.checkout import Checkout, SetUpFailed
from pawl.workspace.git_files import shared_settings
from pawl.workspace.globs import literal
from pawl.workspace.packages.adding import Change
from pawl.workspace.untracked import is_cache
from pawl.workspace.worktree import SAVED_WORK

# What these flag may be mended before the next claim, so it counts only for work that is accepted.
ASKED_AGAIN = ("substance", "old_tests", "helpers", "special_cases", "stubs", "size", "untested", "strength", "serve")


def _of_rejected_work(verdicts: Verdicts) -> Iterator[tuple[str, Verdict]]:
    """A kit's stage is asked again too, so its flag is only advice until the work is accepted."""
    for stage, verdict in verdicts:
        is_kits = stage not in (*STAGES, "strength", "held_out")
        if is_kits and isinstance(verdict, Flag):
            yield stage, Note(verdict.text)
        elif stage not in ASKED_AGAIN or isinstance(verdict, Deny):
            yield stage, verdict


class Workbench:
    """The checkout must show the attempt's base, whose baseline is measured if it is not known."""

    def __init__(self, runtime: Runtime, checkout: Checkout, attempt: Attempt) -> None:
        self.runtime, self.checkout, self.attempt = runtime, checkout, attempt
        self.provider = runtime.providers.named(attempt.rung.model)
        self.baseline = Baseline(checkout, self.proof(), attempt.base)
        self.before = self.baseline.survey()
        if self.before.problem and not any(each.kind == "setup" and each.status != "done" for each in attempt.listed):
            raise PawlError(self.before.problem, "`pawl doctor` checks the set-up without spending anything.")
        self.unwritten = self.proof().unwritten(attempt.feature)
        self.needs_tests = self.proof().needs_tests(attempt.feature)
        self.red = self._failing_evidence(attempt.feature)

    def proof(self, changed: Feature | None = None) -> Proof:
        """Over the list as it is, or as it would be with one feature `changed`."""
        listed = [changed if changed and each.id == changed.id else each for each in self.attempt.listed]
        return Proof(self.checkout.root, self.checkout.settings, listed)

    def lay_on_base(self, ref: str | None) -> tuple[str, list[str]]:
        """The tree of the base with saved work on it, and the files in which the two conflict."""
        base = self.attempt.base
        return self.checkout.merge(base, ref) if ref else (self.checkout.repo.tree(base), [])

    def _failing_evidence(self, feature: Feature) -> dict[str, str] | None:
        """Why each piece of evidence fails before any work. None if there is nothing that has to fail."""
        proof = self.proof()
        if feature.kind == "change" or not proof.is_runnable(feature) or self.unwritten:
            return None
        with proof.shell() as shell:
            # The baseline may be from an earlier run, so passing there is not enough to call a feature done.
            red = proof.unmet_in(shell, feature, self.before) or proof.unmet(shell, feature)
        if skipped := [item for item, why in red.items() if why.startswith("Skipped")]:
            fix = "Unless building the feature lifts the skip, remove it, or list the file under `may_change`."
            self.runtime.journal.notice(
                f"{skipped[0]} is skipped rather than failing, and sessions may not edit it. {fix}"
            )
        return red


class Work:
    """`tests` is the ref of the tests that an earlier session wrote. Protected files are compared with those."""

    def __init__(self, bench: Workbench, session: str, feature: Feature, tests: str | None, writes_tests: bool) -> None:
        self.bench, self.session, self.feature, self.tests = bench, session, feature, tests
        self.checkout, self.base, self.journal = bench.checkout, bench.attempt.base, bench.runtime.journal
        self.ref = saved_ref(self.checkout.repo, self.journal, feature.id, session)
        self.frozen, conflicts = bench.lay_on_base(tests)
        self.checkout.show(self.base, self.frozen)
        opened = replace(feature, may_change=(*feature.may_change, *map(literal, conflicts)))
        self.protection = FeatureProtection(
            bench.runtime.kit,
            self.checkout.repo,
            self.frozen,
            bench.proof(opened),
            opened,
            self.checkout.seeds.unwatched,
            writes_tests,
            bench.unwritten if writes_tests else (),
        )
        self.rejections = Counter(each.guard for each in self.journal.all(Guarded, session) if each.action == "deny")
        self.red: dict[str, str] = {}  # how the evidence was seen to fail
        self._accepted: tuple[Claim, Candidate] | None = None
        self._git_settings = shared_settings(self.checkout.user)

    def assign(self, role: str, tools: Sequence[Tool], judge: Judge, earlier: SessionEnded | None) -> Assignment:
        """Lay out the work that the session has done already, or else that of `earlier`. The caller adds the prompt."""
        paused = [end.saved for end in self.journal.all(SessionEnded, self.session) if end.saved]
        if saved := next(filter(self.checkout.repo.resolve, [self.ref, *paused[-1:]]), None):
            tree, conflicts = self.bench.lay_on_base(saved)
        else:
            tree, conflicts = self._carry_over(earlier) if earlier and earlier.saved else (self.frozen, [])
        self.checkout.show(self.base, tree)
        notes = [Note(failed)] if (failed := self._install_manifests(tree)) else []
        notes += [Note(flag.text) for flag in assumed(self.feature.assumptions, "plan")]
        if self.checkout.settings["serve"]:
            names = ["serve"] if self.checkout.settings["engine"] == "api" else []  # other agents have their own shell
            names += ["setup_serve"] if self.feature.kind == "setup" else []
            notes += [Note(self.bench.runtime.kit.prompt(name), name) for name in names]
        if conflicts:
            notes.append(Note(f"The files have moved on. Resolve the conflict markers in: {some(conflicts)}"))
        settings, rung = self.checkout.settings, self.bench.attempt.rung
        return Assignment(
            self.session,
            role,
            "",
            tools,
            self.bench.provider,
            self.checkout.root,
            Settings({**settings.values, "model": rung.model, "effort": rung.effort}, settings.sandbox),
            self.protection,
            self.run_tests,
            self.install,
            judge,
            self.finish,
            self.checkout.changed_paths,
            self.feature.id,
            notes,
            suite_seconds=self.bench.before.seconds,
            earlier_questions=len(self.feature.answers),
        )

    def _carry_over(self, earlier: SessionEnded) -> tuple[str, list[str]]:
        """After a dispute, what the builder added to the first tests is put on the second."""
        tree, conflicts = self.bench.lay_on_base(earlier.saved)
        if earlier.tests == self.tests:
            return tree, conflicts
        repo = self.checkout.repo
        first, second = (
            repo.store(each, self.base, "Tests") for each in (self.bench.lay_on_base(earlier.tests)[0], self.frozen)
        )
        tree, more = self.checkout.merge(second, repo.store(tree, first, f"{SAVED_WORK}{self.feature.id}"))
        return tree, sorted({*conflicts, *more})

    def prove(self, feature: Feature, claim: Claim, stages: Mapping[str, Stage]) -> Verdicts:
        """Save the work, try it with nothing else in the tree, and hand it back to the session."""
        candidate, verdicts = self._try(feature, claim, stages)
        if candidate.left_out:
            self.journal.notice(f"Left out of the commit: {some(candidate.left_out)}", self.session)
        if any(isinstance(verdict, Deny) for _, verdict in verdicts):
            self._accepted = None
            return list(_of_rejected_work(verdicts))
        self._accepted = claim, candidate
        planned = assumed(feature.assumptions, "plan") if candidate.after else []
        return [*verdicts, *(("admissions", flag) for flag in planned)]

    def _admissions(self, claim: Claim) -> list[str]:
        """The planner's, the test writer's and the claim's own."""
        writers = {each.session for each in self.journal.all(SessionStarted) if each.role == "tests"}
        earlier = [each for each in guarded(self.journal, self.feature.id) if each.session in writers]
        own = [*assumed(self.feature.assumptions, "plan"), *admissions(claim, "build")]
        return [*(each.text for each in earlier if each.guard == "admissions"), *(flag.text for flag in own)]

    def _try(self, feature: Feature, claim: Claim, stages: Mapping[str, Stage]) -> tuple[Candidate, Verdicts]:
        bench, tree = self.bench, self.checkout.save()
        candidate = Candidate(
            [feature], bench.attempt.listed, self.checkout, self.base, tree, bench.baseline, bench.before, claim.summary
        )
        candidate.admissions = self._admissions(claim)
        candidate.protection, candidate.rejections, candidate.red = self.protection, self.rejections, self.red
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
        return candidate, verdicts

    def run_tests(self, shell: AppShell, target: str | None) -> str:
        """What the tests write does not become part of the work."""
        proof, tree = self.bench.proof(self.feature), self.checkout.save()
        if not self.checkout.is_set_up(tree):
            shell.stop()  # the next sandbox is laid out with the new packages
            if failed := self._install_manifests(tree):
                raise ToolError(failed)
        shell.stop_app()  # the tests get a fresh one, as in the proof
        try:
            if target or not (self.feature.evidence or self.feature.check):
                return run_target(proof, shell, target)
            results = proof.run(shell, proof.tests(self.feature))
            unmet = proof.unmet(shell, self.feature, results)
        finally:
            shell.stop_app()  # its database may be about to go
            self.checkout.undo_since(tree)
            self.checkout.track(self.ref)
        counts = results.summary().partition("\n")[0] if results.outcomes else ""
        if unmet:
            raise ToolError(f"{counts}\n{next(iter(unmet.values()))}")
        return f"The evidence passes. {counts}"

    def _install_manifests(self, tree: str) -> str:
        """Hand `tree` to the session with its packages installed. Returns what it should hear if that fails."""
        failed = ""
        try:
            if not self.checkout.is_set_up(tree):
                self.checkout.set_up(self.base, tree)
        except SetUpFailed as error:
            failed = not_installed(error)
        self.checkout.track(self.ref)  # not after an interruption, when the files may not be the work
        return failed

    def install(self, change: Change) -> Verdicts:
        """Protected files are put back first, because the package manager reads some of them."""
        _, verdicts = self._try(self.feature, Claim(""), {"protection": protected_files})
        try:
            listed = self.checkout.change_packages(change)
        except ToolError:
            self.checkout.track(self.ref)
            raise
        self.checkout.track(self.ref)
        return [*verdicts, ("packages", Note(listed))]

    def finish(self, ended: SessionEnded) -> Verdicts:
        self.checkout.show(self.base)  # which saves the work first
        while self.checkout.dropped:
            self.journal.notice(f"{self.checkout.dropped.pop()} filled the disk, so it was deleted.", self.session)
        ended.saved = self.ref if self.checkout.repo.resolve(self.ref) else None
        ended.tests = self.tests
        if self._accepted:
            self._record(ended, *self._accepted)
        elif ended.stop == "asked":
            ended.evidence, ended.red = list(self.feature.evidence), self.red
        elif ended.stop == "done":  # a tool ended the session in that word, with no claim
            ended.stop = "unproven"
        if changed := {name for name, _ in shared_settings(self.checkout.user).items() ^ self._git_settings.items()}:
            text = f"{some(sorted(changed))} changed during this session. If that was not you, look at it."
            self.journal.notice(text, self.session)
        return ()

    def _record(self, ended: SessionEnded, claim: Claim, candidate: Candidate) -> None:
        feature = candidate.feature
        ended.evidence, ended.red, ended.subject = list(feature.evidence), candidate.red, claim.subject
        if candidate.after:  # else only its tests are written
            ended.proof, ended.wrote_tests = candidate.label, bool(self.bench.unwritten)
            ended.strength = candidate.strength
            ended.stages = candidate.passed
            if candidate.pictures:
                ended.images, ended.mockups = map(self.journal.images.keep, (candidate.pictures, candidate.mockups))
            ended.no_test = feature.kind != self.bench.attempt.feature.kind
            ended.test_changes, ended.followed = candidate.test_changes, followed_evidence(candidate, candidate.after)

    def named_tests(self, claim: Claim, required: bool = True) -> list[str]:
        """The tests among the model's `evidence`. It need name none where the list does."""
        proof = self.bench.proof(self.feature)
        tests = list(dict.fromkeys(filter(proof.suite.is_test, map(str.strip, claim.evidence))))
        if required and not tests and not proof.tests(self.feature):
            raise ToolError(
                "Name the test files that you wrote: call complete_task with `evidence`. "
                "Name tests that sit in a source file by id, as in `src/lib.rs::tests::adds`."
            )
        return tests
