"""Sessions and proofs each have their own `target/`, so no proof sees a session's, and neither compiles from cold."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from pawl.workspace.untracked import delete, is_behind_link, is_compiled


class Builds:
    """The folders that are not in the tree wait in `folder`. Each method takes the tree's untracked paths."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root, self._proofs, self._sessions = root, folder / "proofs", folder / "sessions"

    @property
    def are_sessions(self) -> bool:
        """Whether those in the tree are the sessions' own."""
        return self._proofs.exists()

    def use_sessions(self, untracked: Iterable[str]) -> None:
        """The first session starts from a copy of the proofs'."""
        self._move_out(untracked, self._proofs)
        for built in self._proofs.iterdir():
            if not (own := self._sessions / built.name).exists():
                with suppress(shutil.Error):  # the compiler makes again what could not be copied
                    shutil.copytree(built, own, symlinks=True)
        self._move_in(self._sessions)

    def use_proofs(self, untracked: Iterable[str]) -> None:
        self._move_out(untracked, self._sessions)
        self._move_in(self._proofs)

    def drop_sessions(self) -> None:
        """The next session starts from a copy of the proofs' again."""
        delete(self._sessions)

    def _move_out(self, untracked: Iterable[str], store: Path) -> None:
        store.mkdir(parents=True, exist_ok=True)
        for path in [path.rstrip("/") for path in untracked if path.endswith("/")]:
            if is_compiled(built := self._root / path):
                stored = store / quote(path, safe="", errors="surrogateescape")
                delete(stored)
                built.chmod(built.stat().st_mode | 0o700)  # moving a folder needs the right to write to it
                built.rename(stored)

    def _move_in(self, store: Path) -> None:
        for stored in list(store.glob("*")):
            path = unquote(stored.name, errors="surrogateescape")
            if is_compiled(built := self._root / path) and not is_behind_link(self._root, path):
                delete(built)
                stored.rename(built)
        delete(store)
