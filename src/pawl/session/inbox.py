"""What passes between the user and a run. Each item is a file in the private state folder, until someone takes it."""

import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from pawl.core.errors import PawlError
from pawl.core.events import Received
from pawl.core.journal import Journal
from pawl.workspace.leftovers import MARK
from pawl.workspace.places import state_dir


class Item(NamedTuple):
    id: str
    kind: str  # such as message, stop or approval
    text: str
    feature: str
    details: dict[str, Any]
    time: float


def require_user() -> None:
    """For commands that speak for the user. The sandbox hides the inbox; without it, this stops a model's mistake."""
    if MARK in os.environ:
        raise PawlError("This command is the user's, and a session cannot run it.", "Go on with your task.")


def post(root: Path, kind: str, text: str = "", feature: str = "", **details: Any) -> Item:
    return put(root, Item(os.urandom(4).hex(), kind, text, feature, details, time.time()))


def put(root: Path, item: Item) -> Item:
    """The item is whole, and on disk, before anyone can see it."""
    draft = _path(root, item).with_suffix(".draft")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(item._asdict(), file)
        file.flush()
        os.fsync(file.fileno())
    draft.rename(_path(root, item))
    return item


def waiting(root: Path, *kinds: str) -> list[Item]:
    """The items of these kinds, or of every kind, oldest first."""
    items = []
    for path in folder(root).glob("*.json"):
        try:
            items.append(Item(**json.loads(path.read_text())))
        except FileNotFoundError:  # taken since the folder was listed
            continue
        except (ValueError, TypeError):
            raise PawlError(f"{path} is not an item of Pawl's inbox.", "Delete it.") from None
    return sorted((item for item in items if not kinds or item.kind in kinds), key=lambda item: item.time)


def take(root: Path, item: Item, journal: Journal) -> Received | None:
    """Move an item into a run's journal. None if another has taken it.

    The file's new name says which journal it is bound for, so that `recover` can tell whether it got there.
    """
    claimed = folder(root) / f"{item.id}.{journal.id}.taking"
    try:
        _path(root, item).rename(claimed)
    except FileNotFoundError:
        return None
    received = journal.write(Received(item.id, item.kind, item.text, item.feature, item.details))
    claimed.unlink()
    return received


def remove(root: Path, item: Item) -> bool:
    """Take an item with no record of it. False if another has taken it."""
    try:
        _path(root, item).unlink()
    except FileNotFoundError:
        return False
    return True


def recover(root: Path) -> None:
    """Finish or undo each `take` that a kill interrupted. Call it only under the run's lock."""
    for claimed in folder(root).glob("*.taking"):
        id, run, _ = claimed.name.split(".")
        if any(each.id == id for each in Journal(state_dir(root) / "runs" / f"{run}.jsonl").all(Received)):
            claimed.unlink()
        else:
            claimed.rename(folder(root) / f"{id}.json")


def folder(root: Path) -> Path:
    (path := state_dir(root) / "inbox").mkdir(mode=0o700, exist_ok=True)
    return path


def _path(root: Path, item: Item) -> Path:
    return folder(root) / f"{item.id}.json"
