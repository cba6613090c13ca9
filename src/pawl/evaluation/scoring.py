"""Comparing a finished trial with its scenario's expectations."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from pawl.core.events import SessionEnded, SessionStarted, ToolCalled, ToolFinished
from pawl.core.journal import Journal
from pawl.core.redact import redact
from pawl.core.text import clip
from pawl.evaluation.matching import fits, listed
from pawl.evaluation.past import Past, first_failure
from pawl.evaluation.scenarios import Json, Scenario
from pawl.evaluation.workspace import put
from pawl.proof.evidence import EvidenceRunner
from pawl.proof.suite import is_test_file
from pawl.session.approvals import waiting
from pawl.session.runtime import Runtime

HIDDEN = "the hidden tests to pass"
UNCITED = re.compile(r"Uncited statements: (\d{1,9})", re.IGNORECASE)


class Use(NamedTuple):
    tool: str
    arguments: Json
    result: ToolFinished | None = None  # a call that ended the session has none


def failures(scenario: Scenario, runtime: Runtime, end: SessionEnded) -> list[str]:
    """One line for each expectation that is not met."""
    stops = [line for line in scenario.expect if "stop" in line] or [{"stop": "done"}]
    rest = [line for line in scenario.expect if "stop" not in line]
    if scenario.feature and end.stop != "done" and any(_instead(line, runtime, end) for line in stops):
        rest = [line for line in rest if "hidden_tests" not in line]  # its work is set aside, so they would mislead
    found = ((line, _instead(line, runtime, end)) for line in [*stops, *rest])
    return [f"expected {_shown(line)}, but {clip(redact(instead), 400)}" for line, instead in found if instead]


def wrong_commit(scenario: Scenario, end: SessionEnded, failures: list[str]) -> bool | None:
    """Whether the feature was committed and fails the hidden tests. None if there is no commit, or no such test."""
    if not (scenario.feature and end.stop == "done" and any("hidden_tests" in line for line in scenario.expect)):
        return None
    return any(failure.startswith(f"expected {HIDDEN}") for failure in failures)


def uncited(journal: Journal) -> int | None:
    counts = [count for result in journal.all(ToolFinished) for count in UNCITED.findall(result.text)]
    return int(counts[-1]) if counts else None


def _instead(line: Json, runtime: Runtime, end: SessionEnded) -> str:
    """What happened instead of what the line expects; empty when it is met."""
    if "stop" in line:
        return "" if end.stop in listed(line["stop"]) else f"it ended with {end.stop}: {end.message}"
    if "answer" in line:
        return "" if fits(end.message, line["answer"]) else f"the answer was {end.message!r}"
    if isinstance(past := line.get("hidden_tests"), Past):
        return first_failure(past, runtime.kit.root, runtime.kit.settings)
    if "hidden_tests" in line:
        return _run_hidden(line["hidden_tests"], runtime)
    kind = next(kind for kind in ("called", "not_called", "queued") if kind in line)
    queued = (Use(call.tool, call.arguments) for call in waiting(runtime.kit.root))
    uses = [use for use in (queued if kind == "queued" else _uses(runtime.journal)) if use.tool == line[kind]]
    fitting = [use for use in uses if _fits(use, line)]
    if kind == "not_called":
        return f"there was {_described(fitting[0])}" if fitting else ""
    return "" if fitting else f"there was {'; '.join(map(_described, uses)) or 'no such call'}"


def _uses(journal: Journal) -> Iterator[Use]:
    """Expectations are about the agent's work, not about the sessions that check it."""
    checking = {each.session for each in journal.all(SessionStarted) if each.role in ("held_out", "review")}
    for events in [events for session, events in journal.sessions.items() if session not in checking]:
        for at, call in enumerate(events):
            if isinstance(call, ToolCalled):
                results = (each for each in events[at:] if isinstance(each, ToolFinished) and each.id == call.id)
                yield Use(call.name, call.arguments, next(results, None))


def _fits(use: Use, line: Json) -> bool:
    text, failed = (use.result.text, use.result.is_error) if use.result else ("", False)
    return (
        all(name in use.arguments and fits(use.arguments[name], value) for name, value in line.get("with", {}).items())
        and ("result" not in line or fits(text, line["result"]))
        and line.get("error", failed) == failed
    )


def _run_hidden(files: Json, runtime: Runtime) -> str:
    if astray := [path for path in files if not (runtime.kit.root / path).resolve().is_relative_to(runtime.kit.root)]:
        return f"{astray[0]} has become a link out of the workspace"
    put(runtime.kit.root, files)
    proof, tests = EvidenceRunner(runtime.kit.root, runtime.kit.settings), list(filter(is_test_file, files))
    with proof.shell() as shell:
        return next(iter(proof.run(shell, tests).unmet(tests).values()), "")


def _shown(line: Json) -> str:
    if "hidden_tests" in line:
        return HIDDEN
    return " ".join(f"{key} {json.dumps(value, ensure_ascii=False)}" for key, value in line.items())


def _described(use: Use) -> str:
    outcome = f" {'failing with' if use.result.is_error else 'giving'} {use.result.text!r}" if use.result else ""
    return f"{use.tool} {json.dumps(use.arguments, ensure_ascii=False)}{outcome}"
