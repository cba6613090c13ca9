"""A worktree that has the user's ignored files, and what is installed and built for the tree that it shows.

A set-up has a key: a hash of the tree's manifests, and of its sources if the project is compiled. For new sources, a
set-up with the same manifests is copied, and the build runs again in the copy.

init.sh runs outside the sandbox only on a commit with no model's work in its history, where it may start a service.
Other manifests are installed inside, from nothing, so that a package that the manifests no longer list is gone.
"""

import hashlib
import json
import re
import shlex
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pawl.core.errors import ToolError
from pawl.core.settings import Sandbox, Settings
from pawl.core.spans import span
from pawl.workspace.authorship import holds_models_work, users_commit
from pawl.workspace.checks.finding import with_found
from pawl.workspace.compiled import Compiler
from pawl.workspace.dependents import dependents
from pawl.workspace.git import Repo
from pawl.workspace.init_sh import UNRESOLVABLE, SetUpFailed, failure, run_init
from pawl.workspace.inventory import Difference, Inventory
from pawl.workspace.own_imports import own_imports
from pawl.workspace.packages.declared import changed_lines, manifests, packages_differ
from pawl.workspace.packages.detection import projects
from pawl.workspace.packages.ecosystem import Change, Ecosystem
from pawl.workspace.packages.ecosystems import is_manifest
from pawl.workspace.packages.installing import edit_manifests, in_use, install_script, node_headers, open_registries
from pawl.workspace.private_repository import private_repository
from pawl.workspace.sandbox.caches import cache_folder, own_downloads
from pawl.workspace.sandbox.hints import DENIED, READ_ONLY
from pawl.workspace.seeds import Seeds
from pawl.workspace.shelf import Shelf
from pawl.workspace.shell import Completed, Shell, is_sandboxed
from pawl.workspace.untracked import delete
from pawl.workspace.worktree import Record, Worktree

SANDBOXED = "-sandboxed"  # ends the key of a set-up that was made inside, and so must never be used outside
OPEN_IT = (
    "The install ran in the sandbox, since the tree holds a model's work. "
    "Open what it needs with sandbox.hosts, ports, readable or writable in agent.yaml."
)


def _hash(entries: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(entries).encode()).hexdigest()


