"""What an attempt takes over from the one before, which failed, asked a question, or had its feature changed."""

from dataclasses import replace
from itertools import takewhile

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.core.redact import redact
from pawl.core.text import clip, frame
from pawl.features.wording import Wording, changes
from pawl.runner.history import SetAside, guarded, saved_ref
from pawl.runner.workbench import Workbench
from pawl.session.state import TEST_CYCLES

FAILURE_BUDGET, DIFF_BUDGET = 2500, 6000  # characters
TestsAndBuild = tuple[e.SessionEnded | None, e.SessionEnded | None]  # the test writer's work, and the builder's


def written_tests(bench: Workbench) -> e.SessionEnded | None:
    """The session whose tests the failed attempt was trying to pass."""
    failed = bench.attempt.failed
    if not (bench.needs_tests and failed and failed.tests and bench.checkout.repo.resolve(failed.tests)):
        return None
    ends = bench.runtime.journal.all(e.SessionEnded)
    return next((end for end in ends if end.saved == failed.tests and end.stop == "done"), None)


def lesson(bench: Workbench) -> str:
    """The user's own words are in the description already."""
    feature, kit = bench.attempt.feature, bench.runtime.kit
    parts = []
    if feature.kind == "change" and feature.rejection and feature.rejection.kind == "rejected":
        parts.append(kit.prompt("rework"))
    if feature.feedback and any(tool.name == "remember" for tool in kit.offered()) and kit.settings["engine"] == "api":
        parts.append(kit.prompt("feedback"))
    return "\n\n".join(filter(None, [*parts, _failed_attempt(bench)]))


def _failed_attempt(bench: Workbench) -> str:
    """The changes are shown and not laid out, so that a wrong approach is easy to leave behind."""
    failed, kit = bench.attempt.failed, bench.runtime.kit
    if not failed:
        return ""
    detail = []
    if diff := _diff(bench, failed):
        shown = clip(redact(diff), min(DIFF_BUDGET, bench.provider.window // 4))
        detail.append(kit.prompt("retry_changes", diff=frame(shown), ref=failed.saved))
    if failure := _last_failure(bench.runtime.journal, failed.session):
        detail.append(f"Its last failure:\n{frame(clip(failure, FAILURE_BUDGET))}")
    return kit.prompt("retry", stop=failed.stop, message=failed.message, detail="\n\n".join(detail))


def _diff(bench: Workbench, failed: e.SessionEnded) -> str:
    """Without the tests that it was given."""
    repo = bench.checkout.repo
    if not (failed.saved and repo.resolve(failed.saved)):
        return ""
    given = failed.tests if failed.tests and repo.resolve(failed.tests) else None
    before, after = (bench.lay_on_base(ref)[0] for ref in (given, failed.saved))
    return repo.git("diff-tree", "--patch", "--relative", before, after)


def _last_failure(journal: Journal, session: str) -> str:
    """How the tests or the proof last went says more than a later slip, such as an edit that did not match."""
    proving = {call.id for call in journal.all(e.ToolCalled, session) if call.name in TEST_CYCLES}
    results = journal.all(e.ToolFinished, session)
    latest = [result for result in results if result.id in proving][-1:]
    return next((result.text for result in [*latest, *reversed(results)] if result.is_error), "")


def revised_work(bench: Workbench, revised: e.Revised) -> TestsAndBuild:
    """The work is found by its refs, since a killed session records no end."""
    journal, repo, feature = bench.runtime.journal, bench.checkout.repo, bench.attempt.feature
    tests: e.SessionEnded | None = None
    built: e.SessionEnded | None = None
    for event in takewhile(lambda each: each is not revised, journal.events):
        match event:
            case e.FeatureEnded(feature=feature.id):
                tests = built = None
            case e.AttemptFailed(feature=feature.id):
                built = None
            case e.SessionStarted(feature=feature.id, parent="", role="tests" | "build"):
                if not repo.resolve(ref := saved_ref(repo, journal, feature.id, event.session)):
                    continue
                work, ended = e.SessionEnded("revised", saved=ref), journal.last(e.SessionEnded, event.session)
                if event.role == "tests":
                    named = [end.evidence for end in (ended, tests) if end and end.evidence]
                    tests = replace(work, evidence=named[0] if named else [])
                else:
                    given = ended.tests if ended else tests.saved if tests else None
                    built = replace(work, evidence=list(feature.evidence), tests=given)
    return tests if bench.needs_tests else None, built


def revision_note(bench: Workbench, before: Wording, now: Wording) -> str:
    """Empty if nothing has changed, or if the earlier words were not recorded."""
    changed = changes(before, now) if before else []
    return bench.runtime.kit.prompt("revised", changes="\n\n".join(changed)) if changed else ""


def work_before_question(bench: Workbench, set_aside: SetAside) -> TestsAndBuild:
    """The work's flags and the user's messages about it are copied to this run's journal."""
    journal, feature, asked = bench.runtime.journal, bench.attempt.feature, set_aside.ended
    known = {(each.flag, each.text) for each in guarded(journal, feature.id)}
    for flag in [each for each in set_aside.flags if (each.flag, each.text) not in known]:
        journal.write(replace(flag, feature=feature.id, session="", time=0))
    received = {each.id for each in journal.all(e.Received)}
    for message in [each for each in set_aside.messages if each.id not in received]:
        journal.write(replace(message, time=0))
    if not all(map(bench.checkout.repo.resolve, filter(None, [asked.saved, asked.tests]))):
        journal.notice(f"{feature.id}: the work from before its question has been deleted, so it starts afresh.")
        return None, None
    if not bench.needs_tests:  # the list names the evidence, and may have changed since
        asked = replace(asked, evidence=list(feature.evidence), red={})
    if asked.tests:
        return replace(asked, stop="done", saved=asked.tests, tests=None), asked
    return (replace(asked, evidence=[]), None) if bench.needs_tests else (None, asked)
