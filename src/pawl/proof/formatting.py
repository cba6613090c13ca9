"""Running the project's formatters, so that no model call is spent on layout."""

import re
import shlex
from collections.abc import Collection
from pathlib import Path

from pawl.core.hooks import Found, Note, Verdict
from pawl.core.spans import span
from pawl.core.text import some
from pawl.proof.candidate import Candidate
from pawl.proof.checks import shell_for
from pawl.workspace.checkout import Checkout
from pawl.workspace.checks.tools import as_list, named_in
from pawl.workspace.shell import Completed, Shell

TAKES_NO_PATH = re.compile(r"\b(cargo|make|just|(npm|pnpm|yarn|bun) run) ")


def formatted(candidate: Candidate) -> list[Verdict] | None:
    """The stage. It cannot object: what a formatter fails to mend is left to the checks."""
    if not as_list(candidate.settings["format"]):
        return None
    repo, given = candidate.repo, candidate.given
    paths = [path for path, how in repo.changes(given, candidate.tree).items() if how != "D"]
    candidate.bench.touched()
    tree = format_paths(candidate.checkout, candidate.base, candidate.tree, paths, before=given)
    if candidate.protection and (protected := candidate.protection.violations(tree)):
        tree = repo.with_paths(tree, candidate.tree, protected)
    changed = repo.changes(candidate.tree, tree)
    return [Found(tree=tree), Note(f"The project's formatter changed {some(changed)}.")] if changed else None


def format_paths(checkout: Checkout, head: str, tree: str, paths: Collection[str], before: str = "") -> str:
    """`tree`, with these paths as the project's formatters leave them. No other path changes.

    The checkout must be set up, and is overwritten. A formatter leaves alone a file that it would also change in the
    tree `before`, since that would bury the work in changes of layout.
    """
    repo = checkout.repo

    def run(command: str, on: str, files: Collection[str]) -> list[str]:
        checkout.reset_to(head, on)
        with shell_for(checkout, command) as shell:
            run_formatter(shell, command, files, checkout.settings["test_timeout"])
        return [path for path, how in repo.changes(on, checkout.snapshot()).items() if how == "M" and path in files]

    for command in as_list(checkout.settings["format"]) if paths else ():
        if changed := run(command, tree, paths):
            tidy = repo.with_files(tree, changed)
            old = repo.entries(before).keys() & changed if before else ()
            tree = repo.with_paths(tidy, tree, run(command, before, old)) if old else tidy
    return tree


def run_formatter(shell: Shell, command: str, paths: Collection[str], timeout: float) -> Completed:
    """One that Pawl knows runs over the project, since most ignore their own exclusions for a file that is named."""
    known = [tool for tool in named_in(command) if tool.program != "pre-commit"]
    if TAKES_NO_PATH.search(command) or (known and _names_a_path(shell.root, command)):
        line = command
    else:
        arguments = ["."] if known else [f"./{path}" if path.startswith("-") else path for path in sorted(paths)]
        line = f"{command.rstrip()} {shlex.join(arguments)}"
    with span("format", command):  # without the paths, which may be those of held-out tests
        return shell.run(line, timeout)


def _names_a_path(root: Path, command: str) -> bool:
    return any("*" in word or (root / word.strip("'\"")).exists() for word in command.split()[1:])
