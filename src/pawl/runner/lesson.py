"""What a failed or rejected attempt hands to the next: its tests, its changes, and how they failed."""

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.core.redact import redact
from pawl.core.text import clip, frame
from pawl.runner.workbench import Workbench
from pawl.session.state import TEST_CYCLES

FAILURE_BUDGET, DIFF_BUDGET = 2500, 6000  # characters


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
    if diff := _changes(bench, failed):
        shown = clip(redact(diff), min(DIFF_BUDGET, bench.provider.window // 4))
        detail.append(kit.prompt("retry_changes", diff=frame(shown), ref=failed.saved))
    if failure := _last_failure(bench.runtime.journal, failed.session):
        detail.append(f"Its last failure:\n{frame(clip(failure, FAILURE_BUDGET))}")
    return kit.prompt("retry", stop=failed.stop, message=failed.message, detail="\n\n".join(detail))


def _changes(bench: Workbench, failed: e.SessionEnded) -> str:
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
