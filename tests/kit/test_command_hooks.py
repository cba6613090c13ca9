import json
import re
import shlex

import psutil
import pytest
import yaml
from guards import call, context
from repos import put
from shells import eventually

from pawl import Deny, Flag, Note, PawlError, Result, Stop
from pawl.kit.claude_names import from_claude, to_claude
from pawl.kit.command_hooks import command_hooks, scripts
from pawl.workspace.places import builtin_kit

LS = call("bash", command="ls")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my repo").mkdir()
    return (tmp_path / "my repo").resolve()


def config(event, command, matcher="", **more):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command, **more}]}]}


def handler(root, *arguments, plugin=None, **more):
    [hook] = command_hooks(config(*arguments, **more), root, plugin)
    [function] = hook.handlers.values()
    return function


def say(**answer):
    return f"printf %s {shlex.quote(json.dumps(answer))}"


def specific(**fields):
    return say(hookSpecificOutput=fields)


def given(root, event, *arguments, **session):
    handler(root, event, "cat > given.json")(context(root, **session), *arguments)
    return json.loads((root / "given.json").read_text())


@pytest.mark.parametrize(
    "ours, arguments, theirs, fields",
    [
        ("bash", {"command": "ls", "timeout": 5}, "Bash", {"command": "ls", "timeout": 5000}),
        ("read_file", {"path": "a/b", "limit": 3}, "Read", {"file_path": "/repo/a/b", "limit": 3}),
        ("write_file", {"path": "/etc/x", "content": ""}, "Write", {"file_path": "/etc/x", "content": ""}),
        ("grep", {"pattern": "x", "path": "."}, "Grep", {"pattern": "x", "path": "/repo"}),
        ("list_files", {"pattern": "*.py"}, "Glob", {"pattern": "*.py"}),
        ("load_skill", {"name": "x"}, "Skill", {"skill": "x"}),
        ("run_tests", {"target": "x"}, "run_tests", {"target": "x"}),
    ],
)
def test_names_and_fields_translate_both_ways(tmp_path, ours, arguments, theirs, fields):
    root = tmp_path / "/repo"
    assert to_claude(ours, arguments, root) == (theirs, fields)
    assert from_claude(theirs, fields, root) == (ours, arguments)


def test_a_command_is_given_what_claude_code_would_give_it(root):
    edit = call("edit_file", path="a.txt", old_string="é", new_string="$(touch made)")
    before = given(root, "PreToolUse", edit)
    assert before["tool_input"] == {"file_path": f"{root}/a.txt", "old_string": "é", "new_string": "$(touch made)"}
    assert (before["hook_event_name"], before["tool_name"], before["cwd"]) == ("PreToolUse", "Edit", str(root))
    assert given(root, "PostToolUse", LS, Result("out"))["tool_response"]["stdout"] == "out"
    assert given(root, "PostToolUseFailure", LS, Result("oops", True))["error"] == "oops"
    assert given(root, "SessionStart")["source"] == "startup" and given(root, "SessionEnd")["reason"] == "other"
    assert given(root, "UserPromptSubmit")["prompt"] == "the task"
    assert given(root, "Stop")["stop_hook_active"] is False
    assert given(root, "Stop", history=[(call("complete_task"), Result("no", True))])["stop_hook_active"] is True


def test_success_and_failure_go_to_their_own_events(root):
    assert handler(root, "PostToolUse", "exit 2")(context(root), LS, Result("", True)) == []
    assert handler(root, "PostToolUseFailure", "exit 2")(context(root), LS, Result("")) == []


@pytest.mark.parametrize(
    "event, command, kind, words",
    [
        ("PreToolUse", "echo chatter", None, ""),
        ("PreToolUse", specific(permissionDecision="allow"), None, ""),
        ("PreToolUse", "echo no way >&2; exit 2", Deny, "Denied by a PreToolUse hook: no way"),
        ("PreToolUse", specific(permissionDecision="deny", permissionDecisionReason="no way"), Deny, "no way"),
        ("PreToolUse", say(decision="block", reason="no way") + "; exit 1", Deny, "Denied"),
        ("PreToolUse", specific(permissionDecision="ask"), Deny, "queued"),
        ("PreToolUse", specific(additionalContext="mind"), Note, "mind"),
        ("PreToolUse", say(**{"continue": False, "stopReason": "enough"}), Stop, "enough"),
        ("PostToolUse", "echo lint >&2; exit 2", Note, "lint"),
        ("PostToolUse", "exit 1", Flag, "broken"),
        ("SessionStart", "echo branch main", Note, "branch main"),
        ("UserPromptSubmit", "echo not that >&2; exit 2", Stop, "not that"),
        ("Stop", say(decision="block", reason="add docs"), Deny, "add docs"),
        ("Stop", "exit 1", Deny, "broken"),
    ],
)
def test_answers_become_verdicts(root, event, command, kind, words):
    arguments = {"PreToolUse": [LS], "PostToolUse": [LS, Result("")]}.get(event, [])
    verdicts = handler(root, event, command)(context(root), *arguments)
    assert [type(verdict) for verdict in verdicts] == ([kind] if kind else []) and words in str(verdicts)


