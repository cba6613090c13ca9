"""pawl init"""

from pathlib import Path

import click

from pawl.cli.output import show
from pawl.core.text import some

NEXT = """
Next, in {root}:
  1. List features in {feature_list}: `pawl add "what it does"`, or `pawl plan GOAL_OR_FILE`.
  2. Look over agent.yaml and init.sh. `pawl doctor` checks the set-up.
  3. Run `make {target}`. It commits these files first."""
NO_KEY = "With Claude Code and no key, set `engine: claude-code` in agent.yaml, or start `claude` and type /pawl-next."


@click.command("init")
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
@click.option("--no-claude", is_flag=True, help="Leave out the hooks and skills for plain Claude Code.")
@click.option("--here", is_flag=True, help="Put it in this subfolder of a repository, though it has no manifest.")
@click.option("--remove", is_flag=True, help="Take the kit out again. Files that you have edited stay.")
def command(folder: Path | None, no_claude: bool, here: bool, remove: bool) -> None:
    """Drop the kit into a repository, or start one. Overwrites nothing."""
    from pawl.commands.init import drop_in, missing_key, project_around
    from pawl.commands.uninstall import uninstall

    asked = (folder or Path.cwd()).resolve()
    if remove:
        root = asked if here else project_around(asked)
        removed = _table(uninstall(root))
        show(f"In {root}:\n{removed}" if removed else f"There is nothing of Pawl's in {root}.")
        return
    done = drop_in(folder, claude=not no_claude, here=here)
    show(f"{_table(done.outcomes)}\n{NEXT.format(**done._asdict())}")
    if done.other_lists:
        show(f"Other lists: {some(done.other_lists)}. To work on one, set `feature_list:` in agent.yaml.")
    if len(done.tags) > 1:
        show(f"The tag is {done.tags[0]}. For another ({some(done.tags[1:])}), set `feature_tag:` in agent.yaml.")
    if problem := missing_key(done.root):
        show(f"{problem}\n{NO_KEY}" if "ANTHROPIC_API_KEY" in problem and not no_claude else problem)
    if done.root != asked:
        show(f"For a kit of its own in {asked}, add --here.")


def _table(outcomes: dict[str, str]) -> str:
    return "\n".join(f"{outcome:>8}  {path}" for path, outcome in outcomes.items())
