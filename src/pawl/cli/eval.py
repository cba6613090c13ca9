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
@click.option("--history", type=click.IntRange(1, 1000), metavar="N", help="Make N scenarios from your latest commits.")
@click.option("--list", "lists", is_flag=True, help="Only list the scenarios; call no model.")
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
@click.option("--without", metavar="NAME", help="Compare with your agent less this skill, rule, check or stage.")
@click.option("--bare", is_flag=True, help="Compare with a bare agent: one session, and no proof.")
@json_option
def command(
    model: str | None, max_steps: int | None, stages: str | None, lists: bool, as_json: bool, **flags: Any
) -> None:
    """Score an agent on scenarios, each in a fresh workspace."""
    if not 0 < flags["max_cost"] < math.inf:
        raise click.BadParameter("give an amount above 0.", param_hint="--max-cost")
    if sum(bool(flags[name]) for name in ("against", "without", "bare")) > 1:
        raise click.UsageError("Give only one of --against, --without and --bare.")
    if flags["history"] and flags["places"]:
        raise click.UsageError("Give either files of scenarios or --history.")
    from pawl.evaluation.evaluate import Options, evaluate, read_scenarios
    from pawl.evaluation.lines import result_lines
    from pawl.evaluation.scenarios import select

    options = Options(overrides=overrides(model, None, max_steps, None) | _switched(stages), **flags)
    if lists:
        tasks = {each.id: each.task for each in select(read_scenarios(find_root(), options, warn), options.only)}
        lines = [f"{id}  {task}".splitlines()[0] for id, task in tasks.items()]
        return show_json(tasks) if as_json else show("\n".join(lines))
    result = evaluate(find_root(), options, warn)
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
