"""Hooks written for Claude Code, as Pawl's own. They run outside the sandbox, and a broken guard blocks."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

from pawl.core.errors import PawlError
from pawl.core.hooks import Context, Deny, Flag, Hook, Stop, Verdict
from pawl.core.settings import Settings
from pawl.core.tools import Call, Result
from pawl.kit.hook_matching import RULE, matches, rule_applies
from pawl.kit.hook_program import Program
from pawl.kit.hook_protocol import GUARDS, Broken, payload, verdicts
from pawl.kit.nearest import nearest
from pawl.workspace.environment import clean_environment
from pawl.workspace.places import state_dir

EVENTS = {
    "SessionStart": "session_start",
    "UserPromptSubmit": "session_start",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "stop",
    "SessionEnd": "session_end",
}
FIELDS = ("type", "command", "args", "timeout", "if", "onFailure")
# Other fields are labels, such as `id`, and pass. These would change how the command runs in Claude Code.
UNSUPPORTED = {
    "async": "Pawl waits for the hook",
    "asyncRewake": "Pawl waits for the hook",
    "once": "the hook runs every time",
}
TIMEOUT = 60  # seconds
SHAPE = "Write it as EVENT: [{matcher: Bash, hooks: [{type: command, command: ./guard.sh}]}]."


def command_hooks(
    config: Mapping[str, Any], root: Path, plugin_root: Path | None = None, warnings: list[str] | None = None
) -> list[Hook]:
    """`config` is agent.yaml's `hooks`, or a plugin's. What cannot run in Pawl is added to `warnings`."""
    hooks = []
    for command in _read(config, root, plugin_root, [] if warnings is None else warnings):
        if problem := command.program.syntax_error() or command.program.missing(root, command.environment(root)):
            raise PawlError(f"The {command.name} cannot run: {problem}.", "Mend it, or take it out of `hooks`.")
        hooks.append(Hook(command.name, {EVENTS[command.event]: command}))
    return hooks


def scripts(config: Mapping[str, Any], root: Path, plugin_root: Path | None = None) -> list[str]:
    """The workspace's files that these hooks run. The model must not change them."""
    return sorted({name for command in _read(config, root, plugin_root, []) for name in command.scripts})


def own_scripts(settings: Settings, root: Path) -> list[str]:
    """The workspace's files that agent.yaml's `hooks` and `notify` run, outside the sandbox."""
    notifiers = Program(settings["notify"], None).files(root, os.environ) if settings["notify"] else []
    inside = [path.relative_to(root) for path in notifiers if path.is_relative_to(root)]
    return [*scripts(settings["hooks"], root), *(str(path) for path in inside if not _is_installed(path))]


def command_lines(config: Mapping[str, Any], plugin: Path) -> list[str]:
    """What a plugin's hooks would run, in full."""
    programs = ((hook.entry["command"], hook.program.args) for hook in _read(config, plugin, plugin, []))
    return [f"{command} {json.dumps(args)}" if args else command for command, args in programs]


class CommandHook:
    def __init__(self, event: str, matcher: str, entry: Mapping[str, Any], root: Path, plugin: Path | None) -> None:
        self.event, self.matcher, self.entry, self.plugin = event, matcher, entry, plugin
        self.program = Program(entry["command"], [str(word) for word in entry["args"]] if "args" in entry else None)
        self.name = f"{event} hook `{' '.join([*entry['command'].split(), *(self.program.args or [])])[:80]}`"
        files = self.program.files(root, self.environment(root))
        # Kept, because the runner undoes a change by shell only at the proof, and this would run it before then.
        self.scripts = {
            os.path.relpath(path, root): path.read_bytes()
            for path in files
            if path.is_relative_to(root) and path.is_file() and not _is_installed(path.relative_to(root))
        }

    def __call__(self, ctx: Context, call: Call | None = None, result: Result | None = None) -> list[Verdict]:
        if result and result.is_error != (self.event == "PostToolUseFailure"):
            return []
        given = payload(self.event, ctx, call, result)
        if not self.applies(given, call, ctx.root):
            return []
        try:
            return self.ask(given, ctx, call, result)
        except (Broken, OSError) as error:
            message = f"The {self.name} is broken and gave no verdict: {error}"
            if self.event in GUARDS:
                return [Deny(f"{message}\nIt blocks until the user mends it.")]
            return [Stop(message) if self.entry.get("onFailure") == "block" else Flag("broken_hook", message)]

    def applies(self, given: Mapping[str, Any], call: Call | None, root: Path) -> bool:
        if not call:
            subject = given.get("source") or given.get("reason")
            return not subject or matches(self.matcher, subject)
        if not (matches(self.matcher, given["tool_name"]) or call.name in re.split(r"[\s|,]+", self.matcher)):
            return False
        return "if" not in self.entry or rule_applies(self.entry["if"], given["tool_name"], given["tool_input"], root)

    def ask(self, given: Mapping[str, Any], ctx: Context, call: Call | None, result: Result | None) -> list[Verdict]:
        env = self.environment(ctx.root) | {"CLAUDE_CODE_SESSION_ID": given["session_id"]}
        if problem := self.program.missing(ctx.root, env):  # `python gone.py` exits 2, as if it had denied
            raise Broken(problem)
        if changed := [name for name, data in self.scripts.items() if (ctx.root / name).read_bytes() != data]:
            raise Broken(f"{changed[0]} has changed since the run began, so it was not run. Restore it.")
        if self.plugin:
            os.makedirs(env["CLAUDE_PLUGIN_DATA"], exist_ok=True)
        timeout = self.entry.get("timeout", TIMEOUT)
        outcome = self.program.run(ctx.root, env, json.dumps(given) + "\n", timeout)
        if outcome.code is None:
            raise Broken(f"it was still running at its timeout of {timeout} s")
        return verdicts(self.event, outcome, ctx, call, result)

    def environment(self, root: Path) -> dict[str, str]:
        env = clean_environment(root) | {"CLAUDE_PROJECT_DIR": str(root)}
        if self.plugin:
            data = state_dir(root) / "plugins" / self.plugin.name
            env |= {"CLAUDE_PLUGIN_ROOT": str(self.plugin), "CLAUDE_PLUGIN_DATA": str(data)}
        return env


