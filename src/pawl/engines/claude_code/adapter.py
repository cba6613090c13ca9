"""Claude Code's events as Pawl's, and the verdicts as its answers.

It has no event for a model call. A prompt comes before one, and the end of a batch of tools comes between two.
"""

import json
from pathlib import Path
from typing import Any, Protocol

from pawl.core.hooks import Deny, Reply
from pawl.core.tools import Call, Privilege, Result
from pawl.engines.claude_code.transcript import Json
from pawl.kit.claude_names import from_claude

EVENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch")
PRIVILEGES: dict[str, Privilege] = {
    **dict.fromkeys(("Read", "Glob", "Grep", "Skill"), "read_only"),
    **dict.fromkeys(("WebFetch", "WebSearch"), "network"),
}
FAILED = "The command failed with exit code "  # see needs.WRAPPER
OUTPUT_FIELD = {"Bash": "stdout", "Read": "content", "Grep": "content"}  # where the text is that a hook may change


class Host(Protocol):
    """Whoever keeps the session's record, and fires the hooks with a context made from it."""

    root: Path

    def before_model(self) -> None: ...

    def after_model(self, reply: Reply) -> None: ...

    def before_tool(self, call: Call) -> Deny | None: ...

    def after_tool(self, call: Call, result: Result) -> None: ...

    def notes(self) -> list[str]:
        """What the model is to be told, each once."""


def respond(host: Host, event: Json) -> Json:
    """The `hookSpecificOutput`. It never says `allow`, which would skip the user's own permission rules."""
    answer: Json = {"hookEventName": event["hook_event_name"]}
    match event["hook_event_name"]:
        case "UserPromptSubmit":
            host.before_model()
        case "PreToolUse":
            if denied := host.before_tool(_call(event, host.root)):
                answer |= {"permissionDecision": "deny", "permissionDecisionReason": denied.reason}
        case "PostToolUse":
            answer |= _after_success(host, event)
        case "PostToolUseFailure":
            host.after_tool(_call(event, host.root), Result(event["error"], is_error=True))
        case "PostToolBatch":
            host.after_model(Reply("", [_call(each, host.root) for each in event["tool_calls"]], "tool_use", {}))
            host.before_model()
    if notes := host.notes():
        answer["additionalContext"] = "\n\n".join(notes)
    return answer


def _call(event: Json, root: Path) -> Call:
    theirs, fields = event["tool_name"], event["tool_input"] if isinstance(event["tool_input"], dict) else {}
    privilege = "network" if theirs.startswith("mcp__") else PRIVILEGES.get(theirs, "write")
    name, arguments = from_claude(theirs, fields, root)
    return Call(event["tool_use_id"], name, arguments, str(fields.get("description", "")), privilege)


def _after_success(host: Host, event: Json) -> Json:
    """A changed output counts only if it keeps the shape of the tool's own."""
    name, response = event["tool_name"], event["tool_response"]
    holder = response.get("file", response) if isinstance(response, dict) else {}
    field = OUTPUT_FIELD.get(name, "")
    text = holder[field] + holder.get("stderr", "") if field in holder else _as_text(name, response)
    host.after_tool(_call(event, host.root), result := Result(text, is_error=name == "Bash" and FAILED in text))
    if result.text == text or field not in holder:
        return {}
    holder |= {field: result.text} | ({"stderr": ""} if "stderr" in holder else {})
    return {"updatedToolOutput": response}


def _as_text(name: str, response: Any) -> str:
    if name in ("Edit", "Write", "Read"):  # the whole old file, or an image: no text that the model reads
        return "Done."
    return response if isinstance(response, str) else json.dumps(response, ensure_ascii=False)