def test_a_hook_may_rewrite_the_input_and_the_output_and_speak_to_the_user(root, capsys):
    read, result = call("read_file", path="a", limit=3), Result("private")
    handler(root, "PreToolUse", specific(updatedInput={"file_path": f"{root}/b", "pages": "1"}))(context(root), read)
    handler(root, "PostToolUse", specific(updatedToolOutput={"stdout": "public"}))(context(root), LS, result)
    assert read.arguments == {"path": "b", "limit": 3} and result.text == "public"
    assert handler(root, "SessionStart", say(systemMessage="hello\x1b[2J"))(context(root)) == []
    assert capsys.readouterr().err == "hello\n"


@pytest.mark.parametrize(
    "command, words",
    [
        ("echo oops >&2; exit 1", "exited with 1. oops"),
        ("kill -9 $$", "exited with -9"),
        ("true; no-such-program", "exited with 127"),
        ("echo '{\"decision\": '", "not valid JSON"),
        (specific(permissionDecision="Deny"), "'Deny'"),
        (say(hookSpecificOutput="deny"), "not an object"),
    ],
)
def test_a_guard_that_breaks_blocks_and_is_called_broken(root, command, words):
    [verdict] = handler(root, "PreToolUse", command)(context(root), LS)
    assert isinstance(verdict, Deny) and "is broken" in verdict.reason and words in verdict.reason
    assert "Denied" not in verdict.reason


def test_a_guard_that_hangs_blocks_and_its_children_die(root):
    guard = handler(root, "PreToolUse", "sleep 60 & echo $! > pid; wait", timeout=1)
    [verdict] = guard(context(root), call("write_file", path="a", content="x" * 1_000_000))
    assert isinstance(verdict, Deny) and "timeout of 1 s" in verdict.reason
    pid = int((root / "pid").read_text())

    def is_dead():
        return all(p.pid != pid or p.info["status"] == psutil.STATUS_ZOMBIE for p in psutil.process_iter(["status"]))

    assert eventually(is_dead, seconds=10)


def test_a_script_that_changes_or_vanishes_is_broken_and_is_not_run(root):
    put(root, {"guard.py": ""})
    guard = handler(root, "PreToolUse", "python guard.py")
    assert guard(context(root), LS) == []
    put(root, {"guard.py": "open('ran', 'w')"})
    assert "guard.py has changed" in guard(context(root), LS)[0].reason and not (root / "ran").exists()
    (root / "guard.py").unlink()
    assert "broken and gave no verdict: guard.py does not exist" in guard(context(root), LS)[0].reason


@pytest.mark.parametrize(
    "command, more",
    [
        ('"$CLAUDE_PROJECT_DIR"/my\\ hooks/guard.sh', {}),
        ("$CLAUDE_PROJECT_DIR/'my hooks'/guard.sh 2>>guard.log", {}),
        ("A=1 sh ${CLAUDE_PLUGIN_ROOT}/guard.sh guard.log", {}),
        ("true && 'my hooks/guard.sh'", {}),
        ("sh", {"args": ["${CLAUDE_PLUGIN_ROOT}/guard.sh"]}),
        ("${CLAUDE_PROJECT_DIR}/my hooks/guard.sh", {"args": []}),
    ],
)
def test_paths_with_spaces_work_and_the_key_is_withheld(root, command, more):
    put(root, {"my hooks/guard.sh": '#!/bin/sh\necho "{\\"reason\\": \\"key=$ANTHROPIC_API_KEY.\\"}"; exit 2\n'})
    put(root, {"guard.log": ""})
    guard = handler(root, "PreToolUse", command, plugin=root / "my hooks", **more)
    assert guard(context(root), LS) == [Deny("Denied by a PreToolUse hook: key=.")]
    assert scripts(config("PreToolUse", command, **more), root, root / "my hooks") == ["my hooks/guard.sh"]


