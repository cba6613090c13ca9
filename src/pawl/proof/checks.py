"""Running the project's own checks. One that fails before the work may go on failing, but may not get worse."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from pawl.core.redact import printable
from pawl.core.spans import Durations, span
from pawl.core.text import clip, decode, write_atomic
from pawl.proof.evidence import MAX_OUTPUT, EvidenceRunner
from pawl.proof.findings import findings_in
from pawl.proof.runners.app import offer_app, with_cause
from pawl.workspace.checkout import Checkout
from pawl.workspace.checks.tools import as_list, uses_pre_commit
from pawl.workspace.places import state_dir
from pawl.workspace.private_repository import private_repository
from pawl.workspace.shell import Shell

MOST_READ = 20_000_000  # bytes of a check's output
SLOW_CHECK = 10  # seconds


class Checked(NamedTuple):
    command: str
    failure: str = ""  # how it ended, and what it printed. Empty if it passed
    findings: Sequence[tuple[str, str]] = ()


def quick_checks(checkout: Checkout) -> list[str]:
    """Those that new tests are put through at once. The proof runs them all."""
    known = Durations(state_dir(checkout.user.root))
    return [command for command in as_list(checkout.settings["check"]) if known.of("check", command) < SLOW_CHECK]


def objections(checkout: Checkout, commands: Sequence[str], base: str, tree: str, again: bool = False) -> list[str]:
    """What each check has against `tree` that it does not have against `base`. The checkout is overwritten."""
    found, tree = [], _with_nothing_hidden(checkout, base, tree)
    for command in commands:
        if (now := _run(checkout, base, tree, command)).failure:
            found.append(_worse(_on_base(checkout, base, command, again), now, renames(checkout, base, tree)))
    return list(filter(None, found))


def checked_before(checkout: Checkout, commit: str) -> list[Checked]:
    """One that failed earlier is tried again, since it may have lacked something that is there now."""
    results = [_on_base(checkout, commit, command, again=True) for command in as_list(checkout.settings["check"])]
    if results:
        checkout.reset_to(commit)
    return results


def what_is_left(failed: Checked) -> str:
    """For the user, of a check that fails before any work."""
    if count := len(failed.findings):
        return f"`{failed.command}` fails already, so only new findings count. It has {count} now."
    return f"`{failed.command}` fails already and names no file, so it is not enforced."


@contextmanager
def shell_for(checkout: Checkout, command: str) -> Iterator[Shell]:
    """The files are staged, as git lists them in a CI. pre-commit also gets its store of hooks, and their hosts."""
    if uses_pre_commit(command):
        with checkout.hook_shell() as shell:
            yield shell
    else:
        with private_repository(checkout), EvidenceRunner(checkout.root, checkout.settings).shell() as shell:
            yield shell


def _with_nothing_hidden(checkout: Checkout, base: str, tree: str) -> str:
    """Many tools skip what git ignores, so new rules that cover a changed file are left out."""
    changes = checkout.repo.changes(base, tree)
    if not (rules := [path for path in changes if os.path.basename(path) in (".gitignore", ".ignore")]):
        return tree
    checkout.reset_to(base, tree)
    options = ("--cached", "--ignored", "--exclude-per-directory")
    hidden = [path for rule in rules for path in checkout.repo.paths("ls-files", *options, os.path.basename(rule))]
    return checkout.repo.with_paths(tree, base, rules) if changes.keys() & hidden else tree


def _worse(before: Checked, now: Checked, renamed: dict[str, str]) -> str:
    """With no findings where there were some, it has broken down."""
    if not before.failure or (before.findings and not now.findings):
        return now.failure
    known, new = Counter(key for key, _ in before.findings), []
    for key, line in now.findings:
        for path, old in renamed.items():
            key = key.replace(path, old)
        known[key] -= 1
        new += [line] if known[key] < 0 else []
    shown = clip("\n".join(new), MAX_OUTPUT)
    return f"`{now.command}` failed before the work too, but these findings are new:\n{shown}" if new else ""


def renames(checkout: Checkout, base: str, tree: str) -> dict[str, str]:
    fields = checkout.repo.paths("diff-tree", "-r", "--relative", "-M", "--diff-filter=R", "--name-status", base, tree)
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def _on_base(checkout: Checkout, base: str, command: str, again: bool) -> Checked:
    """Stored under the tree's hash. `again` distrusts a stored failure."""
    key = json.dumps([checkout.repo.tree(base), command, checkout.settings["sandbox"], checkout.seeds.fingerprint])
    path = state_dir(checkout.user.root) / "baselines" / f"check-{hashlib.sha256(key.encode()).hexdigest()}.json"
    if path.exists() and not ((stored := Checked(*json.loads(path.read_text()))).failure and again):
        return stored
    write_atomic(path, json.dumps(checked := _run(checkout, base, "", command)).encode())
    return checked


def _run(checkout: Checkout, head: str, tree: str, command: str) -> Checked:
    checkout.reset_to(head, tree)  # an earlier check may have mended what this one would find
    if not checkout.is_set_up(tree or head):
        checkout.set_up(head, tree)
    with span("check", command), shell_for(checkout, command) as shell:
        down, log = offer_app(shell, command), shell.tmp / "check.log"  # a command's own output is cut in the middle
        script = f'(\n{command}\n) >"$TMPDIR/check.log" 2>&1; code=$?; cat "$TMPDIR/check.log"; exit $code'
        if not (done := shell.run(script, checkout.settings["test_timeout"])).code:
            return Checked(command)
        is_whole = log.is_file() and not log.is_symlink() and log.stat().st_size <= MOST_READ
        output = decode(log.read_bytes())[0] if is_whole else done.output
    shown, output = (text.replace(f"{checkout.root}/", "") for text in (done.output or output, output))
    how = "timed out" if done.timed_out else f"exited with {done.code}"
    failure = with_cause(f"`{command}` {how}:\n{clip(printable(shown).strip(), MAX_OUTPUT)}", down)
    extensions = {os.path.splitext(path)[1] for path in checkout.repo.entries(tree or head)}
    places = "" if done.timed_out else output.replace(f"{checkout.top.root}/", "")
    return Checked(command, failure, findings_in(places, extensions))