class PreparedTree(Worktree):
    """`settings` are the run's, with a sandbox that knows of this checkout."""

    def __init__(self, user: Repo, folder: Path, record: Record, settings: Settings, seeds: Seeds) -> None:
        super().__init__(user, folder, record)
        self.number, self.seeds = int(folder.name), seeds
        # Changed in place, so that a session's next sandbox gets the values that go with what is installed.
        self._variables = {"PAWL_CHECKOUT": str(self.number)}
        sandbox = settings.sandbox._replace(origin=user.top.root, variables=self._variables)
        self.settings = Settings(settings.values, sandbox)
        self.compiler = Compiler(self, settings)
        self._shelf = Shelf(self)
        self._inventory = Inventory(self.top.root, folder / "inventory")
        self.users_commit = ""  # the user's commit, at or below the first that was set up
        self._is_trusted = False  # whether that commit holds none of a model's work
        self._is_open = False  # whether it has been set up in this run
        self._ready: set[str] = set()  # the keys that have been set up in this run
        self._hashes: dict[str, tuple[str, str]] = {}  # of each tree's manifests, and of its sources
        self._manifests: dict[str, str] = {}  # the first of those, by the tree's id
        self._build_failures: dict[str, str] = {}  # by key; empty where the whole build passed
        self._built: dict[str, str] = {}  # by key, the tree that was built with no failure
        self._shared_by = ""  # the key that was built last, if its output is in folders that all keys share
        self._sandboxes: dict[frozenset[str], Sandbox] = {}  # for installs
        self._init_shell: Shell | None = None  # a server that init.sh starts lives as long as this

    def open_shell(self) -> Shell:
        """A shell outside the sandbox, though still without keys. It must never meet a model's work."""
        return Shell(self.root, self.settings.sandbox._replace(mode="off"), node_headers())

    def close(self) -> None:
        if self._init_shell:
            self._init_shell.close()
        self._init_shell, self._is_open = None, False

    def reset_to(self, head: str, tree: str = "") -> list[str]:
        """If that tree has been set up in this run, it gets those packages and that build. Nothing is run."""
        self.save()
        if self._ready - {self.record.manifests} and (key := self._key(tree or head)) in self._ready:
            self._switch(key)
        return super().reset_to(head, tree)

    def is_set_up(self, tree: str) -> bool:
        """Whether what is installed and built now goes with this tree."""
        return self._is_ready(self.record.manifests) and self._key(tree) == self.record.manifests

    def build_failure(self, tree: str) -> str:
        """Why the build of a tree that has been set up failed, if it did."""
        return self._build_failures.get(self._key(tree), "")

    def try_build(self, commit: str) -> str:
        """Like `build_failure`, but where init.sh is the build, that is tried as it would be for changed sources."""
        self.set_up(commit)
        if (key := self._key(commit)) not in self._build_failures and self._show_with_copy(key, commit):
            self._build_failures[key] = self.compiler.build(self._run, self.compiler.runs_init)
            self._shelf.discard()
        return self.build_failure(commit)

    def reset_large_folders(self) -> list[str]:
        """Undo additions to installed and large folders, and name those that differed. Other changes need a set-up."""
        differences = self._remove_changed_folders()
        if "changed" in differences.values():
            self.close()  # init.sh is to run again, and may be able to make them only outside the sandbox
        return list(differences)

    def set_up(self, head: str, tree: str = "", adding: bool = False) -> None:
        """Like `reset_to`, but it installs and builds what is new to this run. On a failure the old packages stay."""
        self.save()
        if not self.users_commit:
            self.users_commit = users_commit(self.repo, head)
            self._is_trusted = not holds_models_work(self.repo, self.users_commit)
            self.settings = with_found(self.settings, self.repo, self.users_commit)
            others = {"dependents": dependents(self.user, self.users_commit)}
            self.settings = Settings(self.settings.values | others, self.settings.sandbox)
        if self._is_open and self._is_ready(self._key(tree or head)):
            self.reset_to(head, tree)
            self.reset_large_folders()
            if self.is_set_up(tree or head):
                return
        if not self._is_open and is_sandboxed(self.settings.sandbox):
            self._prepare(self.users_commit)
            if (head, tree) == (self.users_commit, ""):
                return
        if self._is_open and self._is_ready(self._key(tree or head)):
            self.reset_to(head, tree)
        else:
            self._prepare(head, tree, adding)

    def change_packages(self, change: Change) -> str:
        """Change the work that is shown, install it, and say what it now lists. After a ToolError it is as it was."""
        self.save()
        head, before, key = self.record.head, self.record.tree, self.record.manifests
        self._shelf.put_away()  # the manager may write to installed folders even when it is told not to install
        try:
            edit_manifests(self.root, self.for_installs(), change, install=False)
            edited = self.snapshot()
            after = self.repo.with_paths(before, edited, list(filter(is_manifest, self.repo.changes(before, edited))))
        finally:
            self._switch(key)
            super().reset_to(head, before)
        try:
            self.set_up(head, after, adding=True)
        except SetUpFailed as error:
            self.reset_to(head, before)
            raise ToolError(f"That cannot be installed, so nothing was changed. {error.problem}") from None
        return changed_lines(self.repo, before, after)

    def _key(self, tree: str) -> str:
        for each in {tree, self.users_commit} - self._hashes.keys():
            entries = self.repo.entries(each) if self.compiler.is_needed else {}
            read = {path: entry for path, entry in entries.items() if self.compiler.reads(path)}
            if (id := self.top.tree(each)) not in self._manifests:
                self._manifests[id] = _hash(manifests(self.top, id))
            self._hashes[each] = self._manifests[id], _hash(read)
        (packages, sources), users = self._hashes[tree], self._hashes[self.users_commit]
        is_users = self._is_trusted and (packages, sources) == users
        inside = is_sandboxed(self.settings.sandbox) and not is_users
        return packages + ("" if sources == users[1] else f"-{sources}") + (SANDBOXED if inside else "")

    def _is_ready(self, key: str) -> bool:
        return key in self._ready and self._shared_by in ("", key)

    def _switch(self, key: str) -> None:
        """Put what was installed for `key` in place, or nothing if the shelf does not have it."""
        if not key or key != self.record.manifests:
            self._shelf.put_away()
            self._stamps.clear()  # so that the next `reset_to` copies every pristine file
            if self._shelf.has(key):
                self._shelf.bring_back(key)
        self._point_to_downloads(key)

    def _point_to_downloads(self, key: str) -> None:
        for name, value in own_downloads(cache_folder(self.user.root)).items():
            if key.endswith(SANDBOXED):
                self._variables[name] = value
            else:
                self._variables.pop(name, None)

    @span("setup")
    def _prepare(self, head: str, tree: str = "", adding: bool = False) -> None:
        key, previous = self._key(tree or head), self.record.manifests
        wanted = {key, previous, self._key(head), self._key(self.users_commit)}
        self._shelf.keep_only(wanted)
        self._inventory.keep_only(wanted)
        self._ready &= wanted
        original = self._original_for(key, head)
        if is_copy := bool(original and self._show_with_copy(original, head, tree)):
            self._point_to_downloads(key)
        else:
            self._lay_out(key, head, tree)
        try:
            has_run_init = self._install(key, head, tree, adding, is_copy)
        except SetUpFailed:
            if previous in self._ready:
                self._switch(previous)
            super().reset_to(head, tree)
            raise
        self._copy_installed()
        self.compiler.find_commands(self.root)
        self._hashes.clear()  # only now is it known whether the project is compiled
        self._build(key := self._key(tree or head), has_run_init, original if is_copy else "")
        if key == self._key(self.users_commit) or not key.endswith(SANDBOXED):
            self._is_open = True
            lent = tuple(path for path in self.seeds.lent if not (self.top.root / path).exists())
            self.settings = Settings(self.settings.values, self.settings.sandbox._replace(lent=lent))
            self._variables.pop("PYTHONPATH", None)
            origin = self.user.top.root  # Python drops a path that it cannot see
            with Shell(self.root, self.settings.sandbox._replace(layout={origin: "read"})) as shell:
                self._variables |= own_imports(shell, origin, self.top.root)
        self.take_stock()
        is_outside = is_sandboxed(self.settings.sandbox) and not key.endswith(SANDBOXED)
        self._inventory.take(key, self.record.whole, is_users=is_outside)
        self._shared_by = key if self.compiler.shares_output() else ""
        self.record.manifests = key
        self._ready.add(key)
        self.undo_since(self.record.tree)  # what init.sh regenerates is no feature's work
        self.write_record()

    def _original_for(self, key: str, head: str) -> str:
        """The set-up to copy: the base's where there is a choice, so that nothing is left of an earlier draft."""
        users, previous = self._key(self.users_commit), self.record.manifests
        if key in (users, previous) or self._shelf.has(key):
            return ""
        ready = [each for each in (self._shared_by, self._key(head), users, previous) if each in self._ready]
        return next((each for each in ready if each.split("-")[0] == key.split("-")[0]), "")

    def _show_with_copy(self, key: str, head: str, tree: str = "") -> bool:
        """False if that set-up is no longer as it was made."""
        self._switch(key)
        self._remove_changed_folders()
        if key not in self._ready:
            return False
        self._switch("")
        self._shelf.bring_copy(key)
        super().reset_to(head, tree)
        return True

    def _build(self, key: str, has_run_init: bool, original: str) -> None:
        """A failure is only noted, since a red test may be its cause."""
        runs_init = self.compiler.runs_init
        failed = self.compiler.build(self._run, runs_init and not has_run_init, self._built.get(original, ""))
        self._build_failures[key], self._built[key] = failed, "" if failed else self.record.tree
        if runs_init and has_run_init and not failed:
            del self._build_failures[key]  # init.sh may work only outside the sandbox

    def _remove_changed_folders(self) -> dict[str, Difference]:
        """The other files that init.sh made go with them, since one may be its mark that there is nothing to do."""
        differences = self._inventory.reset(self.record.manifests, self.record.whole)
        if not (changed := [path for path, how in differences.items() if how == "changed"]):
            return differences
        self.record.whole = [path for path in self.record.whole if path not in changed]  # so `reset_to` removes them
        self.write_record()
        self._ready.discard(self.record.manifests)
        if self.record.manifests.endswith(SANDBOXED):
            self._shelf.discard()
        else:
            delete(self.pristine)
        return differences

    def _lay_out(self, key: str, head: str, tree: str = "") -> None:
        """The tree as init.sh is to find it. Inside, it starts from the files that it made outside."""
        self._switch(key)
        self._remove_changed_folders()
        is_users = key == self._key(self.users_commit)
        inherits = key.endswith(SANDBOXED) and not is_users and not self.record.manifests
        if self.record.manifests:
            self._forget_seeds()
        else:
            self._shelf.take_files(self._key(self.users_commit) if inherits else None)
        super().reset_to(head, tree)
        self.record.seeded, self.record.unwatched = self.seeds.copied, self.seeds.unwatched
        self.write_record()
        if not inherits:
            self.seeds.plant(self.top.root)

    def _install(self, key: str, head: str, tree: str, adding: bool, is_copy: bool) -> bool:
        """init.sh comes first. Pawl's own commands then install what has changed and init.sh has not seen to.

        Returns whether init.sh did its part here.
        """
        inside, has_script = key.endswith(SANDBOXED), (self.root / "init.sh").exists()
        if tree and not adding and not is_copy and packages_differ(self.repo, head, tree):
            self._check_locks()
        if not inside and not is_copy:
            with self.compiler.watching_init():
                self._init_outside()
        init_unusable = inside and has_script and not is_copy and not self._init_inside(key, head, tree)
        changed = adding or init_unusable or packages_differ(self.repo, self.users_commit, tree or head)

        def is_needed(folder: str, ecosystem: Ecosystem) -> bool:
            if not ecosystem.installed_in:  # Go and Cargo have a cache of their own inside
                return inside or changed
            path = (self.root / folder / ecosystem.workspace).resolve() / ecosystem.installed_in
            if adding and ecosystem.name == "pip":  # init.sh may not read the list that the package went to
                return True
            is_copied = str(path.relative_to(self.top.root)) in self.seeds.installed
            uses_global_python = (
                ecosystem.language == "python" and has_script and not (init_unusable or adding or is_copied)
            )
            return changed and not path.exists() and not uses_global_python

        needed = [each for each in self._ecosystems() if is_needed(*each)] if inside or changed else []
        if needed and (done := self._run(install_script(needed))).code:
            raise failure("The install", done, OPEN_IT if inside else "Mend the manifest, or install it in init.sh.")
        return not (is_copy or init_unusable)

    def _check_locks(self) -> None:
        checks = [
            f"(cd {shlex.quote('./' + folder)} && {{ {ecosystem.lock_check}; }})"
            for folder, ecosystem in self._ecosystems()
            if ecosystem.lock_check
        ]
        if checks and (done := self._run(" && ".join(checks))).code:
            raise failure("The check of the lock file against the manifest", done, "Update the lock file.")

    def _init_outside(self) -> None:
        self.close()
        self._init_shell = self.open_shell()
        try:
            if (self.root / "init.sh").exists() and (done := self._run_init(self._init_shell)).code:
                where = f"It ran in Pawl's checkout of {self.record.head[:7]}, {self.root}."
                raise failure("init.sh", done, f"{where} Make it work in a fresh clone, and end.")
        except SetUpFailed:
            self.close()
            raise

    def _init_inside(self, key: str, head: str, tree: str) -> bool:
        """False if init.sh cannot work in a sandbox on any tree, as when it starts a container."""
        with self.compiler.watching_init(), self._install_shell() as shell:
            if not (done := self._run_init(shell)).code:
                return True
        self._shelf.discard()
        installs_elsewhere = re.search(f"{READ_ONLY}|{DENIED}", done.output, re.IGNORECASE)
        is_users = key == self._key(self.users_commit)  # with no run outside, nothing else does the script's work
        if is_users or UNRESOLVABLE.search(done.output) or (not installs_elsewhere and self._init_works_inside):
            raise failure("init.sh", done, OPEN_IT)
        self._lay_out(key, head, tree)
        return False

    @cached_property
    def _init_works_inside(self) -> bool:
        """Tried on the user's own commit. What that installs is thrown away."""
        self._lay_out(SANDBOXED, self.users_commit)
        with self._install_shell() as shell:
            return not (self.root / "init.sh").exists() or not self._run_init(shell).code

    def _run_init(self, shell: Shell) -> Completed:
        with private_repository(self):
            return run_init(shell, self._timeout)

    def _ecosystems(self) -> list[tuple[str, Ecosystem]]:
        return [(folder, each) for folder, found in projects(self.root).items() for each in found if each.install]

    @property
    def _timeout(self) -> float:
        return float(self.settings["test_timeout"])

    def for_installs(self, languages: frozenset[str] = frozenset()) -> Sandbox:
        """It reaches the registries of the project's languages, and of these."""
        used = languages | in_use(self.root, manifests(self.top, self.record.tree))
        if used not in self._sandboxes:  # asking the managers takes a second or two
            self._sandboxes[used] = open_registries(self.settings.sandbox, used, self.top, self.users_commit)
        return self._sandboxes[used]

    def _install_shell(self) -> Shell:
        return Shell(self.root, self.for_installs(), {"PAWL_INSTALL_ONLY": "1", **node_headers()})

    def _run(self, script: str) -> Completed:
        with self._install_shell() as shell, private_repository(self):
            return shell.run(script, self._timeout)

    def _forget_seeds(self) -> None:
        """The last run's copies may be of files that the user has since changed or deleted."""
        for path in reversed([*self.record.seeded, *self.record.unwatched]):
            with suppress(OSError):  # a folder stays if init.sh has put files in it
                if (self.pristine / path).is_dir():
                    (self.pristine / path).rmdir()
                else:
                    (self.pristine / path).unlink()

    def _copy_installed(self) -> None:
        """Bring what init.sh did not make from the user's tree."""
        for path in self.seeds.installed:
            stamp = self.seeds.installed_stamp(path)
            if not (self.top.root / path).exists() or self.record.copied.get(path, stamp) != stamp:
                self.seeds.copy_installed(self.top.root, path)
                self.record.copied[path] = stamp
