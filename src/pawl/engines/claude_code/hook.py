"""`pawl hook`: one event of a person's own Claude Code session. A fault here is a notice, never a blocked editor."""

import fcntl
import json
import os
import sys
from pathlib import Path

from pawl.core.errors import PawlError
from pawl.core.settings import Settings
from pawl.engines.claude_code.adapter import EVENTS, respond
from pawl.engines.claude_code.attended import Attended
from pawl.engines.claude_code.transcript import Json
from pawl.kit.settings_cache import cached_settings
from pawl.workspace.places import builtin_kit, find_root, state_dir

ATTENDED_EVENTS = ("SessionStart", *EVENTS, "Stop", "SessionEnd")
CAN_STOP = ("UserPromptSubmit", "PreToolUse", "PostToolBatch")


def main() -> None:
    if "PAWL_ENGINE" in os.environ:  # the runner started this session, and fires the hooks itself
        return
    try:
        event = json.loads(sys.stdin.buffer.read())
        answer = _answer_under_lock(find_root(Path(os.environ.get("CLAUDE_PROJECT_DIR") or event["cwd"])), event)
    except (PawlError, OSError) as error:
        answer = {"systemMessage": f"Pawl's hooks did not run. {error}"}
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        sys.exit(f"pawl hook: expected a Claude Code hook event, as JSON on standard input ({error!r}).")
    if answer:
        print(json.dumps(answer))


def _answer_under_lock(root: Path, event: Json) -> Json:
    """Hooks run side by side, and twice where both the plugin and the settings name them: the first caller answers."""
    (folder := state_dir(root) / "claude").mkdir(exist_ok=True)
    with open(folder / f"{os.path.basename(event['session_id'])}.json", "a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        try:
            record = json.load(file)
        except ValueError:  # new, or cut short by a kill; the transcript still has the spend
            record = {}
        caller = "plugin" if "CLAUDE_PLUGIN_ROOT" in os.environ else "settings"
        if record.setdefault(f"first in {os.environ.get('CLAUDE_PID')}", caller) != caller:
            return {}
        answer = _answer(root, event, record)
        file.truncate(0)
        file.write(json.dumps(record))
    return answer


def _answer(root: Path, event: Json, record: Json) -> Json:
    name = event["hook_event_name"]
    settings, layers, problems = _settings(root)
    ctx = Attended(root, settings, layers, event, record)
    answer: Json = {}
    if name == "UserPromptSubmit":
        ctx.prompted(event["prompt"])
        ctx.for_user += problems
    if name == "SessionStart":
        _welcome(ctx)
    if name == "SessionEnd":
        ctx.fire("session_end")
    elif name == "Stop":
        if denied := ctx.fire("stop"):
            answer |= {"decision": "block", "reason": denied.reason}
        if record.get("report") == ctx.for_user:  # the user was shown this at the last stop
            ctx.for_user = []
        else:
            record["report"] = ctx.for_user
    else:
        specific = respond(ctx, event)
        if ctx.question:
            specific = {"permissionDecision": "ask", "permissionDecisionReason": f"Pawl: {ctx.question}"} | specific
        if len(specific) > 1:  # more than the event's name
            answer["hookSpecificOutput"] = specific
    if record.get("stop") and name in CAN_STOP:
        answer |= {"continue": False, "stopReason": f"Pawl: {record['stop']}"}
        ctx.for_user.append(record["stop"])  # headless, the reason alone is not shown
    return answer | ({"systemMessage": f"Pawl: {' '.join(ctx.for_user)}"} if ctx.for_user else {})


def _settings(root: Path) -> tuple[Settings, list[Path], list[str]]:
    """A mistake in agent.yaml must not lift the limits."""
    try:
        return *cached_settings(root), []
    except PawlError as error:
        from pawl.kit.settings import load_settings

        problem = f"The default limits apply until this is mended. {error}"
        return load_settings([builtin_kit() / "agent.yaml"]), [builtin_kit()], [problem]


def _welcome(ctx: Attended) -> None:
    """Tell the agent of the commands, and make sure that its shell finds them."""
    if exports := os.environ.get("CLAUDE_ENV_FILE"):
        from shlex import quote

        with open(exports, "a") as file:
            file.write(f'\npawl() {{ {quote(sys.executable)} -P -m pawl "$@"; }}\n')
    if (ctx.root / (listed := ctx.settings["feature_list"])).exists():
        ctx.for_model.append((builtin_kit() / "prompts/attended.md").read_text("utf-8").replace("$list", listed))
    ctx.list.remember()
    ctx.fire("session_start")
