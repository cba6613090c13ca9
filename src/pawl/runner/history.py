"""A feature's attempts, as the journal has them. Resuming a run is just reading this again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from pawl.core import events as e
from pawl.core.journal import Journal, journal_paths
from pawl.core.text import clip
from pawl.features.feature import Feature
from pawl.features.wording import Wording
from pawl.runner.ladder import Rung, rung_after
from pawl.session.runtime import Runtime
from pawl.workspace.git import Repo
from pawl.workspace.places import state_dir

SAVED = "refs/pawl/saved"
Turn = e.FeatureEnded | e.SentBack | e.AttemptFailed | e.Revised  # what can follow an attempt


class SetAside(NamedTuple):
    """What a feature had when it stopped for a question, in this run or in an earlier one."""

    ended: e.SessionEnded
    flags: list[e.Guarded]
    messages: list[e.Received]
    wording: Wording  # as its sessions had it
    had_passed: bool  # a stage asked, about work that had passed the others


@dataclass(frozen=True)
class Attempt:
    feature: Feature
    number: int
    base: str  # the commit that it starts from
    listed: Sequence[Feature]  # the whole list
    rung: Rung
    note: str = ""  # why its draft was sent back
    draft: e.SessionEnded | None = None  # work that passed, and was sent back when it could not land
    failed: e.SessionEnded | None = None  # the last session of the attempt before, if that one failed
    set_aside: SetAside | None = None
    revised: e.Revised | None = None  # the user changed the feature during the attempt before

    @property
    def id(self) -> str:
        """A question uses no attempt, so each answer starts new sessions under the same number."""
        answers = len(self.feature.answers)
        return f"{self.feature.id}#{self.number}" + (f"+{answers}" if answers else "")


class Result(NamedTuple):
    attempt: Attempt
    ended: e.SessionEnded | None  # the last session; None when the evidence passed without one


def next_attempt(runtime: Runtime, feature: Feature, base: str, listed: Sequence[Feature]) -> Attempt:
    journal, turns = runtime.journal, _turns(runtime.journal, feature.id)
    number = 1 + max((turn.attempts for turn in turns), default=0)
    # Work that is sent back has not failed, so it stays on its rung.
    climbed = sum(isinstance(turn, e.AttemptFailed) for turn in _since(turns, (e.FeatureEnded,)))
    planned = Attempt(feature, number, base, listed, rung_after(runtime, feature, climbed))
    if feature.answers:
        planned = replace(planned, set_aside=_set_aside(runtime, feature.id))
    match turns[-1:]:
        case [e.SentBack() as back]:
            note = runtime.kit.prompt(
                "message_waits" if back.for_message else "sent_back", reason=clip(back.reason, 3000)
            )
            return replace(planned, note=note, draft=journal.last(e.SessionEnded, back.draft))
        case [e.Revised() as revised] if not planned.set_aside:
            return replace(planned, revised=revised)
        case [e.AttemptFailed() as failed]:
            return replace(planned, failed=journal.last(e.SessionEnded, failed.last))
    return planned


def failures(journal: Journal, feature: str) -> int:
    """Failed attempts in a row. The count starts again with new words, and with work that passed but was sent back."""
    return len(_since(_turns(journal, feature), (e.FeatureEnded, e.SentBack, e.Revised)))


def returns(journal: Journal, feature: str) -> int:
    """How often its work has been sent back since the feature was opened."""
    turns = _since(_turns(journal, feature), (e.FeatureEnded,))
    return sum(isinstance(turn, e.SentBack) and not turn.for_message for turn in turns)


def guarded(journal: Journal, feature: str) -> list[e.Guarded]:
    """Each time that a guard stepped in on this feature, in any of the run's sessions or as it landed."""
    sessions = {started.session for started in journal.all(e.SessionStarted) if started.feature == feature}
    return [each for each in journal.all(e.Guarded) if each.session in sessions or each.feature == feature]


def saved_refs(repo: Repo, feature: str) -> str:
    """The kit's folder is part of the name, since two kits in one repository can use the same id."""
    return f"{SAVED}/{re.sub(r'[^A-Za-z0-9_-]', lambda odd: f'%{ord(odd[0]):x}', repo.prefix + feature)[:200]}"


def saved_ref(repo: Repo, journal: Journal, feature: str, session: str) -> str:
    """Where a session's work goes. It is the same after a resume, and later sessions sort after earlier ones."""
    own = [each.session for each in journal.all(e.SessionStarted) if each.feature == feature and not each.parent]
    return f"{saved_refs(repo, feature)}/{journal.id}.{[*own, session].index(session) + 1:03}"


def _set_aside(runtime: Runtime, feature: str) -> SetAside | None:
    """None unless a question is the last thing that happened to the feature."""
    earlier = (Journal(path) for path in journal_paths(state_dir(runtime.kit.root)) if path != runtime.journal.path)
    for journal in chain([runtime.journal], earlier):
        match [each for each in journal.events if isinstance(each, Turn | e.Asked) and each.feature == feature]:
            case [*_, e.Asked(last=session)] if ended := journal.last(e.SessionEnded, session):
                return _at_question(journal, feature, ended)
            case [_, *_]:
                break
    return None


def _at_question(journal: Journal, feature: str, ended: e.SessionEnded) -> SetAside:
    flags = [each for each in guarded(journal, feature) if each.flag]
    messages = [each for each in journal.all(e.Received) if (each.kind, each.feature) == ("message", feature)]
    starts = [each for each in journal.all(e.AttemptStarted) if each.feature == feature and each.time <= ended.time]
    call = journal.last(e.ToolCalled, ended.session)
    had_passed = bool(call and call.name == "complete_task")
    return SetAside(ended, flags, messages, starts[-1].wording if starts else {}, had_passed)


def _turns(journal: Journal, feature: str) -> list[Turn]:
    return [event for event in journal.events if isinstance(event, Turn) and event.feature == feature]


def _since(turns: list[Turn], kinds: tuple[type, ...]) -> list[Turn]:
    last = max((index for index, turn in enumerate(turns) if isinstance(turn, kinds)), default=-1)
    return turns[last + 1 :]
