"""pawl review"""

import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pawl.cli.output import show, warn
from pawl.cli.reject import reject_and_report
from pawl.core.errors import PawlError
from pawl.workspace.places import find_root

if TYPE_CHECKING:
    from pawl.commands.review import Held, Unreviewed

KEYS = "[a]ccept  [r]eject  reject and re[v]ert  [s]kip  [d]iff  [q]uit"
HELD_KEYS = "[a]ccept  [r]eply  [s]kip  [d]iff  [q]uit"
PREVIEW = 20  # lines of the diff
TRAILERS = {
    "Proof": "Proof",
    "Evidence": "Evidence",
    "Evidence-By": "Written by",
    "Reason": "Flagged",
    "Test-Change": "Old tests",
}
COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("review")
def command() -> None:
    """Accept or reject each new commit with one key, flagged ones first.

    Away from a terminal, it only lists them.
    """
    from pawl.commands.review import held, unreviewed
    from pawl.report.flags import severity_rank

    root = find_root()
    items = sorted(unreviewed(root), key=lambda item: severity_rank(item.commit.trailers.get("Flagged", ())))
    is_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    for work in (waiting := held(root)):
        if not is_terminal:
            show(f"waiting   {work.feature.id}  `git show {work.ref}` shows it, and `pawl questions` says why")
        elif not _decide_held(root, work):
            return None
    if not items:
        return None if waiting else show("No commit waits for review.")
    if not is_terminal:
        return show("\n".join([*map(_line, items), "Run `pawl review` at a terminal, or `pawl reject ID REASON`."]))
    verdicts = []
    for number, item in enumerate(items, 1):
        click.secho(f"\n{number} of {len(items)}", bold=True)
        if (verdict := _decide(root, item)) == "quit":
            break
        verdicts.append(verdict)
    accepted, rejected = verdicts.count("accepted"), verdicts.count("rejected")
    left = len(items) - accepted - rejected
    show(f"\n{accepted} accepted, {rejected} rejected, {left} left" + (" for `pawl review`." if left else "."))
    if not left and not rejected:
        show("`pawl export BRANCH` makes a branch of them, to hand in.")
    return None


def _line(item: "Unreviewed") -> str:
    flags = ", ".join(item.commit.trailers.get("Flagged", ()))
    return f"{item.commit.hash[:8]}  {item.feature.id}  {item.commit.subject}" + (f"  [{flags}]" if flags else "")


def _decide(root: Path, item: "Unreviewed") -> str:
    from pawl.commands.review import accept, diff

    stat, patch = diff(root, item.commit.hash)
    lines = _coloured(patch)
    show(f"{_line(item)}\n{_about(item)}\n\n{stat}\n")
    click.echo("\n".join(lines[:PREVIEW]))
    if rest := lines[PREVIEW:]:
        show(f"... and {len(rest):,} more lines")
    while True:
        match _key():
            case "a":
                accept(root, item.commit)
                return "accepted"
            case "r" | "v" as key if _reject(root, item.feature.id, revert=key == "v"):
                return "rejected"
            case "s":
                return "skipped"
            case "d":
                click.echo_via_pager("\n".join(lines))
            case "q":
                return "quit"


def _decide_held(root: Path, work: "Held") -> bool:
    """False if the user quits."""
    from pawl.commands.review import diff
    from pawl.session.answers import post_answer

    stat, patch = diff(root, work.ref)
    assert work.feature.question
    show(f"\n{work.feature.id} waits. {work.feature.question.text}\n\n{stat}\n")
    click.echo("\n".join(_coloured(patch)[:PREVIEW]))
    while (key := _key(HELD_KEYS)) not in ("s", "q"):
        if key == "d":
            click.echo_via_pager("\n".join(_coloured(patch)))
        elif key in ("a", "r") and (answer := _answer_for(key)):
            post_answer(root, work.feature, answer)
            show("The next run lands it." if key == "a" else "The next run passes that on.")
            break
    return key != "q"


def _answer_for(key: str) -> str:
    return "yes" if key == "a" else str(click.prompt("What instead?", "", show_default=False))


def _about(item: "Unreviewed") -> str:
    """What was asked for, what the agent says it did, and the proof."""
    from pawl.report.words import excerpt

    parts = [("Asked", item.feature.description), ("Built", item.commit.message.partition("\n")[2])]
    parts += [(label, "\n".join(item.commit.trailers.get(key, ()))) for key, label in TRAILERS.items()]
    return "\n".join(f"{key:<12}{textwrap.indent(excerpt(text), ' ' * 12).lstrip()}" for key, text in parts if text)


def _coloured(patch: str) -> list[str]:
    from pawl.report.page.changes import visible_lines

    return [click.style(line, fg=COLOURS.get(line[:1])) for line in visible_lines(patch.split("\n"))]


def _key(keys: str = KEYS) -> str:
    click.secho(f"{keys} ", bold=True, nl=False)
    try:
        return click.getchar().lower()
    except EOFError:
        return "q"
    finally:
        click.echo()


def _reject(root: Path, id: str, revert: bool) -> bool:
    click.echo("Why? (Enter alone goes back) ", nl=False)
    if not (reason := sys.stdin.readline().strip()):
        return False
    try:
        reject_and_report(root, id, reason, revert)
    except PawlError as error:
        warn(str(error))
        return False
    return True
