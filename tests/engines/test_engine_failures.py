"""Refusals, usage limits and missing logins under a shell command, and the real Claude Code with a scripted model."""

import json
import os
import shlex
from pathlib import Path

import pytest
from host import ADD
from real_agents import PI, tool, use_real_claude
from repos import put

from pawl.engines.failures import ends_in_limit_notice, needs_login
from pawl.testing import Turn, say

SOLVE = f"printf {shlex.quote(ADD)} > sums.py"
LIMIT = "You've hit your limit · resets in 2 hours"
DELEGATE = tool("Agent", description="d", prompt="Go.", subagent_type="general-purpose", run_in_background=False)
REFUSAL = Turn(stop_reason="refusal", stop_details={"category": "cyber", "explanation": "It looks harmful"})


@pytest.fixture
def sleeps(monkeypatch):
    slept = []
    monkeypatch.setattr("pawl.models.limits.sleep_until", lambda until, cancelled: slept.append(until))
    return slept


@pytest.fixture
def claude_host(make_host, tmp_path):
    use_real_claude(tmp_path)
    return lambda *features, **options: make_host(*features, engine="claude-code", **options)


@pytest.mark.parametrize(
    "said",
    [
        "Not logged in · Please run /login",
        "Please run `codex login`. You must sign in.",
        "No API key found for anthropic.",
        '401 {"type":"error","error":{"type":"authentication_error"}}',
        "OAuth token has expired.",
    ],
)
def test_a_missing_login_is_known_by_its_words_unless_they_are_part_of_a_long_answer(said):
    assert needs_login(said)
    assert not needs_login(f"{'I wrote the page. ' * 30}It now says: {said}")


def test_an_answer_about_limits_is_not_a_notice_of_one():
    assert ends_in_limit_notice(f"Editing sums.py.\n{LIMIT}\n")
    assert not ends_in_limit_notice("The page now shows when you've hit your limit.")


@pytest.mark.parametrize(
    "ending",
    [
        "echo 'Not logged in. Please run /login'",
        pytest.param("touch half.py; echo 'OAuth token has expired.' >&2; exit 1", marks=pytest.mark.slow),
        pytest.param("echo 'unknown option --yes' >&2; exit 2", marks=pytest.mark.slow),
        pytest.param('touch half.py; echo "You\'ve hit your limit"', marks=pytest.mark.slow),
        pytest.param('echo "You\'ve hit your limit, try again in 6 days"', marks=pytest.mark.slow),
    ],
)
def test_a_command_that_cannot_work_blocks_no_feature(make_host, sleeps, ending):
    host = make_host("add", "negate", engine="command", command=ending)
    result = host.run()
    assert (result.exit_code, set(host.statuses().values()), result.report["steps"], sleeps) == (4, {"pending"}, 0, [])


def test_a_commands_limit_is_slept_through_and_costs_no_step(make_host, sleeps):
    command = f"if [ -e met.ignored ]; then {SOLVE}; else touch met.ignored; echo {shlex.quote(LIMIT)}; fi"
    host = make_host(engine="command", command=command)
    result = host.run()
    (paused,) = host.events("paused")
    assert (result.exit_code, result.report["steps"], sleeps) == (0, 1, [paused["until"]])
    assert paused["until"] - paused["time"] == pytest.approx(7200, abs=120)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [Turn(status=429, error=LIMIT), say(LIMIT)])
def test_claude_codes_limit_is_slept_through_and_its_conversation_goes_on(claude_host, sleeps, limit):
    host = claude_host()
    result = host.run([limit, tool("Bash", command=SOLVE), say("Done.")])
    assert (result.exit_code, len(sleeps)) == (0, 1), result.stderr
    assert [event["name"] for event in host.events("tool_called")] == ["bash", "complete_task"]
    assert "Write add." in host.model.sent()
    assert '"purpose"' in host.model.sent()
    assert '"reasoning"' not in host.model.sent()


@pytest.mark.slow
def test_claude_code_that_is_not_logged_in_blocks_no_feature(claude_host):
    host = claude_host("add", "negate")
    host.script([])
    del os.environ["ANTHROPIC_API_KEY"]
    result = host.run()
    assert (result.exit_code, set(host.statuses().values())) == (4, {"pending"})
    assert "Not logged in" in result.report["stopped"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turns", "reason"),
    [
        ([REFUSAL], "(cyber). It looks harmful"),
        ([Turn(status=400, error="Output blocked by content filtering policy")], "(content_filter)"),
        ([DELEGATE, REFUSAL], "(cyber). It looks harmful"),
    ],
)
def test_claude_code_neither_resends_nor_reroutes_a_refused_request(claude_host, turns, reason):
    host = claude_host("negate", "add", model="claude-opus-5-6", rails={"max_attempts": 3})
    result = host.run([*turns, tool("Bash", command=SOLVE), say("Done.")])
    assert (result.exit_code, host.statuses()) == (1, {"negate": "blocked", "add": "done"}), result.stderr
    assert reason in host.cli("status").stdout
    assert [request["model"] for request in host.model.requests] == ["claude-opus-5-6"] * (len(turns) + 2)
    assert "Write add." in json.dumps(host.model.requests[len(turns)])


@pytest.mark.slow
def test_a_refusal_of_the_prompt_under_claude_code_blocks_nothing(claude_host):
    host = claude_host("add", "negate")
    result = host.run([Turn(stop_reason="refusal", stop_details={"category": "reasoning_extraction"})] * 3)
    assert (result.exit_code, set(host.statuses().values()), len(host.model.requests)) == (4, {"pending"}, 1)


@pytest.mark.slow
def test_a_refusal_under_pi_blocks_that_feature_alone(make_host, tmp_path):
    use_real_claude(tmp_path)
    command = f"{shlex.quote(str(PI))} --provider anthropic --model claude-sonnet-4-6 --no-session -p"
    host = make_host("negate", "add", engine="command", command=command, rails={"max_attempts": 3})
    model = host.script([REFUSAL, tool("write", path="sums.py", content=ADD), say("Done.")])
    put(Path.home(), {".pi/agent/models.json": json.dumps({"providers": {"anthropic": {"baseUrl": model.url}}})})
    result = host.run()
    assert (host.statuses(), len(model.requests)) == ({"negate": "blocked", "add": "done"}, 3), result.stderr
