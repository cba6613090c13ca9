"""A refusal blocks its feature. Where the cause is likely to be common to all features, it stops the run instead."""

from itertools import takewhile

from pawl.core import events as e
from pawl.core.errors import Ended
from pawl.core.journal import Journal
from pawl.models.refusals import describe
from pawl.runner.run import Run
from pawl.session.refusals import MEND_PROMPT, OWN_PROMPT

IN_A_ROW = (
    "Features were refused one after the other, so the cause may be in what they share, such as CLAUDE.md, a skill or "
    "the goal. If it is in the features themselves, the next run blocks those that are refused again, and goes on."
)
Blocked = tuple[e.FeatureEnded, e.Refused]


def stop_on_refusals(run: Run) -> None:
    """The features are reopened, so their next sessions start afresh, from whatever the user has mended."""
    ends, earlier = _ends(run.journal)
    blocks = [(end, refusal) for end, refusal in ends if refusal]
    streak = len(list(takewhile(lambda each: each[1], reversed(ends))))  # how many of the last ends were refusals
    latest = blocks[len(blocks) - streak :]
    in_a_row = [(end, refusal) for end, refusal in latest if end.feature not in earlier]
    if by_prompt := [(end, refusal) for end, refusal in blocks if refusal.category == OWN_PROMPT]:
        raise _reopen(run, by_prompt, MEND_PROMPT)
    if len(in_a_row) > 1:
        raise _reopen(run, in_a_row, IN_A_ROW)


def _ends(journal: Journal) -> tuple[list[tuple[e.FeatureEnded, e.Refused | None]], set[str]]:
    """How features have ended since the run last started, and those that a refusal stopped an earlier start for."""
    ends: list[tuple[e.FeatureEnded, e.Refused | None]] = []
    earlier: set[str] = set()
    refusals: dict[str, e.Refused] = {}
    for event in journal.events:
        match event:
            case e.RunStarted():
                earlier.update(end.feature for end, refusal in ends if refusal)
                ends.clear()
            case e.Refused():
                refusals[event.feature] = event
            case e.FeatureEnded():
                refusal = refusals.pop(event.feature, None)
                ends.append((event, refusal if event.status == "blocked" else None))
    return ends, earlier


def _reopen(run: Run, blocks: list[Blocked], advice: str) -> Ended:
    for end, _ in blocks:
        run.features.update(end.feature, status="pending", notes={"reason": None})
    run.park()
    for end, _ in blocks:
        run.journal.write(e.FeatureEnded(end.feature, "pending", attempts=end.attempts))
    said = [f"{end.feature}: {describe(refusal.category, refusal.explanation)}" for end, refusal in blocks]
    return Ended("refused", "\n".join([*said, f"{advice} No feature was blocked for it."]), exit_code=4)
