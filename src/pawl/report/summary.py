"""What a run did: the document behind `pawl run --json`, and the closing summary."""

import shlex
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from pawl.core import events as e
from pawl.core.journal import Journal
from pawl.features.feature import Feature
from pawl.report.board import about, next_step, row_of
from pawl.report.flags import look_first

RAISE_CEILING = "Raise the ceiling and run again to carry on, or start afresh with `pawl run --new`."
RUN_AGAIN = "Run again to carry on."


def cost(journal: Journal) -> Decimal:
    calls = (event for event in journal.events if isinstance(event, e.ModelReplied | e.ModelFailed))
    return sum((Decimal(call.cost) for call in calls), Decimal(0))


def stopped(end: e.RunEnded) -> str:
    """Why the run stopped short, and how to go on. Empty if it did not."""
    advice = RAISE_CEILING if end.code == 3 else RUN_AGAIN
    return (f"{end.message}\n{advice}" if end.code > 1 else end.message).strip()


def summarise(journal: Journal, features: Sequence[Feature]) -> dict[str, Any]:
    owner = {started.session: started.feature for started in journal.all(e.SessionStarted) if not started.parent}
    rows = {feature.id: row_of(feature) for feature in features}
    for event in journal.events:
        row = rows.get(owner.get(event.session) or ("" if event.session else getattr(event, "feature", "")), {})
        match event:
            case e.SessionEnded():
                row |= {"stop": event.stop, "commit": event.commit}
                row["saved"] = None if event.commit else event.saved or row.get("saved")
            case e.FeatureEnded(status="done"):
                row |= {"stop": "done", "commit": event.commit, "saved": None}
            case e.FeatureEnded():
                row["saved"] = event.saved or row.get("saved")
                if row.get("stop") == "done":  # it passed, and could not land
                    row["stop"] = "unproven"
            case e.Rewritten():
                for each in rows.values():
                    each["commit"] = event.commits.get(each["commit"], each["commit"])
            case e.Guarded(action="flag") if row and row["status"] != "done" and event.flag not in row["flags"]:
                row["flags"].append(event.flag)  # the list has those of the work that landed
    replies, end = journal.all(e.ModelReplied), journal.last(e.RunEnded)
    return {
        "run": journal.id if journal.events else None,
        "steps": len(replies),
        "cost_usd": float(cost(journal)),
        "minutes": round(journal.minutes(journal.events[-1].time), 2) if journal.events else 0,
        "scripted": any(reply.scripted for reply in replies),
        "stopped": (stopped(end) or None) if end else None,
        "features": list(rows.values()),
    }


def closing_lines(summary: dict[str, Any]) -> Iterator[str]:
    rows = summary["features"]
    if not rows:
        yield 'The list is empty. Add to it with `pawl add "..."` or `pawl plan "..."`.'
        return
    yield from look_first(row for row in rows if row["stop"])
    undone = {row["id"] for row in rows if row["status"] != "done"}
    for row in [row for row in rows if row["stop"] or row["id"] in undone]:
        yield f"{row['status']:<8} {row['id']}  {about(row, undone)}".rstrip()
        steps = [next_step(row["id"], row["reason"])] if row["status"] == "blocked" else []
        if row["saved"]:
            steps.append(f"`pawl apply {shlex.quote(row['id'])}` brings its work.")
        if steps:
            yield f"{'':<8} {' '.join(steps)}"
    counts = f"{len(rows) - len(undone)} of {len(rows)} done"
    if in_review := sum(row["status"] == "in_review" for row in rows):
        counts += f", {in_review} in review"
    scripted = " (scripted model: nothing was really spent)" if summary["scripted"] else ""
    bill = f"{summary['steps']} steps, {summary['minutes']:.1f} minutes, ${summary['cost_usd']:.4f}{scripted}"
    yield f"{counts}. {bill}." if summary["run"] else f"{counts}. Nothing is open."
    if any(row["status"] == "waiting" and not row["pull_request"] for row in rows):
        yield '`pawl questions` shows each question in full. Use `pawl answer ID "..."`, and run again.'
    if any(row["status"] == "done" and row["commit"] and row["proof"] != "already satisfied" for row in rows):
        yield "`pawl review` walks through the commits, to accept or reject each."
    if summary["run"]:
        yield "`pawl report` writes it up, with each diff and its proof."
    if summary["stopped"]:
        yield summary["stopped"]
