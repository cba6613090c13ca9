"""In a session that Pawl does not run, the agent may edit the list, but not mark a feature done."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pawl.core.errors import PawlError
from pawl.core.hooks import Flag
from pawl.kit.settings_cache import stamp
from pawl.workspace.places import sidecar_of, state_dir

RULE = "a feature becomes done only through `pawl prove ID`"


def receipts(root: Path) -> Path:
    """The ids that `pawl prove` has marked, one a line."""
    return state_dir(root) / "proven"


class ListWatch:
    """While the list stays as it is, this costs one `stat`. A person may mark features between calls."""

    def __init__(self, root: Path, name: str, record: dict[str, Any]) -> None:
        self.root, self.path, self._name, self._record = root, root / name, name, record

    def objection(self, path: str, text: str | None) -> str | None:
        if os.path.realpath(self.root / path) != os.path.realpath(self.path):
            return None
        if text is None:
            return RULE
        try:
            return RULE if self._done(text.encode(errors="replace")) - set(self._record["done"]) else None
        except PawlError as error:
            return f"it must stay a list that Pawl can read ({error.problem.partition(': ')[2] or 'it would not be'})"

    def remember(self) -> None:
        if self._changed():
            self._record.setdefault("done", [])
            with suppress(PawlError, OSError):
                self._record["done"] = sorted(self._done(self.path.read_bytes()))

    def undo_unproven(self) -> Flag | None:
        """Reopen what a command marked. Marks that came with a commit, as from `git pull`, stand."""
        if "done" not in self._record or not self._changed():
            return None
        from pawl.features.feature_list import FeatureList
        from pawl.workspace.git import Repo

        allowed = {*self._record["done"]}
        with suppress(OSError):
            allowed |= {*receipts(self.root).read_text("utf-8").splitlines()}
        with suppress(PawlError):
            allowed |= self._done(Repo(self.root).content("HEAD", os.path.normpath(self._name)))
        with suppress(PawlError):
            features = FeatureList(self.path)
            done = {feature.id for feature in features.features if feature.status == "done"}
            self._record["done"] = sorted(done & allowed)
            for id in (forged := sorted(done - allowed)):
                features.update(id, status="pending")
            if forged:
                return Flag("protected", f"Reopened {', '.join(forged)}: {RULE}.")
        return None

    def _changed(self) -> bool:
        stamps = [stamp(path) for path in (self.path, sidecar_of(self.path)) if path]
        before, self._record["list"] = self._record.get("list"), " ".join(stamps)
        return bool(before != self._record["list"])

    def _done(self, data: bytes) -> set[str]:
        from pawl.features.feature_list import FeatureList, files_of

        sidecar = [path.read_bytes() if path.is_file() else b"" for path in files_of(self.path)[1:]]
        return {each.id for each in FeatureList(self.path, data, *sidecar).features if each.status == "done"}
