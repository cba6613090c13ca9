"""The files of one session: how they are laid out, proven and saved."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pawl.core.errors import ToolError
from pawl.core.events import Guarded, SessionEnded, WorkRefused
from pawl.core.hooks import Ask, Context, Doubt, Note
from pawl.core.redact import redact
from pawl.core.spans import span
from pawl.core.text import some
from pawl.features.feature import Feature
from pawl.proof.candidate import Candidate, NewTests, Occasion
from pawl.proof.guarantees import not_installed
from pawl.proof.lost import followed_evidence
from pawl.proof.protection import FeatureProtection
from pawl.proof.results import split_id
from pawl.proof.stage import MAY_INSIST, Judgement, Stage, prove
from pawl.proof.stages import GUARANTEES, stages_of
from pawl.runner import briefing
from pawl.runner.phase import Brief, Phase, Task
from pawl.runner.progress import BUILD, TESTS, Output, Progress
from pawl.runner.ruling import held_out_of, referee, with_rulings
from pawl.runner.site import Site
from pawl.runner.store import saved_ref
from pawl.session.admissions import assumed, left_undone
from pawl.session.assignment import Assignment, Claim, Verdicts, run_target
from pawl.session.subagents import conversation_of
from pawl.workspace import globs
from pawl.workspace.app import AppShell
from pawl.workspace.checkout import SetUpFailed
from pawl.workspace.files import Files
from pawl.workspace.git_files import shared_settings
from pawl.workspace.packages.ecosystem import Change
from pawl.workspace.services import services_of
from pawl.workspace.untracked import is_cache
from pawl.workspace.worktree import SAVED_WORK


class Work:
    """Protected files are compared with `frozen`: the base, and the tests that an earlier phase wrote."""

    def __init__(self, site: Site, phase: Phase, progress: Progress, task: Task, session: str) -> None:
        self.site, self.phase, self.progress, self.task, self.session = site, phase, progress, task, session
        self.checkout, self.base, self.journal = site.bench.checkout, site.bench.base, site.runtime.journal
        self.kit, self.feature, earlier = site.runtime.kit, task.feature, progress.work
        self.tests = (earlier.saved if earlier.phase == TESTS else earlier.tests) if earlier else None
        self.frozen, conflicts = site.lay_on_base(self.tests)
        self.checkout.reset_to(self.base, self.frozen)
        opened = replace(self.feature, may_change=(*self.feature.may_change, *map(globs.literal, conflicts)))
        writes_tests = phase.writes == "tests" or phase.sealed or self.feature.traits.may_edit_tests
        self.protection = FeatureProtection(
            self.kit,
            self.checkout.repo,
            self.frozen,
            site.bench.runner(opened),
            opened,
            self.checkout.seeds.unwatched,
            writes_tests,
            site.unwritten if writes_tests else (),
        )

    def brief(self) -> Brief:
        return given if isinstance(given := self.phase.prompt(self.task), Brief) else Brief(str(given))

    def briefed(self, assignment: Assignment, brief: Brief, feature: Feature) -> Assignment:
        messages = [Note(each.text, each.id) for each in self.progress.feedback if each.kind == "message"]
        declared = self.kit.offered_for_feature("dispute_tests")
        assignment = replace(assignment, prompt=brief.text, files=brief.files, messages=messages, declared=declared)
        if brief.files:
            return assignment
        if self.continued:
            earlier, notes = conversation_of(self.journal, self.continued.session), self._landed_since(self.continued)
            return replace(assignment, earlier=earlier, notes=[*assignment.notes, *notes])
        return briefing.brief(self.kit, assignment, self.checkout.repo, feature, brief.tests, brief.failure)

    def _landed_since(self, read: Output) -> list[Note]:
        repo = self.checkout.repo
        then = read.saved and repo.resolve(f"{read.saved}^")
        changed = repo.changes(then, self.base) if then and then != self.base else ()
        return (
            [Note(f"Other work has landed since you read the code. It changed: {some(changed, 20)}")] if changed else []
        )

    @cached_property
    def continued(self) -> Output | None:
        """The session that this one goes on from. One that stopped for the user, or under other words, is too old."""
        known = {**self.progress.outputs, **self.progress.drafts}
        for each in filter(
            None, map(known.get, self.phase.continues if self.checkout.settings.engine.is_pawls else ())
        ):
            is_current = (each.run, each.rung) == (self.journal.id, self.progress.climbed)
            if is_current and each.stop in ("done", "disputed") and each.files is None:
                return each
        return None


class OpenWork(Work):
    """Work that is saved under a ref, and that later phases build on."""

    def assign(self) -> Assignment:
        self.ref = saved_ref(self.checkout.repo, self.journal, self.feature.id, self.session)
        self._objections = defaultdict[str, list[str]](list)  # by stage; a sub-agent's claim can add to them too
        for denial in [each for each in self.journal.all(Guarded, self.session) if each.action == "deny"]:
            self._objections[denial.guard].append(denial.text)
        self._accepted: tuple[Claim, Judgement] | None = None
        self._git_settings = shared_settings(self.checkout.user)
        self._red = {} if self.phase.writes == "tests" else self._failing_evidence()
        self._scope = self.phase.writes if isinstance(self.phase.writes, tuple) else ()
        notes = self._lay_out()
        self.task.failure = redact(next(iter(self._red.values()), ""))
        self.task.is_continued = bool(self.continued and self.continued.phase == self.phase.name)
        self._brief = brief = self.brief()
        tools = self.kit.offered_for_feature(*(["dispute_tests"] if brief.may_dispute else []))
        assignment = replace(
            self.site.assignment(self.session, self.phase.name, tools, sealed=False, steps=brief.max_steps),
            protection=self.protection,
            run_tests=self.run_tests,
            install=self.install,
            judge=self.judge,
            finish=self.finish,
            changes=self.checkout.changed_paths,
            notes=notes,
            scopes=[self._scope] if self._scope else (),
        )
        return self.briefed(assignment, brief, self.feature)

    def _failing_evidence(self) -> dict[str, str]:
        """Tests that were seen to fail on another base are run again, since other work may have made them pass."""
        earlier = self.progress.work
        if not (earlier and self.tests and self.feature.traits.needs_red):
            return self.site.red
        if earlier.red and self.checkout.repo.resolve(f"{self.tests}^") == self.base:
            return dict(earlier.red)
        with self.task.runner.shell() as shell:
            return self.task.runner.unmet(shell, self.feature)

    def _lay_out(self) -> list[Note]:
        """The session's own work if it has begun, or else its draft, or else what the phases before it have left."""
        earlier = self.progress.work.saved if self.progress.work else None
        self._start, conflicts = (self.frozen, []) if earlier == self.tests else self.site.lay_on_base(earlier)
        paused = [end.saved for end in self.journal.all(SessionEnded, self.session) if end.saved]
        if own := next(filter(self.checkout.repo.resolve, [self.ref, *paused[-1:]]), None):
            tree, conflicts = self.site.lay_on_base(own)
        elif self.task.draft and self.task.draft.saved:
            tree, conflicts = self._carried_over(self.task.draft, earlier)
        else:
            tree = self._start
        self.checkout.reset_to(self.base, tree)
        notes = [Note(failed)] if (failed := self._install_manifests(tree)) else []
        if self.site.runtime.was_cut_off(self.session) and not self.checkout.holder_recovered:
            kept = some(self.checkout.repo.changes(self._start, tree), 20)
            notes.append(Note(self.kit.prompt("files_gone", kept=kept or "none")))
        notes += [Note(flag.text) for flag in assumed(self.feature.assumptions, "plan")]
        if self.checkout.settings["serve"]:
            names = ["serve"] if self.checkout.settings.engine.is_pawls else []  # other agents have their own shell
            names += ["setup_serve"] if self.feature.traits.sets_up else []
            notes += [Note(self.kit.prompt(name), name) for name in names]
        if services := services_of(self.checkout.settings):
            listed = "; ".join(f"{each.name} ({', '.join(each.env) or 'no variables'})" for each in services)
            notes.append(Note(self.kit.prompt("services", services=listed), "services"))
        if conflicts:
            notes.append(Note(f"The files have moved on. Resolve the conflict markers in: {some(conflicts)}"))
        return notes

    def _carried_over(self, draft: Output, earlier: str | None) -> tuple[str, list[str]]:
        """Where an earlier phase has been done again, what the draft added to the old work is put on the new."""
        tree, conflicts = self.site.lay_on_base(draft.saved)
        if draft.on == earlier:
            return tree, conflicts
        repo = self.checkout.repo
        old, new = (repo.store(each, self.base, "Tests") for each in (self.site.lay_on_base(draft.on)[0], self._start))
        tree, more = self.checkout.merge(new, repo.store(tree, old, f"{SAVED_WORK}{self.feature.id}"))
        return tree, sorted({*conflicts, *more})

    @span("claim")
    def judge(self, ctx: Context, claim: Claim) -> Verdicts:
        """Whatever a phase's file says, only work that has passed the whole proof can land."""
        feature, new_tests = self.feature, NewTests()
        occasion: Occasion = "build" if BUILD in (self.phase.name, *self.progress.outputs) else "draft"
        if claim.no_test and self._brief.may_skip_tests:
            occasion, feature = "build", replace(feature, kind="change")
        elif occasion == "draft" and self.phase.writes == "tests":
            draft = self.task.draft
            kept = draft.evidence if draft and draft.stop != "revised" else ()
            # Where the user wrote the evidence, a dispute is about other tests, and the evidence stays theirs.
            named = self._named_tests(claim, required=not kept) if self.task.needs_tests else []
            occasion, new_tests = "tests", NewTests(named, self.site.unwritten, kept)
        if occasion == "build":
            named = self._named_tests(claim) if feature.traits.sets_up and (claim.evidence or not feature.check) else []
            feature = replace(feature, status="done", evidence=tuple(dict.fromkeys([*feature.evidence, *named])))
        judgement, notes = self._prove(feature, claim, occasion, new_tests, stages_of(self.kit, lambda: ctx))
        if judgement.candidate.left_out:
            self.journal.notice(f"Left out of the commit: {some(judgement.candidate.left_out)}", self.session)
        self._accepted = None if judgement.denial else (claim, judgement)
        if judgement.denial and not self.checkout.repo.changes(self._start, judgement.candidate.tree):
            notes = [*notes, ("checkout", Note(self.kit.prompt("unchanged")))]
        planned = assumed(feature.assumptions, "plan") if occasion == "build" and self._accepted else []
        return [*judgement.for_the_model(), *notes, *(("admissions", flag) for flag in planned)]

    def _prove(
        self, feature: Feature, claim: Claim, occasion: Occasion, new_tests: NewTests, stages: Sequence[Stage]
    ) -> tuple[Judgement, Verdicts]:
        """Save the work, try it with nothing else in the tree, and hand it back to the session."""
        bench, tree, notes = self.site.bench, self.checkout.save(), []
        changed = self.checkout.repo.changes(self._start, tree) if self._scope else {}
        if strayed := [path for path in changed if not globs.matches(self._scope, path)]:
            tree = self.checkout.repo.with_paths(tree, self._start, strayed)
            notes.append(
                Note(f"This phase may write only {some(self._scope)}, so these were put back: {some(strayed)}")
            )
        progress = with_rulings(self.progress, self.journal, self.session)
        held_out = replace(
            held_out_of(progress, self.checkout, feature), referee=referee(self.site, progress, self.session)
        )
        undone = [flag.text for flag in left_undone(claim.unmet, BUILD)]
        guesses = [*assumed(feature.assumptions, "plan"), *assumed(claim.assumptions, BUILD)]
        earlier = [text for kind, text in progress.flags if kind in ("assumed", "incomplete")]
        candidate = Candidate(
            [feature],
            bench,
            tree,
            occasion,
            claim.summary,
            self.protection,
            self._objections,
            admissions=[*earlier, *undone, *(flag.text for flag in guesses)],
            left_undone=undone,
            new_tests=new_tests,
            held_out=[held_out],
            red=self._red,
        )
        bench.touched()
        if occasion == "build" and bench.is_slow:
            self.site.runtime.slow_proofs.add(feature.id)
        try:
            removed = [path for path in bench.reset_to(tree) if not is_cache(self.checkout.root / path)]
            judgement = prove(candidate, stages)
            tree = judgement.candidate.tree
        finally:
            self.site.runtime.slow_proofs.discard(feature.id)
            bench.reset_to(tree)
            bench.touched()
            self.checkout.track(self.ref)
        if judgement.denial:
            self._note_denial(judgement)
            notes += [Note(f"No commit would hold these, so they were removed: {some(removed)}")] if removed else []
        return judgement, [("checkout", note) for note in notes]

    def _note_denial(self, judgement: Judgement) -> None:
        stage = judgement.verdicts[-1][0]
        self._objections[stage.name].append(judgement.denial)
        if stage.sends_back:
            commit = self.checkout.repo.store(judgement.candidate.tree, self.base, f"{SAVED_WORK}{self.feature.id}")
            text = redact(judgement.denial.removesuffix(MAY_INSIST).strip())
            self.journal.write(WorkRefused(self.feature.id, stage.name, text, commit))

    def _named_tests(self, claim: Claim, required: bool = True) -> list[str]:
        """The tests among the model's `evidence`. It need name none where the list does."""
        tests = list(dict.fromkeys(filter(self.task.runner.suite.is_test, map(str.strip, claim.evidence))))
        if required and not tests and not self.task.tests:
            raise ToolError(
                "Name the test files that you wrote: call complete_task with `evidence`. "
                "Name tests that sit in a source file by id, as in `src/lib.rs::tests::adds`."
            )
        files = Files(self.checkout.root)
        if wrong := next((path for path, _ in map(split_id, tests) if files.namesakes(path)), None):
            raise ToolError(f"`evidence` names {wrong}, which does not exist. {files.suggest(wrong)}")
        return tests

    def run_tests(self, shell: AppShell, target: str | None) -> str:
        """What the tests write does not become part of the work."""
        runner, tree = self.site.bench.runner(self.feature), self.checkout.save()
        if not self.checkout.is_set_up(tree):
            shell.stop()  # the next sandbox is laid out with the new packages
            if failed := self._install_manifests(tree):
                raise ToolError(failed)
        shell.stop_app()  # the tests get a fresh one, as in the proof
        try:
            if (failed := self.checkout.build_failure(tree)) and not self.checkout.build_failure(self.base):
                raise ToolError(f"The build fails. {failed}")
            if target or not (self.feature.evidence or self.feature.check):
                return run_target(runner, shell, target)
            results = runner.run(shell, runner.tests(self.feature))
            unmet = runner.unmet(shell, self.feature, results)
        finally:
            shell.stop_app()  # its database may be about to go
            self.checkout.undo_since(tree)
            self.checkout.track(self.ref)
        counts = results.summary().partition("\n")[0] if results.outcomes else ""
        if unmet:
            raise ToolError(f"{counts}\n{next(iter(unmet.values()))}")
        return f"The evidence passes. {counts}"

    def install(self, change: Change) -> Verdicts:
        """Protected files are put back first, because the package manager reads some of them."""
        judgement, _ = self._prove(self.feature, Claim(""), "draft", NewTests(), GUARANTEES[:1])
        try:
            listed = self.checkout.change_packages(change)
        except ToolError:
            self.checkout.track(self.ref)
            raise
        self.checkout.track(self.ref)
        return [*judgement.for_the_model(), ("packages", Note(listed))]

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

    def finish(self, ended: SessionEnded) -> Verdicts:
        self.checkout.reset_to(self.base)  # which saves the work first
        while self.checkout.dropped:
            self.journal.notice(f"{self.checkout.dropped.pop()} filled the disk, so it was deleted.", self.session)
        ended.saved, ended.tests = self.ref if self.checkout.repo.resolve(self.ref) else None, self.tests
        ended.evidence = list(self.task.draft.evidence if self.task.draft else ())
        if self._accepted:
            self._record(ended, *self._accepted)
        elif ended.stop == "done":  # a tool ended the session in that word, with no claim
            ended.stop = "unproven"
        if changed := {name for name, _ in shared_settings(self.checkout.user).items() ^ self._git_settings.items()}:
            text = f"{some(sorted(changed))} changed during this session. If that was not you, look at it."
            self.journal.notice(text, self.session)
        return ()

    def _record(self, ended: SessionEnded, claim: Claim, judgement: Judgement) -> None:
        candidate = judgement.candidate
        ended.evidence, ended.red, ended.subject = list(candidate.feature.evidence), dict(candidate.red), claim.subject
        if candidate.occasion != "build":
            return
        ended.proof, ended.strength, ended.wrote_tests = judgement.label, candidate.strength, bool(self.site.unwritten)
        ended.stages = [stage.name for stage in judgement.passed if stage.listed]
        ended.doubts, ended.questions = ([each.text for each in judgement.all(kind)] for kind in (Doubt, Ask))
        if candidate.pictures:
            ended.images, ended.mockups = map(self.journal.images.keep, (candidate.pictures, candidate.mockups))
        ended.no_test = candidate.feature.kind != self.site.feature.kind and BUILD not in self.progress.outputs
        ended.test_changes, ended.followed = list(candidate.test_changes), followed_evidence(candidate, candidate.after)
