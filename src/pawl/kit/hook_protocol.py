"""Claude Code's hook protocol: the JSON that a command is given, and what its answer means here."""

import json
import os
import sys
from typing import Any

from pawl.core.hooks import Context, Deny, Note, Stop, Verdict
from pawl.core.redact import for_terminal
from pawl.core.text import clip
from pawl.core.tools import Call, Result
from pawl.kit.claude_names import from_claude, to_claude
from pawl.kit.hook_program import Outcome

GUARDS = ("PreToolUse", "Stop")
OPENERS = ("SessionStart", "UserPromptSubmit")
MAX_SAID = 10_000  # characters


class Broken(Exception):
    """The command gave no answer that can be trusted."""


def payload(event: str, ctx: Context, call: Call | None, result: Result | None) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "session_id": ctx.session_id.replace("/", "-"),  # hooks name files after it
        "transcript_path": os.devnull,  # the journal has another format; this at least opens
        "cwd": str(ctx.root),
        "permission_mode": "default",
        "hook_event_name": event,
    }
    if call:
        name, given = to_claude(call.name, call.arguments, ctx.root)
        described = {"description": call.reasoning} if name == "Bash" else {}
        fields |= {"tool_name": name, "tool_input": given | described, "tool_use_id": call.id}
    if result and result.is_error:
        fields |= {"error": result.text, "is_interrupt": False}
    elif result:
        fields["tool_response"] = _response(fields["tool_name"], fields["tool_input"], result.text)
    if event == "Stop":
        fields["stop_hook_active"] = any(old.name == "complete_task" and got.is_error for old, got in ctx.history)
    elif event == "UserPromptSubmit":
        fields["prompt"] = ctx.task
    elif event == "SessionStart":
        fields["source"] = "startup"
    elif event == "SessionEnd":
        fields["reason"] = "other"
    return fields


def _response(tool: str, given: dict[str, Any], text: str) -> dict[str, Any]:
    if tool == "Bash":
        return {"stdout": text, "stderr": "", "interrupted": False}
    if tool == "Read":
        return {"type": "text", "file": {"filePath": given.get("file_path"), "content": text}}
    return {"content": text} | ({"filePath": given["file_path"]} if "file_path" in given else {})


def verdicts(event: str, outcome: Outcome, ctx: Context, call: Call | None, result: Result | None) -> list[Verdict]:
    answer = _answer(outcome)
    specific = answer.get("hookSpecificOutput") or {}
    decision = specific.get("permissionDecision") or answer.get("decision")
    reason = _said(specific.get("permissionDecisionReason") or answer.get("reason") or outcome.stderr or "no reason")
    blocked = outcome.code == 2 or decision in ("deny", "block")
    if outcome.code and not blocked:
        raise Broken(f"it exited with {outcome.code}. {_said(outcome.stderr or outcome.stdout)}".strip())
    if decision not in (None, "allow", "approve", "ask", "defer", "deny", "block"):
        raise Broken(f"its decision is {decision!r}, which is not allow, ask, deny or block")

    found: list[Verdict] = []
    if message := answer.get("systemMessage"):
        print(for_terminal(_said(message)), file=sys.stderr)
    if context := specific.get("additionalContext") or (event in OPENERS and not answer and outcome.stdout):
        found.append(Note(_said(context)))
    if result and (output := specific.get("updatedToolOutput")) is not None:
        result.text = _output(output)
    if answer.get("continue") is False:
        found.append(Stop(_said(answer.get("stopReason") or f"A {event} hook ended the session.")))
    elif blocked:
        found.append(_block(event, reason))
    elif event == "PreToolUse" and call:
        if (updated := specific.get("updatedInput")) is not None:
            _rewrite(call, updated, ctx)
        if decision in ("ask", "defer") and (refusal := ctx.approve(call, reason)):
            found.append(refusal)
    return found


def _answer(outcome: Outcome) -> dict[str, Any]:
    if not outcome.stdout.startswith("{"):
        return {}
    try:
        answer: dict[str, Any] = json.loads(outcome.stdout)
    except ValueError as error:
        if outcome.code:
            return {}  # the exit code says enough
        raise Broken(f"its output is not valid JSON ({error})") from None
    if not isinstance(answer.get("hookSpecificOutput") or {}, dict):
        raise Broken("its hookSpecificOutput is not an object")
    return answer


def _block(event: str, reason: str) -> Verdict:
    if event in GUARDS:
        return Deny(f"Denied by a {event} hook: {reason}")
    if event == "UserPromptSubmit":
        return Stop(f"Denied by a {event} hook: {reason}")
    return Note(f"A {event} hook says: {reason}")


def _rewrite(call: Call, updated: Any, ctx: Context) -> None:
    if not isinstance(updated, dict):
        raise Broken("its updatedInput is not an object")
    name = to_claude(call.name, call.arguments, ctx.root)[0]
    call.arguments.update(from_claude(name, updated, ctx.root)[1])


def _output(output: Any) -> str:
    """The text of a `tool_response` that a hook has changed."""
    match output:
        case str(text) | {"file": {"content": str(text)}} | {"content": str(text)}:
            return text
        case {"stdout": str(text)}:
            return text + str(output.get("stderr") or "")
    raise Broken("its updatedToolOutput has not the shape of the tool_response that it was given")


def _said(value: Any) -> str:
    return clip(str(value), MAX_SAID)
