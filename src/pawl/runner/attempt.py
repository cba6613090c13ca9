"""One attempt at one feature: its phases in turn, until its work is ready to land or something stops it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.events import AttemptStarted, SessionEnded, Told, ToolCalled
from pawl.core.spans import span
from pawl.engines.run import recorded_end, run_session
from pawl.features.feature import Feature
from pawl.features.question import new_question
from pawl.proof.bench import Bench
from pawl.proof.held_out import HeldOut, users_files
from pawl.runner import feedback
from pawl.runner.ladder import Rung
from pawl.runner.lessons import absorbed, lesson
from pawl.runner.phase import Phase, Task, phases_of
from pawl.runner.progress import BUILD, TESTS, Output, Progress
from pawl.runner.sealed_work import SealedWork
from pawl.runner.site import Site
from pawl.runner.store import save, saved_ref
from pawl.runner.work import OpenWork
from pawl.session.assignment import Assignment
from pawl.session.runtime import Runtime
from pawl.workspace.checkout import Checkout
from pawl.workspace.checkouts import Checkouts


@dataclass(frozen=True)
class Attempt:
    feature: Feature
    progress: Progress
    base: str  # the commit that it starts from
    listed: Sequence[Feature]  # the whole list
    rung: Rung
    is_head_start: bool = False

    @property
    def is_returned(self) -> bool:
        """Whether its work has passed, and was sent back when it could not land."""
        return any(each.kind == "refusal" for each in self.progress.news)


class Result(NamedTuple):
    attempt: Attempt
    progress: Progress
    outcome: Literal["satisfied", "ready", "asked", "doubted", "revised", "paused", "failed"]
    output: Output | None = None  # of the session that stopped it
    lesson: str = ""  # for the next attempt


def attempt(runtime: Runtime, checkouts: Checkouts, planned: Attempt) -> Result:
    progress, id = planned.progress, planned.feature.id
    if progress.question:  # a kill kept it from the list
        return Result(planned, progress, "asked")
    with span("attempt", feature=id), checkouts.lease(planned.base, id) as checkout:
        site = open_site(runtime, checkout, planned)
        held_out = HeldOut(site.feature, users_files(checkout, site.feature))  # a bad entry is refused before any spend
        if site.already_passes and not held_out.run(checkout):
            return Result(planned, progress, "satisfied")
        if planned.is_head_start and not _writes_tests_next(site, progress):
            return Result(planned, progress, "paused")
        progress = _unless_overtaken(site, progress)
        runtime.journal.write(AttemptStarted(id, progress.attempt, *planned.rung, dict(progress.wording)))
        while True:
            if (work := progress.work) and _needs_consent(site, work):
                return Result(planned, progress, "doubted", work, lesson(site, work))
            if not (phase := next_phase(site, progress)):
                return Result(planned, progress, "ready")
            if planned.is_head_start and phase.name != TESTS:
                return Result(planned, progress, "paused")
            progress, output = run_phase(site, phase, progress)
            if output.stop == "done" or (phase.sealed and output.stop not in ("refused", "revised")):
                progress = progress.with_output(output)
            elif output.stop == "disputed" and not any(each.kind == "dispute" for each in progress.feedback):
                progress = feedback.disputed(progress, output)
            elif output.stop == "asked":
                return Result(planned, save(runtime.journal, id, _asked(site, progress, output)), "asked")
            elif output.stop == "revised":
                return Result(planned, progress, "revised")
            else:
                return Result(planned, progress, "failed", output, lesson(site, output))
            save(runtime.journal, id, progress)


def open_site(runtime: Runtime, checkout: Checkout, planned: Attempt) -> Site:
    """See what passes before any work."""
    bench = Bench(runtime.kit, checkout, planned.listed, planned.base)
    if bench.before.problem and not any(each.traits.sets_up and each.status != "done" for each in planned.listed):
        raise PawlError(bench.before.problem, "`pawl doctor` checks the set-up without spending anything.")
    site = Site(runtime, bench, planned.feature, planned.rung)
    if planned.feature.rejection and site.already_passes:  # so a rework must change something, and ends as checked
        change = replace(planned.feature, kind="change")
        bench.listed = [change if each.id == change.id else each for each in planned.listed]
        return Site(runtime, bench, change, planned.rung)
    return site


def next_phase(site: Site, progress: Progress) -> Phase | None:
    """Work that has passed its proof needs none of the phases up to the build, which every other feature has."""
    phases = phases_of(site.runtime.kit)
    build = [phase.name for phase in phases].index(BUILD)
    for phase in phases[build + 1 :] if BUILD in progress.outputs else phases:
        if phase.name not in progress.outputs and (phase.name == BUILD or phase.wanted(_task(site, phase, progress))):
            return phase
    return None


def run_phase(site: Site, phase: Phase, progress: Progress) -> tuple[Progress, Output]:
    """A session that the journal shows as over is not repeated."""
    runtime, journal, id = site.runtime, site.runtime.journal, site.feature.id
    session = progress.session_id(id, phase.name)
    begun = Output(
        phase.name, session, journal.id, rung=progress.climbed, on=progress.work.saved if progress.work else None
    )
    if not (ended := recorded_end(runtime, session)):
        ref = None if phase.sealed else saved_ref(site.bench.checkout.repo, journal, id, session)
        draft = progress.drafts.get(phase.name) or begun
        save(journal, id, replace(progress, begun=replace(begun, saved=ref, evidence=draft.evidence)))
        given = assignment(site, phase, progress)
        with span("session", phase.name):
            ended = run_session(runtime, given)
    output = _output(begun, phase, ended)
    progress, output = absorbed(site, feedback.with_messages(runtime.kit, journal, progress, id), output)
    if output.phase == BUILD:
        progress = feedback.heard(progress, journal.all(Told))
    return replace(progress, begun=None if phase.sealed else output), output


def assignment(site: Site, phase: Phase, progress: Progress) -> Assignment:
    """Lay the phase's files out, and say what its session is to do with them."""
    session, task = progress.session_id(site.feature.id, phase.name), _task(site, phase, progress)
    return (SealedWork if phase.sealed else OpenWork)(site, phase, progress, task, session).assign()


def _writes_tests_next(site: Site, progress: Progress) -> bool:
    return bool((phase := next_phase(site, progress)) and phase.name == TESTS)


def _unless_overtaken(site: Site, progress: Progress) -> Progress:
    """Tests that conflict with what has landed since go back to their writer, unless a builder has begun."""
    tests = progress.work
    if not (tests and tests.phase == TESTS) or progress.begun or progress.drafts:
        return progress
    return feedback.overtaken(progress) if site.lay_on_base(tests.saved)[1] else progress


def _task(site: Site, phase: Phase, progress: Progress) -> Task:
    return Task(site.bench, site.feature, progress, phase.name, site.unwritten)


def _output(begun: Output, phase: Phase, ended: SessionEnded) -> Output:
    """A test writer that made the change itself has done the build."""
    output = begun.ended_as(ended)
    return replace(output, phase=BUILD if ended.no_test else phase.name, files=ended.files if phase.sealed else None)


def _needs_consent(site: Site, work: Output) -> bool:
    question = feedback.consent_question(site.runtime.kit, work)
    return bool(question) and not ((answered := site.feature.answered(question)) and answered.is_yes)


def _asked(site: Site, progress: Progress, output: Output) -> Progress:
    call = site.runtime.journal.last(ToolCalled, output.session)
    options = call.arguments.get("options") if call and call.name == "ask_user" else None
    question = new_question(output.message, options or ())
    return replace(progress.with_draft(output), question=question, asker=output.phase)
