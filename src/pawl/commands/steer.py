"""`pawl tell` and `pawl stop`: reaching a run from another terminal."""

import os
import signal
import time
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.text import some
from pawl.features.current import current_list
from pawl.kit.settings_cache import cached_settings
from pawl.session import inbox
from pawl.workspace.lock import holder, is_run_going
from pawl.workspace.places import state_dir
from pawl.workspace.under_way import under_way

LONGEST_MESSAGE = 12_000  # characters; a message stays in the conversation word for word
STOP_TIMEOUT = 30  # seconds for a stopped run to save its work


def tell(root: Path, text: str, id: str | None) -> str:
    """Returns what becomes of the message."""
    inbox.require_user()
    if not text.strip():
        raise PawlError("The message is blank.", 'Give it in quotes: pawl tell "Use the existing parser."')
    if len(text) > LONGEST_MESSAGE:
        problem = f"The message has {len(text):,} characters; the limit is {LONGEST_MESSAGE:,}."
        raise PawlError(problem, "Commit it as a file, and name that as the feature's `spec`.")
    listed, busy = current_list(root, cached_settings(root)[0]["feature_list"]), under_way(root)
    if id and listed.get(id).status == "done":
        raise PawlError(f"`{id}` is done.", f'To have it reworked: pawl reject {id} "REASON"')
    ids = [listed.get(id).id] if id else busy
    for each in ids or [""]:
        inbox.post(root, "message", text, each)
    if ids and ids[0] in busy:
        return f"Sent to {some(ids)}, for the next step. `pawl trace --follow` shows it arrive."
    kept = f"Kept for the next session of {id}." if id else "Kept for the next session."
    return kept if is_run_going(root) else f"{kept} Start it with `make agent`."


def stop(root: Path, now: bool) -> str:
    """Returns how things stand. Only `pawl run` has features to finish, so any other command ends at once."""
    inbox.require_user()
    if not (held := holder(state_dir(root))):
        return "Nothing is running here. Start a run with `make agent`."
    if held.command == "run" and not now:
        inbox.post(root, "stop")
        after = f"after {some(busy)}" if (busy := under_way(root)) else "before it starts another feature"
        return f"The run will end {after}. `pawl stop --now` ends it at once, and saves the work."
    os.kill(held.process, signal.SIGTERM)
    deadline = time.monotonic() + STOP_TIMEOUT
    while holder(state_dir(root)) == held:
        if time.monotonic() > deadline:
            problem = f"`pawl {held.command}` has not ended after {STOP_TIMEOUT} seconds."
            raise PawlError(problem, f"`kill -9 {held.process}` ends it, and the next run recovers its work.")
        time.sleep(0.1)
    return f"Stopped. `pawl {held.command}` carries on from there."
