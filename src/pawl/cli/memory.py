"""pawl memory: read, check and refresh what the agent remembers."""

import sys
from typing import TYPE_CHECKING

import click

from pawl.cli.output import json_option, show, show_json, warn

if TYPE_CHECKING:
    from pawl.memory.memory import Memory


def _memory(agent: str | None = None) -> "Memory":
    from pawl.kit.load import Kit
    from pawl.memory.memory import Memory
    from pawl.workspace.places import find_root

    root = find_root()
    return Memory(root, agent or Kit(root).settings["agent"])


agent_option = click.option("--agent", help="Whose memory; by default the agent in agent.yaml.")


@click.group("memory", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Read, check and refresh what the agent remembers."""
    if not context.invoked_subcommand:
        context.invoke(show_memory)


@command.command("show")
@agent_option
def show_memory(agent: str | None) -> None:
    """Print what the next session will be told (the default)."""
    show(_memory(agent).recall() or "Nothing is remembered yet.")


@command.command()
@click.argument("words", nargs=-1, required=True)
@agent_option
def search(words: tuple[str, ...], agent: str | None) -> None:
    """Search the mental model, notes and history, best match first."""
    memory = _memory(agent)
    show(memory.search(" ".join(words)))
    for warning in memory.warnings:
        warn(f"warning: {warning}")


@command.command()
@json_option
def check(as_json: bool) -> None:
    """List stale entries and broken files, with no model call. Exit 1 if there are any."""
    memory = _memory()
    stale = [
        {"topic": entry.topic, "path": str(entry.path.relative_to(memory.root)), "changes": changes}
        for owner in memory.owners()
        for entry, changes in memory.stale(owner)
    ]
    problems = memory.problems()
    if as_json:
        show_json({"stale": stale, "problems": problems})
    else:
        lines = [f"stale: {each['topic']} ({each['path']}): {', '.join(each['changes'])}" for each in stale]
        show("\n".join(lines + [f"problem: {problem}" for problem in problems]) or "Nothing is stale or broken.")
    sys.exit(bool(stale or problems))


@command.command()
@click.option("--all", "everything", is_flag=True, help="Re-check every entry, not only the stale ones.")
def improve(everything: bool) -> None:
    """Have the agent re-check stale entries against the code. Its changes are left for you to commit."""
    from pawl.cli.running import plain_lines
    from pawl.commands.ask import ask
    from pawl.kit.load import Kit

    memory = _memory()
    entries = memory.entries(memory.agent) if everything else [stale.entry for stale in memory.stale()]
    if not entries:
        show("There is nothing to re-check.")
        return
    task = Kit(memory.root).prompt("improve_memory", entries="\n".join(map(memory.show, entries)))
    with plain_lines() as listener:
        answer = ask(task, memory.root, listener=listener)
    left = [stale.entry.topic for stale in memory.stale()]
    show(f"{answer.answer}\n\nStill stale: {', '.join(left) or 'nothing'}. Cost: ${answer.cost_usd:.4f}.")
    sys.exit(answer.exit_code or bool(left))
