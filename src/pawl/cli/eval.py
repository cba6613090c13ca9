import math
import sys
from pathlib import Path
from typing import Any

import click

from pawl.cli.output import json_option, show, show_json, warn
from pawl.cli.running import overrides
from pawl.workspace.places import find_root

STAGES = ("held_out", "review", "strength")


@click.command("eval")
@click.argument("places", nargs=-1, metavar="[FILE_OR_FOLDER]...", type=click.Path(exists=True, path_type=Path))
@click.option("--kit", metavar="NAME", help="Evaluate this kit: a built-in name or a folder.")
@click.option("--only", multiple=True, metavar="ID_OR_TAG", help="Only these scenarios. Repeatable.")
@click.option("--repeats", type=click.IntRange(1, 1000), default=3, show_default=True, help="Trials of each scenario.")
@click.option("--jobs", type=click.IntRange(min=1), help="Trials at once: 4, or 1 with a local model.")
@click.option("--model", metavar="NAME", help="Use this model; `local` needs no key.")
@click.option("--max-steps", type=int, help="Model calls in one session.")
@click.option("--max-cost", default=10.0, show_default=True, metavar="USD", help="The ceiling for all the trials.")
@click.option("--stages", metavar="NAMES", help="Of held_out,review,strength, turn on only these; or `all` or `none`.")
@click.option("--scripted", is_flag=True, help="Check the harness with the scenarios' scripts; call no model.")
@click.option("--against", type=click.Path(path_type=Path), metavar="FILE", help="Compare with this earlier result.")
@json_option
def command(model: str | None, max_steps: int | None, stages: str | None, as_json: bool, **flags: Any) -> None:
    """Score an agent on scenarios, each in a fresh workspace."""
    if not 0 < flags["max_cost"] < math.inf:
        raise click.BadParameter("give an amount above 0.", param_hint="--max-cost")
    from pawl.evaluation.evaluate import Options, evaluate
    from pawl.evaluation.lines import progress_line, result_lines

    options = Options(overrides=overrides(model, None, max_steps, None) | _switched(stages), **flags)
    result = evaluate(find_root(), options, lambda row: warn(progress_line(row)))
    if as_json:
        show_json(result)
    else:
        show("\n".join(["", *result_lines(result)]))
    sys.exit(result["exit_code"])


def _switched(stages: str | None) -> dict[str, bool]:
    if stages is None:
        return {}
    chosen = {"all": STAGES, "none": ()}.get(stages, [name.strip() for name in stages.split(",")])
    if not set(chosen) <= set(STAGES):
        raise click.BadParameter(f"give `all`, `none`, or some of {','.join(STAGES)}.", param_hint="--stages")
    return {name: name in chosen for name in STAGES}
