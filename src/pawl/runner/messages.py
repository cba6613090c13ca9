"""Commit messages, short enough for a log. Their trailers are what `pawl report` and other programs read."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pawl.core.redact import for_terminal
from pawl.features.feature import Feature
from pawl.features.question import Question
from pawl.proof.results import split_id
from pawl.runner.progress import Output
from pawl.workspace.git import Repo

PLAN = "chore: record the plan"
BOOKKEEPING = "chore: mark "
FOLD = "\n "  # git takes an indented line as part of the trailer above
CONVENTIONAL = re.compile(r"(feat|fix|chore|docs|refactor|perf|test|build|ci|style|revert)(\(.+?\))?!?: ")
WIDTH, LONGEST_LINE = 80, 100  # gitlint's limit, and commitlint's; only a subject or a long word passes the first
LONGEST_REASON, MOST_REASONS = 500, 10  # in the list: characters; for each flag
LONGEST_TRAILER, MOST_TRAILERS = 240, 5  # in a message: characters; with one key


def feature_message(feature: Feature, work: Output, check: str | None, log: Sequence[str]) -> str:
    """`log` holds recent subjects, whose style a subject takes if the agent wrote none."""
    evidence = feature.evidence
    if len(evidence) > MOST_TRAILERS:
        evidence = tuple(dict.fromkeys(split_id(item)[0] for item in evidence))
    trailers = [
        ("Feature", feature.id),
        *_few("Evidence", evidence),
        *_few("Check", [each for each in (feature.check, check) if each]),
        ("Proof", work.proof),
        *([("Strength", work.strength)] if work.strength else []),
        *([("Evidence-By", "the model")] if feature.notes.get("evidence_by") else []),
        *([("Stages", ", ".join(work.stages))] if work.stages else []),
        *_flags(feature),
        *((each.kind.capitalize(), _brief(each.text)) for each in feature.feedback[-MOST_TRAILERS:]),
        *(pair for each in feature.answers[-MOST_TRAILERS:] for pair in _exchange(each)),
        *_few("Test-Change", work.test_changes),
    ]
    subject = for_terminal(work.subject).strip().partition("\n")[0] or default_subject(feature, log)
    body = textwrap.fill(textwrap.shorten(for_terminal(work.message), 600), 72)
    return "\n\n".join(filter(None, [_fitted(subject), body, _trailers(trailers)]))


def _few(key: str, values: Sequence[str], most: int = MOST_TRAILERS) -> list[tuple[str, str]]:
    rest = ["and more, which `pawl report` lists"] if values[most:] else []
    return [(key, _brief(value)) for value in (*values[:most], *rest)]


def _flags(feature: Feature) -> Iterator[tuple[str, str]]:
    for flag in feature.notes.get("flags", ()):
        yield "Flagged", flag
        yield from _few("Reason", feature.reasons.get(flag, ()), 3)


def _exchange(question: Question) -> list[tuple[str, str]]:
    return [("Question", _brief(question.text)), ("Answer", _brief(question.answer))]


def flag_notes(raised: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """What the list keeps of a feature's flags, each of which is given with its text."""
    reasons: dict[str, list[str]] = {}
    for flag, text in dict.fromkeys(raised):
        reasons.setdefault(flag, []).append(_brief(text, LONGEST_REASON))
    for texts in reasons.values():
        if rest := texts[MOST_REASONS:]:
            texts[MOST_REASONS:] = [f"And {len(rest)} more, which `pawl report` lists."]
    return {"flags": sorted(reasons) or None, "reasons": reasons or None}


def _brief(text: str, limit: int = LONGEST_TRAILER) -> str:
    line = " ".join(for_terminal(text).split())
    return line if len(line) <= limit else f"{line[:limit]}..."


def recent_subjects(repo: Repo, commit: str) -> list[str]:
    """Without Pawl's bookkeeping, which is not in the repository's style."""
    subjects = repo.git("log", "-30", "--no-merges", "--format=%s", commit, "--", check=False).splitlines()
    return [subject for subject in subjects if subject and PLAN not in subject and BOOKKEEPING not in subject]


