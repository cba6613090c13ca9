"""The programs in `checks/`: finding them, and what they have against a change."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pawl.core.redact import printable
from pawl.core.spans import span
from pawl.core.text import decode, read_bytes, write_atomic
from pawl.features.current import list_paths
from pawl.kit.load import Kit
from pawl.proof.checks import MOST_READ, renames, shell_for
from pawl.workspace.checkout import Checkout
from pawl.workspace.git import Repo
from pawl.workspace.shell import Shell
from pawl.workspace.untracked import inside

FOLDER = ".pawl/checks"
PLACE = re.compile(r"\s*(?:--> )?(?:\./)?(.+?):(\d+).*")  # as in `src/a.py:12: what is wrong`
TIMEOUT = 300  # seconds
BEFORE_REJECTED = "Before the rejected work"  # the subject of a commit that is on no branch


class Finding(NamedTuple):
    path: str
    number: int  # of the line in that file
    text: str  # the whole line of output


class Objection(NamedTuple):
    text: str
    findings: Sequence[Finding] = ()


class CheckPrograms:
    """Those of the kit, and those that only `commit` has so far. The checkout is overwritten as they run."""

    def __init__(self, kit: Kit, checkout: Checkout, commit: str) -> None:
        self._checkout, self._repo = checkout, checkout.repo
        self._own = {".pawl", *list_paths(kit.root, kit.settings["feature_list"])}

        def on_disk(layers: Iterable[Path]) -> dict[str, bytes]:
            files = [file for layer in layers for file in layer.glob("checks/*")]
            return {file.name: read_bytes(file, MOST_READ) for file in files if file.is_file()}

        held = [path for path in self._repo.entries(commit) if os.path.dirname(path) == FOLDER]
        committed = {os.path.basename(path): self._repo.content(commit, path) for path in held}
        self._files = on_disk(kit.layers[:-1]) | committed | on_disk(kit.layers[-1:])
        self.names = sorted(filter(is_check, self._files))

    def paths(self, before: str, tree: str) -> list[str]:
        """What a check is given: the files that the change leaves, less Pawl's own."""
        return [path for path, how in self._repo.changes(before, tree).items() if how != "D" and self.is_code(path)]

    def is_code(self, path: str) -> bool:
        return not inside(path, self._own)

    def objections(self, names: Collection[str], before: str, tree: str) -> dict[str, Objection]:
        """What each has against the change from the commit `before` to `tree`. A finding that is old does not count."""
        paths = self.paths(before, tree)
        failed = self.run(names, before, tree, paths) if paths else {}
        if not (placed := [name for name, objection in failed.items() if objection.findings]):
            return failed
        renamed, existing = renames(self._checkout, before, tree), self._repo.entries(before)
        old_paths = [old for path in paths if (old := renamed.get(path, path)) in existing]
        # With no arguments, a linter looks at every file. That matters only if it has named others than its own.
        names_others = any(each.path not in paths for name in placed for each in failed[name].findings)
        earlier = self.run(placed, before, before, old_paths) if old_paths or names_others else {}

        @cache
        def changed_lines(path: str) -> set[int]:
            old = set(self._repo.text(before, renamed.get(path, path)).split("\n"))
            lines = self._repo.text(tree, path).split("\n")
            return {number for number, line in enumerate(lines, 1) if line not in old}

        judged = {name: _only_new(each, earlier.get(name), renamed, changed_lines) for name, each in failed.items()}
        return {name: objection for name, objection in judged.items() if objection}

    def run(self, names: Collection[str], head: str, tree: str, paths: Sequence[str]) -> dict[str, Objection]:
        """Those that fail on `tree`, which is shown as staged changes to `head`."""
        self._checkout.reset_to(head, tree)
        arguments, existing = [f"./{path}" if path[0] == "-" else path for path in paths], self._repo.entries(tree)
        with self._copied() as folder, shell_for(self._checkout, "") as shell:
            failed = {name: self._run_one(shell, folder / name, arguments, existing) for name in names}
        return {name: objection for name, objection in failed.items() if objection}

    @contextmanager
    def _copied(self) -> Iterator[Path]:
        """As deep in the project as `.pawl/checks/` is: Node looks for packages in the folders above a program."""
        with TemporaryDirectory(prefix=".pawl-", dir=self._checkout.root) as own:
            Path(own, ".gitignore").write_text("*\n")
            for name, data in self._files.items():
                write_atomic(copy := Path(own, "checks", name), _runnable(data))
                copy.chmod(0o755)
            yield Path(own, "checks")

    def _run_one(self, shell: Shell, check: Path, arguments: list[str], existing: Collection[str]) -> Objection | None:
        command, log = shlex.join([str(check), *arguments]), shell.tmp / "check.log"
        with span("check", f"checks/{check.name}"):
            done = shell.run(f'{command} >"$TMPDIR/check.log" 2>&1', TIMEOUT)  # its own output would be cut
        if not done.code:
            return None
        if done.timed_out:
            return Objection(f"It did not end within {TIMEOUT} seconds.")
        output = decode(read_bytes(log, MOST_READ))[0] if log.is_file() and not log.is_symlink() else ""
        output = printable(output + done.output).replace(f"{self._checkout.root}/", "").strip()
        places = filter(None, map(PLACE.fullmatch, output.splitlines()))
        findings = [Finding(place[1], int(place[2]), place[0]) for place in places if place[1] in existing]
        return Objection(output or f"It exited with {done.code}, and printed nothing.", findings)


def is_check(name: str) -> bool:
    """The other files there are for checks to read, or for people."""
    return not (name.startswith(("_", ".")) or name.endswith((".md", "~")))


def without_commits(repo: Repo, head: str, commits: Sequence[str], keep: Collection[str] = ()) -> str:
    """A commit on `head` in which the files that `commits` changed are as they were before, but for `keep`."""
    tree = repo.tree(head)
    for commit in reversed(commits):
        tree = repo.with_paths(tree, f"{commit}^", repo.changes(f"{commit}^", commit).keys() - set(keep))
    return repo.store(tree, head, BEFORE_REJECTED)


def _runnable(data: bytes) -> bytes:
    """A script that Windows saved would name an interpreter that does not exist."""
    script = data.removeprefix(b"\xef\xbb\xbf")
    return data if b"\0" in data else script.replace(b"\r\n", b"\n")


def _only_new(
    now: Objection, before: Objection | None, renamed: Mapping[str, str], changed_lines: Callable[[str], set[int]]
) -> Objection | None:
    """Numbers are left out of the comparison, since an edit moves every line below it."""
    if not (before and now.findings):
        return now

    def key(finding: Finding) -> tuple[str, str]:
        path, _, text = finding
        return renamed.get(path, path), re.sub(r"(?<![A-Za-z\d])\d+|\s", "", text.replace(path, ""))

    new = []
    for more in Counter(map(key, now.findings)) - Counter(map(key, before.findings)):
        alike = [each for each in now.findings if key(each) == more]
        new += [each for each in alike if each.number in changed_lines(each.path)] or alike
    old = {each.text for each in set(now.findings).difference(new)}
    return Objection("\n".join(line for line in now.text.splitlines() if line not in old), new) if new else None
