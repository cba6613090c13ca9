"""pawl init"""

from pathlib import Path

import click

from pawl.cli.output import show

NEXT = """
Next, in {root}:
  1. List features in {feature_list}: `pawl add "what it does"`, or `pawl plan GOAL_OR_FILE`.
  2. Look over agent.yaml and init.sh, and set ANTHROPIC_API_KEY. `pawl doctor` checks the set-up.
  3. Run `make {target}`. It commits these files first.
With Claude Code and no key, set `engine: claude-code` in agent.yaml, or start `claude` and type /pawl-next."""


@click.command("init")
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-claude", is_flag=True, help="Leave out the hooks and skills for plain Claude Code.")
@click.option("--remove", is_flag=True, help="Take the kit out again. Files that you have edited stay.")
def command(folder: Path | None, no_claude: bool, remove: bool) -> None:
    """Drop the kit into a repository, or start one. Overwrites nothing."""
    from pawl.commands.init import drop_in
    from pawl.commands.uninstall import uninstall
    from pawl.workspace.places import find_root

    if remove:
        return show(_table(uninstall(find_root(folder))) or "There is nothing of Pawl's here.")
    done = drop_in(folder, claude=not no_claude)
    return show(f"{_table(done.outcomes)}\n{NEXT.format(**done._asdict())}")


def _table(outcomes: dict[str, str]) -> str:
    return "\n".join(f"{outcome:>8}  {path}" for path, outcome in outcomes.items())
