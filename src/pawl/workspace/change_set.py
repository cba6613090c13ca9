"""What `pawl ask` changed, kept whole: each file as it was and as it became. Applying it can be undone.

A file is replaced only while it is the version that the change starts from. So no edit of the user's is lost, and
whatever a kill interrupts can be done again.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from pawl.core.text import write_atomic
from pawl.workspace import untracked
from pawl.workspace.places import state_dir
from pawl.workspace.untracked import is_file_or_link, is_same_file


@dataclass
class ChangeSet:
    """Paths start at `top`, the top of the user's tree. A path that `old` or `new` lacks is no file on that side."""

    top: Path
    folder: Path
    run: str
    paths: list[str]
    held_back: list[str] = field(default_factory=list)  # of `paths`, those that are never to be applied
    state: Literal["waiting", "applying", "applied", "undone"] = "waiting"

    @property
    def old(self) -> Path:
        return self.folder / "old"

    @property
    def new(self) -> Path:
        return self.folder / "new"

    def apply(self, refused: Collection[str]) -> list[str]:
        """Returns the paths that were left alone because the user has changed them too."""
        stale = [path for path in self.held_back if path not in refused and self.state == "waiting"]
        self.held_back, self.state = sorted({*self.held_back, *refused}), "applying"
        self.write()
        stale += self._replace(self.old, self.new)
        self.state = "applied"
        self.write()
        return sorted(stale)

    def undo(self) -> list[str]:
        """Returns the paths that were left alone because the user has changed them since."""
        stale = self._replace(self.new, self.old)
        self.state = "undone"
        self.write()
        return stale

    def applied_paths(self) -> list[str]:
        held_back = set(self.held_back)
        return [path for path in self.paths if path not in held_back]

    def write(self) -> None:
        stored = {name: value for name, value in asdict(self).items() if name not in ("top", "folder")}
        write_atomic(self.folder / "changes.json", json.dumps(stored).encode())

    def _replace(self, before: Path, after: Path) -> list[str]:
        """Deletions come first, since a folder may be giving way to a file."""
        stale = []
        for path in sorted(self.applied_paths(), key=lambda path: is_file_or_link(after, path)):
            if is_same_file(self.top, after, path):
                continue
            if not is_same_file(self.top, before, path) or _is_in_the_way(self.top, path):
                stale.append(path)
            elif is_file_or_link(after, path):
                _copy_atomic(after / path, self.top / path)
            else:
                (self.top / path).unlink()
                untracked.remove_empty_folders(self.top, path)
        return stale


def record_changes(
    root: Path, top: Path, run: str, copy: Path, paths: Iterable[str], is_unedited: Callable[[str], bool]
) -> ChangeSet:
    """Keep both versions of `paths`, which differ between `top` and `copy`. `root` is the kit's folder."""
    changes = ChangeSet(top, state_dir(root) / "asks" / str(time.time_ns()), run, sorted(paths))
    try:
        for path in changes.paths:
            for source, side in ((copy, changes.new), (top, changes.old)):
                if is_file_or_link(source, path):
                    untracked.copy(source / path, side, path)
        changes.held_back = [path for path in changes.paths if not is_unedited(path)]
        changes.write()
    except BaseException:
        untracked.delete(changes.folder)
        raise
    return changes


def change_sets(root: Path, top: Path) -> list[ChangeSet]:
    """Oldest first."""
    files = sorted(state_dir(root).glob("asks/*/changes.json"))
    return [ChangeSet(top, file.parent, **json.loads(file.read_text())) for file in files]


def _is_in_the_way(top: Path, path: str) -> bool:
    """Whether the path is a folder, or something above it is not."""
    above = [top / folder for folder in Path(path).parents[:-1]]
    is_blocked = any(folder.is_symlink() or folder.is_file() for folder in above)
    return is_blocked or (os.path.lexists(top / path) and not is_file_or_link(top, path))


def _copy_atomic(source: Path, target: Path) -> None:
    """The copy gets a new modification time, or `make` would not notice an undo."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".pawl-{os.urandom(6).hex()}.tmp")
    try:
        shutil.copy(source, draft, follow_symlinks=False)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
