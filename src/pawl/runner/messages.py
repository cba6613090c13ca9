"""Commit messages. Their trailers are what `pawl report` and other programs read."""

import textwrap
from collections.abc import Sequence

from pawl.core.redact import for_terminal
from pawl.features.feature import Feature

PLAN = "chore: record the plan"
BOOKKEEPING = "chore: mark "


def feature_message(feature: Feature, summary: str, label: str, check: str | None) -> str:
    trailers = [
        ("Feature", feature.id),
        *(("Evidence", item) for item in feature.evidence),
        *(("Check", each) for each in (feature.check, check) if each),
        ("Proof", label),
        *([("Evidence-By", "the model")] if feature.notes.get("evidence_by") else []),
        *(("Flagged", flag) for flag in feature.notes.get("flags", ())),
    ]
    subject = _subject("feat" if feature.kind == "feature" else "chore", feature.title or feature.id)
    body = textwrap.fill(textwrap.shorten(for_terminal(summary), 600), 72)
    return "\n\n".join(filter(None, [subject, body, _trailers(trailers)]))


def bookkeeping_message(changed: Sequence[Feature]) -> str:
    states = [f"{each.id} as {each.notes.get('proof') or each.status}" for each in changed]
    trailers = _trailers([("Feature", each.id) for each in changed])
    if len(changed) == 1:
        return f"{BOOKKEEPING}{states[0]}\n\n{trailers}"
    return "\n".join([f"{BOOKKEEPING}{len(changed)} features", "", *(f"- {state}" for state in states), "", trailers])


def _subject(kind: str, title: str) -> str:
    """In the Conventional Commits form, since that is what commit-msg hooks most often ask for."""
    title = title[0].lower() + title[1:] if title[1:2].islower() else title
    return textwrap.shorten(f"{kind}: {title}", 72, placeholder="").rstrip(".,;: ")


def _trailers(pairs: Sequence[tuple[str, str]]) -> str:
    return "\n".join(f"{key}: {' '.join(value.split())}" for key, value in pairs)
