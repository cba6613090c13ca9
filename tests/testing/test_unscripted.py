import json

import pytest
from host import BOTH, claim, solve

from pawl.testing import call, say

VERDICT = claim(summary=json.dumps({"verdict": "flag", "reason": "Look at it."}))
AS_TEXT = [
    say(f"Thought: Write.\nAction: write_file\nAction Input: {json.dumps(solve()[0].calls[0][1])}"),
    say("Thought: Done.\nFinal Answer: It is written."),
]


@pytest.mark.parametrize(
    ("calls", "script"), [("native", [*solve(), call("give_up", reason="No.")]), ("text", AS_TEXT)]
)
def test_a_review_that_the_script_does_not_mention_gets_a_stock_reply(make_host, calls, script):
    host = make_host(review=True, tool_calls=calls)
    assert host.run(script).features["add"]["flags"] == []
    assert (len(host.model.requests), len(host.model.unscripted)) == (2, 1)
    assert "Scripted: the script has no review." in host.cli("trace", "--json").stdout


def test_a_script_that_ends_in_a_verdict_plays_the_reviewer(make_host):
    host = make_host(review=True)
    assert host.run([*solve(), call("read_file", path="sums.py"), VERDICT]).features["add"]["flags"] == ["review"]
    assert host.model.unscripted == []


@pytest.mark.slow
def test_a_function_that_expects_no_reviewer_loses_no_reply(make_host):
    host, turns = make_host(features=["add", "negate"], review=True), iter([*solve(), *solve(BOTH)])
    result = host.run(lambda request: next(turns, say("Done.")))
    assert (result.exit_code, host.read("sums.py")) == (0, BOTH)
    assert [each["flags"] for each in result.features.values()] == [[], []]
