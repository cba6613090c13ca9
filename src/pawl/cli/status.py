import time
from collections import Counter

import click

from pawl.cli.output import json_option, show, show_json
from pawl.workspace.places import find_root


@click.command("status")
@json_option
def command(as_json: bool) -> None:
    """Show each feature's state."""
    from pawl.features.current import current_list
    from pawl.kit.settings_cache import cached_settings
    from pawl.report.activity import activities
    from pawl.report.board import about, next_step, row_of, with_requests
    from pawl.report.flags import look_first
    from pawl.workspace.under_way import open_spans, under_way

    root = find_root()
    settings = cached_settings(root)[0]
    name = settings["feature_list"]
    listed = current_list(root, name)
    if any(each.question for each in listed.features):  # only then is the inbox worth importing
        from pawl.session.answers import answered_list

        listed = answered_list(root, name)
    rows = [row_of(each) for each in listed.features]
    rows = with_requests(rows, root) if settings["deliver"] == "pull_request" else rows
    busy = under_way(root)
    rows = [row | {"status": "in_progress"} if row["id"] in busy and row["status"] != "done" else row for row in rows]
    doing = activities(open_spans(root), time.time())
    rows = [row | {"activity": doing.get(row["id"])} for row in rows]
    counts = Counter(row["status"] for row in rows)
    if as_json:
        return show_json({"features": rows, "counts": counts, "activity": doing.get("")})
    undone = {row["id"] for row in rows if row["status"] != "done"}
    width = min(max((len(row["id"]) for row in rows), default=0), 30)
    lines = []
    for row in rows:
        lines.append(f"{row['status']:<11} {row['id']:<{width}}  {about(row, undone) or row['title']}")
        if row["activity"]:
            lines.append(f"{'':<11} now: {row['activity']}")
        if row["status"] == "blocked":
            lines.append(f"{'':<11} {next_step(row['id'], row['reason'])}")
    total = ", ".join(f"{count} {status}" for status, count in counts.items())
    ending = [total, doing.get("") and f"now: {doing['']}", _next_command(counts, bool(busy or doing))]
    return show("\n".join(filter(None, [*look_first(rows), *lines, *ending])))


def _next_command(counts: Counter[str], is_running: bool) -> str:
    if not counts:
        return 'The list is empty. Add to it with `pawl add "..."`.'
    if counts["waiting"]:
        return "`pawl questions` shows what waits for your answer."
    if is_running:
        return "`pawl trace --follow` shows the run step by step."
    if counts["pending"] or counts["in_progress"]:
        return "`make agent` builds what is open."
    return "`pawl review` walks through any commits that you have not accepted." if counts["done"] else ""
