import sys
from contextlib import ExitStack
from functools import partial
from typing import Any

import click

from pawl.cli.completion import feature_ids
from pawl.cli.output import show, show_json, warn
from pawl.cli.running import display, model_options, overrides, plain_lines
from pawl.workspace.places import find_root, state_dir


@click.command("run")
@click.option(
    "--feature",
    "only",
    multiple=True,
    metavar="ID",
    shell_complete=feature_ids,
    help="Only this feature, even if blocked. Repeatable.",
)
@click.option(
    "--dry-run", is_flag=True, help="Show the order of work, the first prompt and the likely bill; call no model."
)
@click.option("--jobs", type=click.IntRange(min=1), help="Build this many features at once, each in a checkout.")
@click.option("--worktree", is_flag=True, help="Leave the commits on the branch pawl/work, for you to merge.")
@click.option("--cluster", metavar="ADDRESS", help="Build features on the workers of this Dask scheduler.")
@model_options
def command(
    only: tuple[str, ...],
    dry_run: bool,
    jobs: int | None,
    worktree: bool,
    cluster: str | None,
    new: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Work through the feature list. This is `make agent`."""
    if dry_run:
        return _preview(only, as_json, overrides(**flags))
    from pawl.commands.list_merging import register_if_shared
    from pawl.core.redact import redact_json
    from pawl.kit.load import Kit
    from pawl.report.board import with_requests
    from pawl.report.notify import Notifier
    from pawl.report.summary import closing_lines, summarise
    from pawl.runner.branch_run import BranchRun
    from pawl.runner.loop import Delivery, Worker, in_a_checkout, run_list
    from pawl.runner.run import Options

    with ExitStack() as stack:
        worker: Worker = in_a_checkout
        if cluster:
            from pawl.extras.cluster import connect, on_a_worker

            client = stack.enter_context(connect(cluster))
            worker = partial(on_a_worker, client)
            jobs = jobs or sum(client.nthreads().values())
        options = Options(overrides(**flags), only, new, jobs or 1, worktree, remote=bool(cluster))
        root = find_root()
        register_if_shared(root)
        delivery: Delivery = BranchRun
        if (kit := Kit(root, options.overrides)).settings["deliver"] == "pull_request" and not worktree:
            from pawl.delivery.request_run import RequestRun
            from pawl.delivery.sync import sync
            from pawl.delivery.tracker import Tracker

            sync(tracker := Tracker(kit, warn))
            delivery = partial(RequestRun, tracker)
        listener, confirm = stack.enter_context(display(as_json))
        notifier = stack.enter_context(Notifier(root, listener))
        run, code = run_list(root, options, notifier.hear, notifier.around(confirm), worker, delivery)
    summary: dict[str, Any] = summarise(run.journal, run.asked_for()) | {"branch": run.holder()}
    if delivery is not BranchRun:
        summary["features"] = with_requests(summary["features"], root)[: len(summary["features"])]
    if as_json:
        show_json(redact_json(summary))
    elif run.asked_for() or not run.features.features or not run.journal.events:  # else a notice has said why
        show("\n".join(["", *closing_lines(summary if code != 2 else summary | {"stopped": None})]))
    if code == 2:  # like any other error
        warn(f"pawl: {summary['stopped']}")
    sys.exit(code)


def _preview(only: tuple[str, ...], as_json: bool, settings: dict[str, Any]) -> None:
    from pawl.commands.doctor import preview
    from pawl.core.redact import redact_json
    from pawl.report.estimate import estimate, estimate_lines, stage_lines
    from pawl.report.own_time import own_time, own_time_lines

    root = find_root()
    with plain_lines() as listener:
        found = preview(root, settings, only, listener)
    if found["order"]:
        found["estimate"] = estimate(state_dir(root), len(found["order"]))
        found["own_time"] = own_time(state_dir(root), len(found["order"]), found.pop("times"))
        found["proof_minutes"] = round(found["own_time"]["seconds"] / 60, 1)
    if as_json:
        return show_json(redact_json(found))
    if not found["order"]:
        return show("Nothing is open.")
    show(f"{found['prompt']}\n\n{'-' * 40}")
    show(f"Order: {', '.join(found['order'])}\nTools: {', '.join(found['tools']) or 'none'}")
    show(f"The first request is {found['request_bytes']:,} bytes, about {found['request_bytes'] // 4:,} tokens.")
    show("\n".join(own_time_lines(found["own_time"], found["suite_seconds"])))
    show("\n".join([*found["warnings"], *estimate_lines(found["estimate"], found["models"], found["max_cost_usd"])]))
    show("\n".join(stage_lines(found["assumed_usd_a_feature"], len(found["order"]), found["estimate"])))
    return None
