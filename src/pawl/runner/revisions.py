"""When the user changes a feature, its attempt ends and another starts, so no work lands under outdated text."""

from collections.abc import Sequence

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.features.feature import Feature
from pawl.features.feature_list import FeatureList
from pawl.features.wording import Wording, wording, wording_at
from pawl.kit.settings_cache import stamp
from pawl.runner import feedback
from pawl.runner.attempt import Attempt
from pawl.runner.progress import Progress
from pawl.runner.run import Run


def follow_revisions(run: Run, running: Sequence[Attempt]) -> None:
    """Have the running attempts that are outdated end."""
    outdated = {each.feature.id for each in running if is_outdated(run, each)}
    run.runtime.outdated.intersection_update(outdated)
    run.runtime.outdated.update(outdated)


def is_outdated(run: Run, attempt: Attempt) -> bool:
    listed = run.features.find(attempt.feature.id)
    return (
        not listed
        or is_closed(attempt, listed)
        or wording_at(run.repo, run.last_feature, listed) != attempt.progress.wording
    )


def is_closed(attempt: Attempt, listed: Feature) -> bool:
    return listed.status in ("done", "skipped") and listed.status != attempt.feature.status


def revise(run: Run, listed: Feature, progress: Progress) -> None:
    now = wording_at(run.repo, run.last_feature, listed)
    run.save(listed.id, feedback.edited(run.runtime.kit, run.repo, progress, now))
    run.journal.write(e.Revised(listed.id, progress.attempt, dict(progress.wording)))


def as_written(run: Run) -> dict[str, Wording]:
    """The features that the run has begun, as the user's own files have them this moment."""
    root = run.repo.root
    try:
        begun = [each for each in FeatureList(root / run.list_name).features if each.id in run.begun]
        return {each.id: wording(each, stamp(root / each.spec).encode() if each.spec else b"") for each in begun}
    except PawlError:  # it is half edited
        return {}
