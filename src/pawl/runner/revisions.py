"""When the user changes a feature, its attempt ends and another starts, so no work lands under outdated text."""

from collections.abc import Sequence

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.wording import Wording, wording, wording_at
from pawl.kit.settings_cache import stamp
from pawl.runner.history import Attempt
from pawl.runner.run import Run


def follow_revisions(run: Run, running: Sequence[Attempt]) -> None:
    """Have the running attempts that are outdated end, and close those that a stopped run left open."""
    outdated = {each.feature.id for each in running if is_outdated(run, each)}
    run.runtime.outdated.intersection_update(outdated)
    run.runtime.outdated.update(outdated)
    busy = {each.feature.id for each in running}
    for id, started in _last_starts(run).items():
        listed = run.features.find(id)
        if id in busy or not listed or listed.status in ("done", "skipped"):
            continue
        if started.wording and started.wording != wording_at(run.repo, run.tip, listed):
            run.journal.write(e.Revised(id, started.attempts, started.wording))


def is_outdated(run: Run, attempt: Attempt) -> bool:
    listed = run.features.find(attempt.feature.id)
    return not listed or is_closed(attempt, listed) or wording_at(run.repo, run.tip, listed) != _seen(run, attempt)


def is_closed(attempt: Attempt, listed: Feature) -> bool:
    return listed.status in ("done", "skipped") and listed.status != attempt.feature.status


def revise(run: Run, attempt: Attempt) -> None:
    run.journal.write(e.Revised(attempt.feature.id, attempt.number, _seen(run, attempt)))


def as_written(run: Run) -> dict[str, Wording]:
    """The features that the run has begun, as the user's own files have them this moment."""
    root = run.repo.root
    try:
        begun = [each for each in FeatureList(root / run.list_name).features if each.id in run.begun]
        return {each.id: wording(each, stamp(root / each.spec).encode() if each.spec else b"") for each in begun}
    except PawlError:  # it is half edited
        return {}


def _seen(run: Run, attempt: Attempt) -> Wording:
    return wording_at(run.repo, attempt.base, attempt.feature)


def _last_starts(run: Run) -> dict[str, e.AttemptStarted]:
    """For each feature whose sessions or tests the next attempt would carry on with."""
    starts = {}
    for event in list(run.journal.events):
        match event:
            case e.AttemptStarted():
                starts[event.feature] = event
            case e.Revised() | e.Asked() | e.FeatureEnded():
                starts.pop(event.feature, None)
    return starts
