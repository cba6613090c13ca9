"""Where a feature's progress and its saved work are kept between runs."""

import json
import re
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from pawl.core.events import Event, Progressed, SessionStarted
from pawl.core.journal import Journal
from pawl.core.text import write_atomic
from pawl.runner.progress import Progress
from pawl.workspace.git import Repo
from pawl.workspace.places import state_dir

SAVED = "refs/pawl/saved"


class ProgressStore:
    """Files in Pawl's private folder, since progress holds the held-out tests, and a builder can read git's objects."""

    def __init__(self, root: Path) -> None:
        self._folder = state_dir(root) / "progress"

    def read(self, feature: str) -> Progress:
        path = self._path(feature)
        return Progress.from_json(json.loads(path.read_text())) if path.exists() else Progress()

    def write(self, feature: str, progress: Progress) -> None:
        write_atomic(self._path(feature), json.dumps(progress.to_json()).encode())

    def for_run(self, feature: str, run: str, afresh: bool) -> Progress:
        """An earlier run's count of attempts goes on only with its work. `afresh` keeps only what is waiting."""
        progress = self.read(feature)
        is_waiting = progress.question or (progress.work and progress.work.proof)
        if progress.run != run and not (is_waiting or (progress.wording and not afresh)):
            progress = Progress()
        return replace(progress, run=run, begun=progress.begun if progress.run == run else None)

    def listen(self, event: Event) -> None:
        """The journal comes first, and is how a worker on another machine hands progress over."""
        if isinstance(event, Progressed):
            self.write(event.feature, Progress.from_json(event.progress))

    def _path(self, feature: str) -> Path:
        return self._folder / f"{sha256(feature.encode(errors='replace')).hexdigest()[:20]}.json"


def save(journal: Journal, feature: str, progress: Progress) -> Progress:
    journal.write(Progressed(feature, progress.to_json()))
    return progress


def saved_refs(repo: Repo, feature: str) -> str:
    """The kit's folder is part of the name, since two kits in one repository can use the same id."""
    return f"{SAVED}/{re.sub(r'[^A-Za-z0-9_-]', lambda odd: f'%{ord(odd[0]):x}', repo.prefix + feature)[:200]}"


def saved_ref(repo: Repo, journal: Journal, feature: str, session: str) -> str:
    """Where a session's work goes. It is the same after a resume, and later sessions sort after earlier ones."""
    own = [each.session for each in journal.all(SessionStarted) if each.feature == feature and not each.parent]
    return f"{saved_refs(repo, feature)}/{journal.id}.{[*own, session].index(session) + 1:03}"
