"""What Pawl writes on the forge: a request's body, and its comments."""

import re
from collections.abc import Iterable, Sequence

from pawl.core.redact import redact
from pawl.core.text import clip
from pawl.delivery.ticket import Ticket
from pawl.features.question import Question
from pawl.forge.markdown import escaped
from pawl.workspace.git import Repo

BEGIN, END = "<!-- pawl -->", "<!-- /pawl -->"  # around the part of a body that Pawl keeps up to date
MARK = re.compile(r"\n<!-- pawl (\w+) -->\s*\Z")  # ends each of Pawl's comments, whose account may be a person's
TEMPLATE = re.compile(r"(?i)(\.github/|\.gitea/|docs/)?pull_request_template\.md")
MOST_LINES = 30  # in a list


def body(ticket: Ticket, old: str) -> str:
    """`old` is the present body, or the project's template. Pawl's part goes under the first heading."""
    own = f"{BEGIN}\n{redact(_own_part(ticket))}\n{END}"
    if BEGIN in old and END in old:
        return old.partition(BEGIN)[0] + own + old.rpartition(END)[2]
    heading = re.match(r"(?s)\s*(<!--.*?-->\s*)*?#+ [^\n]*", old)
    above, below = (old[: heading.end()], old[heading.end() :]) if heading else ("", old)
    return "\n\n".join(filter(None, [above.strip(), own, below.strip()]))


def template(repo: Repo, commit: str) -> str:
    return next((repo.top.text(commit, path) for path in repo.top.entries(commit) if TEMPLATE.fullmatch(path)), "")


def _own_part(ticket: Ticket) -> str:
    work = ticket.work
    parts = [escaped(clip(work.get("message", ""), 2000)), f"Closes #{ticket.issue}" if ticket.issue else ""]
    if ticket.status == "waiting":
        parts.append("**This is a draft.** It waits for an answer to the last question below.")
    if work:
        is_proven = work["proof"] == "proven"
        how = "These failed before the change, and pass with it:" if is_proven else "No test was seen to fail first."
        parts += [f"**Proof.** {how}", _list(map(_code, work["evidence"]))]
        parts.append(f"Stages passed: {', '.join(map(_code, work['stages']))}." if work["stages"] else "")
    looks = [f"{_code(kind)}: {escaped(clip(text, 500))}" for kind, text in work.get("flags", ())]
    looks += [f"Changed test: {escaped(clip(text, 500))}" for text in work.get("test_changes", ())]
    return "\n\n".join(filter(None, [*parts, *(["**Worth a look**", _list(looks)] if looks else [])]))


def marked(key: str, text: str) -> str:
    return f"{redact(text)}\n\n<!-- pawl {key} -->"


def asked(question: Question) -> str:
    lines = "\n\n".join(map(escaped, filter(str.strip, question.text.splitlines())))
    options = "\n".join(f"{number}. {escaped(option)}" for number, option in enumerate(question.options, 1))
    return "\n\n".join(filter(None, [lines, options, "The next reply from someone with write access is the answer."]))


def mended(ticket: Ticket, commit: str, summary: str, tests: Sequence[str]) -> str:
    """`tests` failed before that commit."""
    proof = f"These failed before it, and pass now:\n\n{_list(map(_code, tests))}"
    return f"{_about(ticket)} Changed in {commit}. {escaped(summary)}\n\n{proof if tests else 'No test shows this.'}"


def not_mended(ticket: Ticket, reason: str) -> str:
    return f"{_about(ticket)} Nothing was changed. {escaped(reason)}"


def blocked(reason: str) -> str:
    return f"Pawl has stopped work on this. {escaped(reason)}\n\nA comment from someone with write access reopens it."


def _about(ticket: Ticket) -> str:
    comments = [f"[this comment]({url})" for url, _ in ticket.orders]
    return f"About {', and '.join([*comments, *(['the failed checks'] if ticket.failures else [])])}."


def _code(text: str) -> str:
    return f"`{' '.join(text.replace('`', chr(39)).replace('<!--', '<! --').split())}`"


def _list(items: Iterable[str]) -> str:
    lines = [f"- {item}" for item in items]
    return "\n".join([*lines[:MOST_LINES], *([f"- and {len(lines) - MOST_LINES} more"] if lines[MOST_LINES:] else [])])
