"""Formats 1 and 2 kept no progress: the runner read it from the journals each time. This reads it from them once."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pawl.core import events as e
from pawl.core.errors import PawlError
from pawl.core.journal import Journal, journal_paths
from pawl.features.question import new_question
from pawl.kit.load import Kit
from pawl.runner import feedback
from pawl.runner.progress import BUILD, Output, Progress
from pawl.runner.ruling import with_rulings
from pawl.runner.store import ProgressStore, saved_ref
from pawl.workspace.git import Repo
from pawl.workspace.places import builtin_kit, state_dir

SEALED = "held_out"


def migrate(root: Path) -> None:
    """A feature's newest journal decides. Work goes on from it if the run is unfinished, or the feature waits."""
    kit, repo, store, seen = Kit(builtin_kit(), mcp=False), Repo(root), ProgressStore(root), set[str]()
    for path in journal_paths(state_dir(root)):
        with suppress(PawlError):  # a damaged journal is named by the command that needs it
            journal = Journal(path)
            seen.update(each.feature for each in journal.all(e.Progressed))
            for id in {each.feature for each in journal.all(e.SessionStarted) if each.feature} - seen:
                seen.add(id)
                progress = Replay(kit, repo, journal, id).progress
                if progress.question or not journal.finished:
                    store.write(id, progress)


class Replay:
    def __init__(self, kit: Kit, repo: Repo, journal: Journal, feature: str) -> None:
        self._kit, self._repo, self._journal, self._feature = kit, repo, journal, feature
        self._sessions: dict[str, Output] = {}  # the feature's own, as they began
        self._all: set[str] = set()  # with their sub-agents
        self.progress = Progress(run=journal.id)
        for event in journal.events:
            if getattr(event, "feature", "") == feature or event.session in self._all:
                self.progress = self._after(event, self.progress)
        self.progress = feedback.with_messages(kit, journal, self.progress, feature)
        if (begun := self.progress.begun) and begun.session != self.progress.session_id(feature, begun.phase):
            self.progress = self.progress.with_draft(begun) if repo.resolve(begun.saved or "") else self.progress

    def _after(self, event: e.Event, progress: Progress) -> Progress:
        match event:
            case e.AttemptStarted():
                return replace(progress, wording=_without_answers(event.wording), question=None)
            case e.SessionStarted():
                self._all.add(event.session)
                return progress if event.parent else self._begin(event, progress)
            case e.SessionEnded(exit_code=None) if event.session in self._sessions:
                return self._end(event, with_rulings(progress, self._journal, event.session))
            case e.HeldOutWritten():
                output = Output(SEALED, event.session, self._journal.id, "done", files=event.files)
                return progress.with_draft(output) if event.draft else progress.with_output(output)
            case e.Guarded(action="flag"):
                return replace(progress, flags=[*progress.flags, (event.flag, event.text)])
            case e.AttemptFailed() if failed := self._journal.last(e.SessionEnded, event.last):
                lesson = self._kit.prompt("retry", stop=failed.stop, message=failed.message, detail="")
                return feedback.failed(progress, self._sessions[event.last].phase, lesson)
            case e.SentBack():
                return feedback.refused(self._kit, progress, event.reason)
            case e.Revised():
                return replace(feedback.edited(self._kit, self._repo, progress, event.before), wording={})
            case e.Asked():
                asker = self._sessions[event.last].phase if event.last in self._sessions else BUILD
                return replace(progress, question=new_question(event.question, event.options), asker=asker)
            case e.FeatureEnded():
                return Progress(run=progress.run, attempt=max(event.attempts, progress.attempt) + 1)
        return progress

    def _begin(self, event: e.SessionStarted, progress: Progress) -> Progress:
        numbers = re.search(r"#(\d+)(?:\+(\d+))?[^#]*$", event.session)
        attempt, round = (int(numbers[1]), int(numbers[2] or 0)) if numbers else (progress.attempt, 0)
        ref = None if event.role == SEALED else saved_ref(self._repo, self._journal, self._feature, event.session)
        on = progress.work.saved if progress.work and event.role == BUILD else None
        begun = self._sessions[event.session] = Output(event.role, event.session, self._journal.id, saved=ref, on=on)
        round = max(round, progress.round) if attempt == progress.attempt else round
        return replace(progress, attempt=attempt, round=round, begun=begun)

    def _end(self, event: e.SessionEnded, progress: Progress) -> Progress:
        output = replace(self._sessions[event.session].ended_as(event), files=None)
        if output.phase == SEALED:
            return replace(progress, begun=None)
        output = replace(output, phase=BUILD if output.no_test else output.phase, rank=[bool(output.proof)])
        if output.saved and (output.proof or not (progress.best and progress.best.proof)):
            progress = replace(progress, best=output)
        if output.phase == BUILD:
            progress = feedback.heard(progress, self._journal.all(e.Told))
        if output.stop == "done" and (output.proof or output.phase != BUILD):
            return progress.with_output(output)
        if output.stop == "disputed":
            return feedback.disputed(progress, output)
        return progress.with_draft(output) if output.stop in ("asked", "revised") else replace(progress, begun=None)


def _without_answers(wording: dict[str, str]) -> dict[str, str]:
    """Words that hold an answer are left unknown, and so are taken as they stand."""
    return {} if "\n\nThe agent asked: " in wording.get("description", "") else wording
