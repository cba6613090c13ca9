"""What an attempt takes over after the user has changed its feature: the tests, the code, and word of the change."""

from dataclasses import replace
from itertools import takewhile

from pawl.core import events as e
from pawl.runner.history import saved_ref
from pawl.runner.wording import changes, wording_at
from pawl.runner.workbench import Workbench


def revised_work(bench: Workbench, revised: e.Revised) -> tuple[e.SessionEnded | None, e.SessionEnded | None]:
    """The test writer's and the builder's. They are found by their refs, since a killed session records no end."""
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


def revision_note(bench: Workbench, revised: e.Revised) -> str:
    now = wording_at(bench.checkout.repo, bench.attempt.base, bench.attempt.feature)
    return bench.runtime.kit.prompt("revised", changes="\n\n".join(changes(revised.before, now)))
