"""A feature's row in a listing. `pawl status` needs only this, so it imports nothing of the journal."""

import json
import shlex
from pathlib import Path
from typing import Any

from pawl.features.feature import Feature
from pawl.report.words import one_line
from pawl.workspace.places import requests_file

# What moves a blocked feature, by the word that its reason starts with.
NEXT_STEPS = {
    "gave_up": 'Clear the obstacle, then `pawl retry {id} --note "what to do"`.',
    "unproven": 'Read the failure in `pawl trace --feature {id}`, then `pawl retry {id} --note "what to do"`.',
    "step_cap": "Split it or raise `max_steps`, then `pawl retry {id}`.",
    "cycle_cap": "Split it or raise `max_test_cycles`, then `pawl retry {id}`.",
    "cost_cap": "Split it or raise `max_feature_cost_usd`, then `pawl retry {id}`.",
    "cut_short": "Raise `max_output_tokens` or lower `effort`, then `pawl retry {id}`.",
    "no_progress": "Read `pawl trace --feature {id}`. Say more or change `model`, then `pawl retry {id}`.",
    "refused": "Check its description, then `pawl retry {id}`.",
    "closed": "Open it again on the forge, if you still want it.",
    "lifetime": "Raise that setting, then `pawl run --feature {id}`.",
    "hook": "See which hook in `pawl trace --guard`, then `pawl retry {id}`.",
}
OTHERWISE = 'Point the way with `pawl retry {id} --note "what to do"`.'


def row_of(feature: Feature) -> dict[str, Any]:
    notes = feature.notes
    return {
        "id": feature.id,
        "title": feature.title,
        "status": "waiting" if feature.question else feature.status,
        "stop": None,
        "commit": None,
        "saved": None,
        "reason": notes.get("reason") if feature.status == "blocked" else None,
        "question": feature.question.text if feature.question else None,
        "rejected": feature.rejection.text if feature.rejection and feature.status != "done" else None,
        "proof": notes.get("proof"),
        "evidence_by": notes.get("evidence_by"),
        "flags": list(notes.get("flags", ())),
        "reasons": feature.reasons,
        "assumptions": feature.assumptions,
        "depends_on": list(feature.depends_on),
        "pull_request": None,
    }


def with_requests(rows: list[dict[str, Any]], root: Path) -> list[dict[str, Any]]:
    """With what the forge said when it was last read. Issues have rows too, though no list has them."""
    known = json.loads(file.read_text()) if (file := requests_file(root)).exists() else {}
    own = {row["id"]: row for row in rows}
    return [(own.get(id) or row_of(Feature(id))) | known.get(id, {}) for id in dict.fromkeys([*own, *known])]


def about(row: dict[str, Any], undone: set[str]) -> str:
    waits = [id for id in row["depends_on"] if id in undone]
    remarks = [
        row["pull_request"] or (row["commit"] or "")[:8],
        row["proof"],
        row["evidence_by"] and "evidence written by the model",
        row["question"] and f"asks: {one_line(row['question'], 200)}",
        row["reason"] or (not row["question"] and row["status"] not in ("done", "in_review") and row["stop"]),
        row["rejected"] and not row["reason"] and f"rejected: {row['rejected'].splitlines()[0]}",
        waits and f"waits for {', '.join(waits)}",
        row["status"] != "done" and row["assumptions"] and f"the planner assumed: {' '.join(row['assumptions'])}",
        row["flags"] and f"review: {', '.join(row['flags'])}",
    ]
    return "; ".join(str(remark).removesuffix(".") for remark in remarks if remark)


def next_step(id: str, reason: str | None) -> str:
    return NEXT_STEPS.get(str(reason).partition(":")[0], OTHERWISE).format(id=shlex.quote(id))


def answer_command(id: str) -> str:
    return f'pawl answer {shlex.quote(id)} "..."'