@pytest.mark.parametrize(
    "matcher, rule, attempt, runs",
    [
        ("Edit|Write", None, call("write_file", path="a"), True),
        ("Edit, Write", None, LS, False),
        ("Bas", None, LS, False),
        ("^Ba.*", None, LS, True),
        ("*", None, call("give_up"), True),
        ("bash", None, LS, True),
        ("", "Bash(touch *)", call("bash", command="ls && A=1 touch x"), True),
        ("", "Bash(git push:*)", call("bash", command="echo $(git  push)"), True),
        ("", "Bash(ls *)", call("bash", command="lsof"), False),
        ("", "Bash(ls)", call("bash", command="ls -l"), False),
        ("", "Edit(*.ts)", call("write_file", path="src/a.ts"), True),
        ("", "Edit(/src/**)", call("edit_file", path="lib/src/a.ts"), False),
        ("", "Read(./.env)", call("read_file", path=".env"), True),
        ("", "Read", LS, False),
    ],
)
def test_matchers_and_rules_choose_the_calls(root, matcher, rule, attempt, runs):
    guard = handler(root, "PreToolUse", "exit 2", matcher, **({"if": rule} if rule else {}))
    assert bool(guard(context(root), attempt)) == runs


@pytest.mark.parametrize(
    "hooks, message",
    [
        (config("Stop", "no-such-program --flag"), "no-such-program is not on PATH"),
        (config("Stop", "./gone.sh"), "gone.sh does not exist"),
        (config("Stop", 'python -u "$CLAUDE_PROJECT_DIR/gone.py"'), "gone.py does not exist"),
        (config("Stop", "./plain.sh"), "not executable"),
        (config("Stop", "echo 'open"), "cannot run"),
        (config("Stop", "true", "(["), r"Stop\[0\].matcher is not a regular expression"),
        (config("Stop", "true", timeout="5s"), "timeout is not a positive number"),
        (config("Stop", None), "command is missing"),
        ({"Stop": [{"command": "true"}]}, "has no `hooks` list"),
        ({"Stop": "true"}, "is not a list"),
    ],
)
def test_mistakes_are_found_at_start_up(root, hooks, message):
    put(root, {"plain.sh": "true"})
    with pytest.raises(PawlError, match=message):
        command_hooks(hooks, root)


@pytest.mark.parametrize(
    "command",
    ["[ -x ./a.sh ] && ./a.sh", "./a.sh || true", "cd sub; ./a.sh", "sh -c 'echo a.py'", "if true; then :; fi"],
)
def test_what_may_rightly_be_absent_is_not_refused(root, command):
    assert len(command_hooks(config("Stop", command), root)) == 1


def test_nothing_is_dropped_in_silence(root):
    hooks = (
        config("PreCompact", "true") | config("Stop", "true", type="prompt") | config("SessionEnd", "true", once=True)
    )
    warnings = []
    assert len(command_hooks(hooks, root, warnings=warnings)) == 1
    assert all(word in warning for word, warning in zip(["PreCompact", "prompt", "once"], warnings, strict=True))


def test_labels_pass_and_a_field_that_looks_meant_for_pawl_is_named(root):
    hooks, warnings = config("Stop", "true", name="lint", shell="bash", timout=5, **{"async": False}), []
    hooks["Stop"][0] |= {"id": "stop:lint", "timeout": 5}
    assert len(command_hooks(hooks, root, warnings=warnings)) == 1
    assert warnings == [
        "hooks.Stop[0]: `timeout` is ignored. It belongs at another level.",
        "hooks.Stop[0].hooks[0]: `timout` is ignored. Did you mean `timeout`?",
    ]


def test_the_documented_example_works(root):
    section = (builtin_kit() / "docs/extending.md").read_text().partition("## Command hooks")[2]
    settings, script = re.findall(r"(?s)```\w+\n(.*?)```", section)[:2]
    put(root, {"scripts/guard.sh": script})
    guard = command_hooks(yaml.safe_load(settings)["hooks"], root)[0].handlers["before_tool"]
    assert "make migration" in guard(context(root), call("write_file", path="db/migrations/1.sql"))[0].reason
    assert guard(context(root), call("write_file", path="db/schema.sql")) == []
