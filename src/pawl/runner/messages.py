"""Commit messages. Their trailers are what `pawl report` and other programs read."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pawl.core.redact import for_terminal
from pawl.features.feature import Feature
from pawl.runner.progress import Output
from pawl.workspace.git import Repo

PLAN = "chore: record the plan"
BOOKKEEPING = "chore: mark "
CONVENTIONAL = re.compile(r"(feat|fix|chore|docs|refactor|perf|test|build|ci|style|revert)(\(.+?\))?!?: ")
LONGEST_SUBJECT, MOST_TEST_CHANGES = 100, 100
LONGEST_REASON, MOST_REASONS = 500, 10  # characters; for each flag


def feature_message(feature: Feature, work: Output, check: str | None, log: Sequence[str]) -> str:
    """`log` holds recent subjects, whose style a subject takes if the agent wrote none."""
    changes = list(work.test_changes[:MOST_TEST_CHANGES])
    if rest := work.test_changes[MOST_TEST_CHANGES:]:
        changes.append(f"and {len(rest)} more")
    trailers = [
        ("Feature", feature.id),
        *(("Evidence", item) for item in feature.evidence),
        *(("Check", each) for each in (feature.check, check) if each),
        ("Proof", work.proof),
        *([("Strength", work.strength)] if work.strength else []),
        *([("Evidence-By", "the model")] if feature.notes.get("evidence_by") else []),
        *([("Stages", ", ".join(work.stages))] if work.stages else []),
        *_flags(feature),
        *((each.kind.capitalize(), each.text) for each in feature.feedback),
        *(pair for each in feature.answers for pair in (("Question", _brief(each.text)), ("Answer", each.answer))),
        *(("Test-Change", for_terminal(line)) for line in changes),
    ]
    subject = for_terminal(work.subject).strip().partition("\n")[0] or default_subject(feature, log)
    body = textwrap.fill(textwrap.shorten(for_terminal(work.message), 600), 72)
    return "\n\n".join(filter(None, [subject, body, _trailers(trailers)]))


def _flags(feature: Feature) -> Iterator[tuple[str, str]]:
    for flag in feature.notes.get("flags", ()):
        yield "Flagged", flag
        yield from (("Reason", reason) for reason in feature.reasons.get(flag, ()))


def flag_notes(raised: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """What the list keeps of a feature's flags, each of which is given with its text."""
    reasons: dict[str, list[str]] = {}
    for flag, text in dict.fromkeys(raised):
        reasons.setdefault(flag, []).append(_brief(text))
    for texts in reasons.values():
        if rest := texts[MOST_REASONS:]:
            texts[MOST_REASONS:] = [f"And {len(rest)} more, which `pawl report` lists."]
    return {"flags": sorted(reasons) or None, "reasons": reasons or None}


def _brief(text: str) -> str:
    line = " ".join(for_terminal(text).split())
    return line if len(line) <= LONGEST_REASON else f"{line[:LONGEST_REASON]}..."


def recent_subjects(repo: Repo, commit: str) -> list[str]:
    """Without Pawl's bookkeeping, which is not in the repository's style."""
    subjects = repo.git("log", "-30", "--no-merges", "--format=%s", commit, "--", check=False).splitlines()
    return [subject for subject in subjects if subject and not subject.startswith((PLAN, BOOKKEEPING))]


def bookkeeping_message(changed: Sequence[Feature]) -> str:
    states = [
        f"{each.id} as {'waiting' if each.question else each.notes.get('proof') or each.status}" for each in changed
    ]
    trailers = _trailers([("Feature", each.id) for each in changed])
    if len(changed) == 1:
        return f"{BOOKKEEPING}{states[0]}\n\n{trailers}"
    return "\n".join([f"{BOOKKEEPING}{len(changed)} features", "", *(f"- {state}" for state in states), "", trailers])


def default_subject(feature: Feature, log: Sequence[str]) -> str:
    """The feature's first sentence, or its id where that is too long."""
    sentence = re.split(r"(?<=\w\w[.!?])\s|\n\s*[\n*-]", feature.description.removeprefix("- "))[0]
    title = " ".join(sentence.split()).rstrip(".:")
    if not title or len(title) > LONGEST_SUBJECT:
        title = feature.id.replace("-", " ")
    is_conventional = sum(bool(CONVENTIONAL.match(subject)) for subject in log) * 2 >= len(log)
    if not is_conventional or CONVENTIONAL.match(title):
        return title
    kind = "feat" if feature.traits.needs_red else "chore"
    return f"{kind}: {title[0].lower() + title[1:] if title[1:2].islower() else title}"


def _trailers(pairs: Sequence[tuple[str, str]]) -> str:
    return "\n".join(f"{key}: {' '.join(value.split())}" for key, value in pairs)
