"""The user's own one-line changes to the list."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pawl.commands import list_merging
from pawl.core.errors import PawlError
from pawl.features.current import current_list
from pawl.features.entry import is_reference
from pawl.features.feature_list import FeatureList
from pawl.features.feedback import Feedback, checked_words, feedback_note
from pawl.kit.load import Kit
from pawl.session import inbox


def add_feature(root: Path, fields: Mapping[str, Any]) -> str:
    if not fields["description"].strip():
        raise PawlError("The description is blank.", "Say in a sentence what the feature does.")
    for item in fields["evidence"]:
        if not is_reference(item, root):
            raise PawlError(f"`{item}` is not a test id or a path.", "Give a command as --check instead.")
    name = Kit(root).settings["feature_list"]
    list_merging.register(root, name)
    return FeatureList(root / name).add([fields])[0]


def reopen(root: Path, ids: Sequence[str], note: str | None = None, remember: bool = False) -> None:
    inbox.require_user()
    added = [] if note is None else [Feedback("note", checked_words(note, "note"), remember=remember)]
    users = _open(root)
    current = current_list(root, Kit(root).settings["feature_list"])
    for feature in map(current.get, ids):
        quoted = shlex.quote(feature.id)
        if feature.status == "done":
            raise PawlError(f"`{feature.id}` is done.", f"Reopen it with `pawl reject {quoted} REASON`.")
        if feature.question:
            raise PawlError(f"`{feature.id}` waits for an answer.", f"Give it with `pawl answer {quoted} TEXT`.")
    for id in ids:
        # The file's notes will replace any that are only on pawl/work, so those are copied.
        notes = {key: value for key, value in current.get(id).notes.items() if key != "status"}
        notes |= {**feedback_note([*current.get(id).feedback, *added]), "reason": None}
        if current.get(id).status != users.get(id).status:  # it is blocked only on pawl/work, so the file must change
            notes["retry"] = users.get(id).notes.get("retry", 0) + 1
        users.update(id, status="pending", notes=notes)


def _open(root: Path) -> FeatureList:
    return FeatureList(root / Kit(root).settings["feature_list"])
