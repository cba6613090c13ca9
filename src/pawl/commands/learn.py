"""`pawl learn`: checks and rules from corrections, left uncommitted for the user to review."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pawl.commands.ask import Answer
from pawl.commands.commits import branch_tips
from pawl.core.errors import PawlError
from pawl.core.events import ModelReplied
from pawl.core.journal import Listener, continue_or_start
from pawl.core.signals import interruptible
from pawl.core.text import read_text
from pawl.engines.readiness import check_model
from pawl.features.current import current_list, held_out_paths
from pawl.kit.load import Kit
from pawl.learning import corrections
from pawl.learning.corrections import Correction
from pawl.learning.session import FINAL, learn_from, outcome, write_files
from pawl.runner.inputs import split_changes
from pawl.runner.record import record_run
from pawl.session import inbox
from pawl.session.runtime import Runtime
from pawl.workspace.checkouts import Checkouts
from pawl.workspace.git import Repo
from pawl.workspace.lock import exclusive
from pawl.workspace.places import state_dir

MAX_GUIDE = 100_000  # bytes


def learn(root: Path, file: Path | None, overrides: Mapping[str, Any], new: bool, listener: Listener) -> Answer | None:
    """None if there is nothing to learn from. `file` holds written rules."""
    inbox.require_user()
    kit, repo, lines = Kit(root, overrides, mcp=False), Repo(root), list[str]()
    name, task = kit.settings["feature_list"], str(file or "")
    with exclusive(root, "learn"), interruptible():
        journal = continue_or_start(state_dir(root), "learn", task, new)
        journal.listeners.append(listener)
        if not (todo := [_written(file)] if file else corrections.unlearnt(root, _corrections(kit, repo))):
            return None
        runtime = Runtime.of(kit, journal)
        unaccepted = corrections.rejected_commits(current_list(root, name).features)

        def learn_one(checkouts: Checkouts, correction: Correction) -> bool:
            ended = learn_from(runtime, checkouts, _base(kit, repo), correction, unaccepted)
            write_files(root, {path: text for path, text in ended.files.items() if not (root / path).exists()})
            lines.append(outcome(correction, ended))
            if ended.stop in FINAL:
                corrections.mark_learnt(root, correction)
            return ended.stop == "done"

        def job() -> int:
            with Checkouts(repo, kit.settings, withheld=held_out_paths(root, name)) as checkouts:
                return int(False in [learn_one(checkouts, correction) for correction in todo])

        check_model(runtime)
        end = record_run(runtime, job, "learn", task)
    said, stop = "\n".join(filter(None, [*lines, end.message])), "stopped" if end.code else "done"
    return Answer(said, stop, len(journal.all(ModelReplied)), runtime.ledger.spent, journal.id, end.code)


def _written(file: Path) -> Correction:
    if not (text := read_text(file, MAX_GUIDE).strip()):
        raise PawlError(f"{file} is empty.", "Name a file that holds rules, such as CLAUDE.md.")
    return Correction("file", str(file), text)


def _corrections(kit: Kit, repo: Repo) -> list[Correction]:
    features = current_list(kit.root, kit.settings["feature_list"]).features
    found = [each for feature in features for each in corrections.of_feature(repo, feature)]
    if kit.settings["deliver"] == "pull_request":
        from pawl.delivery.reviews import reviews_of
        from pawl.delivery.tracker import Tracker

        found += [each for ticket in Tracker(kit, print).tickets.values() for each in reviews_of(repo, ticket)]
    return [*found, *corrections.recurring(repo)]


def _base(kit: Kit, repo: Repo) -> str:
    """The newest commit, with the user's uncommitted kit. That holds what has been learnt so far."""
    if not (tips := branch_tips(repo)):
        raise PawlError("There is no commit to try a check on.", "Commit the project first.")
    inputs = split_changes(repo.root, kit.settings, repo.status()[0])[0]
    return repo.store(repo.with_files(tips[-1], inputs), tips[-1], "The plan")
