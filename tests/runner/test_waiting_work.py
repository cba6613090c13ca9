"""Work that passes its tests, but that Pawl believes to be wrong, waits for the user."""

import json

import pytest
from host import ADD, STUBS, claim, solve, write
from terminal import Terminal

from pawl.testing import say

ABSOLUTE = ADD.replace("a + b", "abs(a) + b")
HARD_CODED = ADD.replace("return a + b", "if (a, b) == (2, 3):\n        return 5\n    return 0")
SEND_BACK = say(json.dumps({"verdict": "send_back", "reason": "Negative numbers are wrong."}))
ADMITTED = [write("sums.py", ABSOLUTE), claim(unmet=["Negative numbers."])]


def trailer(host, key):
    return host.git("log", "-1", "--grep=^Proof: ", f"--format=%(trailers:key={key},valueonly)")


@pytest.mark.parametrize(
    ("review", "turns", "flag"),
    [
        (False, [*solve(HARD_CODED), claim()], "special_cased"),
        (False, ADMITTED, "incomplete"),
        pytest.param(True, [write("sums.py", ABSOLUTE), *[claim(), SEND_BACK] * 3], "review", marks=pytest.mark.slow),
    ],
)
def test_it_waits_and_a_yes_lands_it_as_checked_with_no_model_call(make_host, review, turns, flag):
    host = make_host(review=review)
    result = host.run(turns)
    assert (result.exit_code, result.features["add"]["status"], host.read("sums.py")) == (1, "waiting", STUBS)
    assert (host.run([]).exit_code, host.model.requests) == (1, [])
    host.cli("answer", "add", "Yes.")
    assert (host.run([]).exit_code, host.model.requests) == (0, [])
    assert (trailer(host, "Proof"), trailer(host, "Flagged")) == ("checked", flag)


def test_it_uses_the_remaining_attempts_first(make_host):
    host = make_host(rails={"max_attempts": 2})
    assert host.run([*ADMITTED, *solve()]).exit_code == 0
    assert "Negative numbers." in host.model.sent(2)
    assert (host.read("sums.py"), trailer(host, "Proof"), trailer(host, "Flagged")) == (ADD, "proven", "")


def test_other_words_go_to_the_builder_which_goes_on_from_the_work(make_host):
    host = make_host()
    host.run([write("notes.md", "Kept.\n"), *ADMITTED])
    host.cli("answer", "add", "OK, but do negative numbers.")
    assert host.run(solve()).exit_code == 0
    assert "OK, but do negative numbers." in host.model.sent(0)
    assert (host.read("sums.py"), host.read("notes.md"), trailer(host, "Proof")) == (ADD, "Kept.\n", "proven")


@pytest.mark.slow
def test_review_shows_the_work_and_takes_the_yes(make_host):
    host = make_host()
    host.run(ADMITTED)
    with Terminal() as terminal:
        terminal.start(host.root, "pawl review")
        shown = terminal.shows("[q]uit")
        terminal.press("a")
        terminal.shows("The next run lands it.")
    assert "Negative numbers." in shown and "abs(a) + b" in shown
    assert host.run([]).exit_code == 0 and host.read("sums.py") == ABSOLUTE
