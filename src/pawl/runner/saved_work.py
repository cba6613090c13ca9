"""Which of a blocked feature's saved attempts to offer the user. The last one may have given up at once."""

import re

from pawl.core import events as e
from pawl.proof.stages import STAGES
from pawl.runner.run import Run

AFTER_EVIDENCE = [*list(STAGES)[list(STAGES).index("check") :], "held_out"]


def keep_most_complete(run: Run, feature: str) -> str | None:
    """Returns its ref, which sorts after those of the sessions so far, and so is the one that `pawl apply` takes."""
    if not (ends := _saved_since_opened(run, feature)):
        return None
    best, last = str(max(reversed(ends), key=lambda ended: _progress(run, ended)).saved), str(ends[-1].saved)
    if best == last:
        return last
    run.repo.git("update-ref", ref := f"{last}-best", best)
    return ref


def _saved_since_opened(run: Run, feature: str) -> list[e.SessionEnded]:
    own = {each.session for each in run.journal.all(e.SessionStarted) if each.feature == feature and not each.parent}
    ends: list[e.SessionEnded] = []
    for event in run.journal.events:
        if isinstance(event, e.FeatureEnded) and event.feature == feature:
            ends.clear()
        elif isinstance(event, e.SessionEnded) and event.session in own and event.saved:
            ends.append(event)
    return [ended for ended in ends if run.repo.resolve(str(ended.saved))]


def _progress(run: Run, ended: e.SessionEnded) -> tuple[bool, bool, int]:
    """Whether it passed its proof, whether a claim got past its evidence, and how many lines it changes."""
    later_stages = [*AFTER_EVIDENCE, *(stage.name for stage in run.runtime.kit.stages)]
    passed_evidence = any(each.guard in later_stages for each in run.journal.all(e.Guarded, ended.session))
    counts = run.repo.top.git("diff-tree", "-r", "--numstat", f"{ended.saved}^", str(ended.saved))
    lines = sum(int(added) + int(removed) for added, removed in re.findall(r"(?m)^(\d+)\t(\d+)", counts))
    return bool(ended.proof), passed_evidence, lines