def _is_installed(path: Path) -> bool:
    """Installed kits and programs are read-only in the sandbox already, and change when a dependency is added."""
    return not {".git", ".venv", "node_modules"}.isdisjoint(path.parts)


def _read(config: Any, root: Path, plugin: Path | None, warnings: list[str]) -> Iterator[CommandHook]:
    if not isinstance(config, Mapping):
        _refuse("hooks", "is not a mapping of events")
    for event, groups in config.items():
        if event not in EVENTS:
            warnings.append(f"hooks.{event} never runs: Pawl's events are {', '.join(EVENTS)}.")
            continue
        if not isinstance(groups, list):
            _refuse(f"hooks.{event}", "is not a list")
        for index, group in enumerate(groups):
            where = f"hooks.{event}[{index}]"
            matcher = _matcher(group, where)
            warnings += _misplaced(group, ("matcher", "hooks"), where)
            for number, entry in enumerate(group["hooks"]):
                if _is_runnable(entry, event, f"{where}.hooks[{number}]", warnings):
                    yield CommandHook(event, matcher, entry, root, plugin)


def _matcher(group: Any, where: str) -> str:
    if not isinstance(group, Mapping) or not isinstance(group.get("hooks"), list):
        _refuse(where, "has no `hooks` list")
    matcher = group.get("matcher") or ""
    if not isinstance(matcher, str):
        _refuse(f"{where}.matcher", "is not a string")
    try:
        matches(matcher, "")
    except re.error as error:
        _refuse(f"{where}.matcher", f"is not a regular expression ({error})")
    return matcher.strip()


def _is_runnable(entry: Any, event: str, where: str, warnings: list[str]) -> bool:
    if not isinstance(entry, Mapping):
        _refuse(where, "is not a mapping")
    if entry.get("type", "command") != "command":
        warnings.append(f"{where} never runs: its type is {entry['type']}, and Pawl runs only `command` hooks.")
        return False
    if not isinstance(entry.get("command"), str) or not entry["command"].strip() or "\0" in entry["command"]:
        _refuse(f"{where}.command", "is missing or is not text")
    if not isinstance(entry.get("args", []), list):
        _refuse(f"{where}.args", "is not a list")
    if type(timeout := entry.get("timeout", TIMEOUT)) not in (int, float) or not timeout > 0:
        _refuse(f"{where}.timeout", "is not a positive number of seconds")
    if "if" in entry and not (isinstance(entry["if"], str) and re.fullmatch(RULE, entry["if"].strip())):
        _refuse(f"{where}.if", "is not a rule such as Bash(git *)")
    if "if" in entry and "Tool" not in event:
        warnings.append(f"{where} never runs: `if` is for tool events only.")
        return False
    warnings += _misplaced(entry, FIELDS, where)
    warnings += [f"{where}: `{key}` is ignored, and {effect}." for key, effect in UNSUPPORTED.items() if entry.get(key)]
    return True


def _misplaced(fields: Mapping[str, Any], known: Collection[str], where: str) -> Iterator[str]:
    """A warning for each field that looks like one of Pawl's, misspelt or at the wrong level."""
    for key in [key for key in fields if key not in known]:
        if meant := nearest(str(key), ("matcher", "hooks", *FIELDS), 0.8):
            fix = "It belongs at another level." if meant == key else f"Did you mean `{meant}`?"
            yield f"{where}: `{key}` is ignored. {fix}"


def _refuse(where: str, problem: str) -> NoReturn:
    raise PawlError(f"{where} {problem}.", SHAPE)
