"""pawl init"""

from pathlib import Path

import click

from pawl.cli.output import show

NEXT = """
Next, in {root}:
  1. List features in {feature_list}: `pawl add "what it does"`, or `pawl plan GOAL_OR_FILE`.
  2. Look over agent.yaml and init.sh, and set ANTHROPIC_API_KEY. `pawl doctor` checks the set-up.
  3. Run `make {target}`. It commits these files first."""


@click.command("init")
@click.argument("folder", required=False, metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path | None) -> None:
    """Drop the kit into a repository, or start one. Overwrites nothing."""
    from pawl.run.drop_in import drop_in

    done = drop_in(folder)
    for path, outcome in done.outcomes.items():
        show(f"{outcome:>8}  {path}")
    show(NEXT.format(**done._asdict()))