def last_message(repo: Repo, commit: str) -> tuple[str, str]:
    """Its text and its trailers. Merges and Pawl's bookkeeping are passed over."""
    others = ("--no-merges", "--invert-grep", f"--grep={PLAN}", f"--grep={BOOKKEEPING}")
    message, _, trailers = repo.git("log", "-1", *others, "--format=%B%x00%(trailers)", commit, "--").partition("\0")
    return message.removesuffix(trailers).strip(), trailers


def bookkeeping_message(changed: Sequence[Feature]) -> str:
    states = [
        f"{each.id} as {'waiting' if each.question else each.notes.get('proof') or each.status}" for each in changed
    ]
    trailers = _trailers([("Feature", each.id) for each in changed])
    if len(changed) == 1 and len(subject := BOOKKEEPING + states[0]) <= WIDTH:
        return f"{subject}\n\n{trailers}"
    count = "a feature" if len(changed) == 1 else f"{len(changed)} features"
    lines = [textwrap.fill(f"- {state}", 72, subsequent_indent="  ") for state in states]
    return "\n".join([BOOKKEEPING + count, "", *lines, "", trailers])


def reopening_message(id: str, reason: str) -> str:
    return f"{_fitted(f'chore: reopen {id}')}\n\n{_quoted(reason)}"


def learnt_message(names: Sequence[str], feature: str, origin: str, words: str) -> str:
    subject, trailers = f"chore: learn {', '.join(names)}", [("Feature", feature), ("Learnt-From", origin)]
    return "\n\n".join([_fitted(subject, WIDTH), _quoted(for_terminal(words)[:2000]), _trailers(trailers)])


def revert_message(subject: str, commit: str, reason: str) -> str:
    """In the words of `git revert`, which linters of messages let through."""
    subject = _fitted(subject, LONGEST_LINE - len('Revert ""'))
    return f'Revert "{subject}"\n\nThis reverts commit {commit}.\n\n{_quoted(reason)}'


def _quoted(text: str) -> str:
    """A bare line could pass for a trailer, or for git's own record of a revert."""
    return "\n".join(f"> {part}".rstrip() for line in text.splitlines() for part in textwrap.wrap(line, 70) or [""])


def _fitted(subject: str, limit: int = LONGEST_LINE) -> str:
    return textwrap.wrap(subject, limit, break_on_hyphens=False)[0]


def default_subject(feature: Feature, log: Sequence[str]) -> str:
    """The feature's first sentence, or its id where that is too long."""
    sentence = re.split(r"(?<=\w\w[.!?])\s|\n\s*[\n*-]", feature.description.removeprefix("- "))[0]
    title = " ".join(sentence.split()).rstrip(".:")
    if not title or len(f"chore: {title}") > LONGEST_LINE:
        title = feature.id.replace("-", " ")
    is_conventional = sum(bool(CONVENTIONAL.match(subject)) for subject in log) * 2 >= len(log)
    if not is_conventional or CONVENTIONAL.match(title):
        return title
    kind = "feat" if feature.traits.needs_red else "chore"
    return f"{kind}: {title[0].lower() + title[1:] if title[1:2].islower() else title}"


def _trailers(pairs: Sequence[tuple[str, str]]) -> str:
    return "\n".join(_folded(key, value) for key, value in pairs)


def _folded(key: str, value: str) -> str:
    """A fold is a line end and one space, put before a space or within a word that no line can hold."""
    first, *words = value.split() or [""]
    lines = [f"{key}: {first}"]
    for word in words:
        if len(lines[-1]) + len(word) + 2 > WIDTH:
            lines.append("")
        lines[-1] += f" {word}"
    room = LONGEST_LINE - 1
    return FOLD.join(line[start : start + room] for line in lines for start in range(0, len(line), room))
