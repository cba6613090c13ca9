"""A refusal is recorded and shown, never sent again, and blocks only what it is about."""

import json
import shlex

import pytest
from host import ADD, BOTH, bash, feature, solve

from pawl.models.refusals import in_words
from pawl.testing import Turn, call, say

FILTER = "Output blocked by content filtering policy"
LADDER = {"rails": {"max_attempts": 3}, "ladder": [{"effort": "low"}, {"model": "claude-opus-5-6"}]}


def refusal(category="cyber"):
    return Turn(stop_reason="refusal", stop_details={"category": category, "explanation": "It looks harmful"})


@pytest.mark.parametrize(
    ("text", "category"),
    [
        (f"HTTP 400: {FILTER}\nIf this repeats, start afresh.", "content_filter"),
        ("API Error: Opus 5.6's safeguards flagged this message.\n\nDetails: `[cyber]`", "cyber"),
        ("Invalid prompt: your prompt was flagged as potentially violating our usage policy.", ""),
        ("I added the content filter, which refuses a blocked word.", None),
    ],
)
def test_a_refusal_is_told_from_other_words(text, category):
    found = in_words(text)
    assert (found and found.category) == category
    assert not found or found.explanation == text.splitlines()[0]


@pytest.mark.parametrize(
    ("turn", "category"),
    [
        (refusal(), "cyber"),
        pytest.param(Turn(status=400, error=FILTER), "content_filter", marks=pytest.mark.slow),
        pytest.param(Turn(text="MIT", fault="error_event", error=FILTER), "content_filter", marks=pytest.mark.slow),
    ],
)
def test_a_refusal_blocks_that_feature_alone_and_climbs_no_ladder(make_host, turn, category):
    host = make_host("negate", "add", **LADDER)
    result = host.run([turn, *solve()])
    assert (result.exit_code, host.statuses()) == (1, {"negate": "blocked", "add": "done"})
    assert [request["model"] for request in host.model.requests] == ["claude-sonnet-5-6"] * 3
    (event,) = host.events("refused")
    assert (event["feature"], event["category"]) == ("negate", category)
    for shown in (result.stderr, host.cli("status").stdout, host.cli("trace").stdout):
        assert category in shown
        assert event["explanation"] in shown


@pytest.mark.slow
def test_a_refusal_of_the_prompt_blocks_nothing_and_the_next_run_sends_the_mended_one(make_host):
    host = make_host("add", "negate", files={"CLAUDE.md": "Think aloud.\n"}, **LADDER)
    head = host.git("rev-parse", "HEAD")
    result = host.run([refusal("reasoning_extraction"), *solve(), *solve(BOTH)])
    assert (result.exit_code, len(host.model.requests)) == (4, 1)
    assert "(reasoning_extraction). It looks harmful" in result.report["stopped"]
    assert (host.git("rev-parse", "HEAD"), host.clean()) == (head, True)
    host.put({"CLAUDE.md": "Be brief.\n"})
    host.commit()
    assert host.run().exit_code == 0
    assert "Think aloud." not in host.model.sent(1)


@pytest.mark.slow
def test_two_refused_in_a_row_stop_the_run_once_and_do_not_hold_up_the_list(make_host):
    host = make_host("negate", feature("again", evidence=["tests/test_negate.py"]), "add")
    result = host.run([*[refusal()] * 4, *solve()])
    assert (result.exit_code, len(host.model.requests), set(host.statuses().values())) == (4, 2, {"pending"})
    assert host.run().exit_code == 1
    assert host.statuses() == {"negate": "blocked", "again": "blocked", "add": "done"}


@pytest.mark.slow
def test_two_refusals_with_other_work_between_them_are_not_in_a_row(make_host):
    host = make_host("negate", "add", feature("again", evidence=["tests/test_negate.py"]))
    assert host.run([refusal(), *solve(), refusal()]).exit_code == 1
    assert host.statuses() == {"negate": "blocked", "add": "done", "again": "blocked"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "before"),
    [
        ({"review": True}, solve()),
        ({"tools": ["delegate", "read_file"]}, [call("delegate", jobs=[{"agent": "explorer", "task": "Look."}])]),
    ],
)
def test_a_sub_agents_refusal_ends_its_parent_which_cannot_ask_again(make_host, settings, before):
    host = make_host(**LADDER, **settings)
    result = host.run([*before, refusal(), *solve()])
    assert (result.features["add"]["stop"], len(host.model.requests)) == ("refused", len(before) + 1)
    assert "cyber" in host.cli("status").stdout


@pytest.mark.slow
def test_a_refused_summary_starts_no_new_conversation(make_host, monkeypatch):
    host = make_host(context={"max_tokens": 14_000}, **LADDER)
    monkeypatch.setattr("pawl.testing.model.say", lambda text: refusal())  # how the scripted model gives a summary
    result = host.run([bash(f"seq {n}000 {n + 1}500") for n in range(1, 16)])
    assert (result.features["add"]["stop"], host.events("restarted")) == ("refused", [])
    assert sum("nearly full" in json.dumps(request) for request in host.model.requests) == 1


@pytest.mark.slow
def test_a_tools_own_refused_call_ends_the_session(make_host):
    code = 'def consult(ctx) -> str:\n    """Ask."""\n    return str(ctx.call_model("Well?"))\n'
    host = make_host(files={".pawl/tools/consult.py": code}, tools=["consult"])
    result = host.run([call("consult"), refusal(), call("consult")])
    assert (result.features["add"]["stop"], len(host.model.requests)) == ("refused", 2)


def test_a_refused_ask_is_not_sent_again_when_it_is_continued_or_in_its_thread(make_host):
    host = make_host()
    model = host.script([refusal("reasoning_extraction"), refusal(), say("Two.")])
    for _ in range(2):
        assert (host.cli("ask", "Why?").exit_code, len(model.requests)) == (4, 1)
    assert json.loads(host.cli("ask", "Break in.", "--thread", "t", "--json").stdout)["stop"] == "refused"
    assert host.cli("ask", "How many?", "--thread", "t").exit_code == 0
    assert "Break in." not in model.sent()


@pytest.mark.slow
def test_a_filtered_command_blocks_that_feature_alone_and_is_not_run_again(make_host, tmp_path):
    filtered = f"echo ran >> {tmp_path}/runs; touch LICENSE; echo 'API Error: 400 {FILTER}'; exit 1"
    command = f'if [ "$PAWL_FEATURE" = negate ]; then {filtered}; fi; printf {shlex.quote(ADD)} > sums.py'
    host = make_host("negate", "add", engine="command", command=command, rails={"max_attempts": 3})
    assert (host.run().exit_code, host.statuses()) == (1, {"negate": "blocked", "add": "done"})
    assert (tmp_path / "runs").read_text() == "ran\n"
