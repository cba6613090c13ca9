"""Where `pawl ask` works: in a copy of the user's files, whose changes are applied as it ends and can be undone."""

from dataclasses import replace
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.events import SessionEnded
from pawl.core.hooks import Flag, Note
from pawl.core.settings import Sandbox
from pawl.core.text import some
from pawl.proof.protection import Protection
from pawl.session.assignment import Assignment, Verdicts, in_users_tree
from pawl.session.runtime import Runtime
from pawl.workspace import globs
from pawl.workspace.change_set import ChangeSet, change_sets
from pawl.workspace.checkouts import checkouts_folder
from pawl.workspace.folder_copy import FolderCopy
from pawl.workspace.lock import exclusive
from pawl.workspace.own_imports import own_imports
from pawl.workspace.places import prefix_of, top_of
from pawl.workspace.secret_files import is_key_file
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import relocate

# With one of these, the model chooses which file is written or what code is run.
CODING_TOOLS = {"bash", "write_file", "edit_file", "run_tests", "add_dependency"}


def ask_assignment(runtime: Runtime, task: str, checkouts: Path | None = None) -> Assignment:
    """A kit with only tools of its own, such as one that writes to a database, works on the real files."""
    kit, journal, sandbox = runtime.kit, runtime.journal, runtime.kit.settings.sandbox

    def assign(root: Path, sandbox: Sandbox) -> Assignment:
        return in_users_tree(runtime, "ask", "ask", task, kit.offered(), root, sandbox)

    if kit.settings.engine.is_pawls and CODING_TOOLS.isdisjoint(tool.name for tool in kit.offered()):
        return assign(kit.root, sandbox._replace(layout={kit.root: "read"}))
    is_lost = (
        runtime.was_cut_off("ask") and not FolderCopy(kit.root, checkouts or checkouts_folder(kit.root)).top.exists()
    )
    notes = [Note(kit.prompt("files_gone", kept="only those that an earlier stop applied"))] if is_lost else []
    copy, sandbox = open_copy(runtime, journal.id, checkouts)

    def finish(ended: SessionEnded) -> Verdicts:
        ended.message = relocate(ended.message, copy.top, copy.users_top)
        flags = _apply(runtime, changes) if (changes := copy.close()) else []
        if copy.dropped:
            journal.notice(f"{some(copy.dropped)} filled the disk, so it was left out.")
        return [("protection", flag) for flag in flags]

    return replace(assign(copy.root, sandbox), finish=finish, notes=notes)


def open_copy(runtime: Runtime, run: str | None, checkouts: Path | None = None) -> tuple[FolderCopy, Sandbox]:
    """A copy of the user's files, and the sandbox for commands there. With no `run`, its changes are thrown away."""
    root, sandbox = runtime.kit.root, runtime.kit.settings.sandbox
    copy = FolderCopy(root, checkouts or checkouts_folder(root))
    _recover(runtime, copy)
    seeds = copy.open(run, sandbox)
    if seeds.left_out:
        runtime.journal.notice(f"It works in a copy of your files, which lacks {some(seeds.left_out, 20)}.")
    with Shell(root, sandbox._replace(layout={root: "read"})) as shell:
        variables = own_imports(shell, copy.users_top, copy.top)
    return copy, sandbox._replace(origin=copy.users_top, lent=tuple(seeds.lent), variables=variables)


def undo(root: Path) -> str:
    """Put back what the last ask replaced. Returns what the user should know."""
    with exclusive(root, "ask --undo"):
        applied = [each for each in change_sets(root, top_of(root)) if each.state in ("applying", "applied")]
        if not (applied := [each for each in applied if each.applied_paths()]):
            raise PawlError("There is nothing to undo.", "No ask has changed a file here, or each has been undone.")
        paths, said = set[str](), []
        for changes in reversed([each for each in applied if each.run == applied[-1].run]):  # one for each time it ran
            if stale := changes.undo():
                said.append(f"You have changed {some(stale)} since, so that stays. {changes.old} has what was there.")
            paths.update(set(changes.applied_paths()).difference(stale))
        return "\n".join([f"Put back: {some(sorted(paths), 20) or 'nothing'}", *said])


def _recover(runtime: Runtime, copy: FolderCopy) -> None:
    """The work of an ask that was killed is applied only when that same ask goes on."""
    journal = runtime.journal
    if (left := copy.close()) and left.run != journal.id:
        journal.notice(f"An earlier ask was cut off. Ask it again to go on, or find its changes in {left.new}.")
    for changes in change_sets(runtime.kit.root, copy.users_top):
        if changes.run == journal.id and changes.state in ("waiting", "applying"):
            for flag in _apply(runtime, changes):
                journal.notice(flag.text)


def _apply(runtime: Runtime, changes: ChangeSet) -> list[Flag]:
    refused, flags = _protected(runtime, changes), []
    stale = changes.apply(refused)
    if applied := sorted(set(changes.applied_paths()).difference(stale)):
        runtime.journal.notice(f"Changed {some(applied, 20)}. `pawl ask --undo` puts that back.")
    kept = f"The session's versions are in {changes.new}."
    if refused:
        flags.append(Flag("protected", f"Changes to protected files were left out: {some(refused)}. {kept}"))
    if stale:
        flags.append(Flag("conflict", f"You changed {some(stale)} meanwhile, so that stays as it is. {kept}"))
    return flags


def _protected(runtime: Runtime, changes: ChangeSet) -> list[str]:
    """With any link in a folder of the set-up, since one above a protected path decides what that holds."""
    prefix, protection = prefix_of(runtime.kit.root), Protection(runtime.kit)
    folders = ["/" + glob.lstrip("/").partition("/")[0] for glob in protection.set_up]

    def has_new_mask(path: str) -> bool:
        """A kill can leave the masks that stood in for a secret file's values."""
        old, new = (side / prefix / path for side in (changes.old, changes.new))
        files = [file for file in (old, new) if is_key_file(path) and file.is_file()]
        return [file for file in files if b"[masked " in file.read_bytes()] == [new]

    def is_protected(path: str) -> bool:
        is_link = any((side / prefix / path).is_symlink() for side in (changes.old, changes.new))
        return bool(protection.reason(path)) or has_new_mask(path) or (is_link and globs.matches(folders, path))

    return [path for path in changes.paths if not path.startswith(prefix) or is_protected(path.removeprefix(prefix))]
