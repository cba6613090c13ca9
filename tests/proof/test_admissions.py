"""What the agents admit, and what the reviewer makes of the work, as the user sees it afterwards."""

import json
import os
import shlex

import pytest
from host import ADD, claim, feature, solve, unit_test, write
from real_agents import tool, use_real_claude

from pawl.report.flags import look_first
from pawl.runner.messages import flag_notes
from pawl.session.admissions import assumed, left_undone
from pawl.testing import call, say

SOLVE = f"printf {shlex.quote(ADD)} > sums.py"


def review(verdict="no_objection", met=True, reason="It is fine."):
    checked = [{"requirement": "adds floats", "met": met, "evidence": "sums.py:2"}]
    return json.dumps({"requirements": checked, "verdict": verdict, "reason": reason})


def test_none_is_nothing():
    assert left_undone(["None."], "build") == assumed(["", "N/A"], "tests") == []
    assert [flag.kind for flag in left_undone(["Floats."], "build")] == ["incomplete"]


def test_the_gravest_flags_come_first_whoever_raised_them():
    flags = {"a": ["assumed"], "b": [], "c": ["a_kits_own"], "d": ["assumed", "incomplete"]}
    reasons = {"a_kits_own": ["No changelog."]}
    rows = [{"id": id, "status": "done", "commit": None, "flags": own, "reasons": reasons} for id, own in flags.items()]
    shown = [line.strip() for line in look_first(rows)][1:-1]
    assert shown == ["d", "incomplete", "assumed", "c", "a_kits_own: No changelog.", "a", "assumed"]


def test_a_reason_is_one_line_so_it_cannot_pass_for_a_trailer():
    notes = flag_notes([("assumed", "UTC.\nProof: proven")] * 2 + [("flaky", str(n)) for n in range(12)])
    assert notes["reasons"]["assumed"] == ["UTC. Proof: proven"]
    assert notes["reasons"]["flaky"][-1].startswith("And 2 more")


def test_what_planner_test_writer_and_builder_admit_reaches_the_reviewer_and_every_view(make_host):
    host = make_host(feature("negate", status="skipped"), review=True, effort="low")
    proposal = {"id": "add", "description": "Write add.", "assumptions": ["Two operands."]}
    host.script([call("propose_features", features=[proposal])])
    assert "assumed: Two operands." in host.cli("plan", "Sums of any size.").stdout
    tests = [
        write("tests/test_new.py", unit_test("assert add(1, 1) == 2")),
        claim(evidence=["tests/test_new.py"], assumptions=["Integers only."]),
    ]
    build = [claim(unmet=["Everything."]), write("sums.py", ADD), claim(unmet=["No overflow check."])]
    model = host.script([*tests, *build, say(f"Here it is.\n```json\n{review(met=False)}\n```")])
    assert "No overflow check." in host.cli("run").stdout
    host.cli("answer", "add", "yes")
    closing = host.cli("run").stdout
    said = ["planner assumed: Two operands.", "test writer assumed: Integers only.", "undone: No overflow check."]
    asked = json.dumps(model.requests[-1])
    assert all(text in asked for text in [*said, "Sums of any size.", "It is written."])
    assert [request["output_config"]["effort"] for request in model.requests[-2:]] == ["low", "high"]
    message, status = host.git("show", "-s"), host.cli("status").stdout
    for view in (message, status, closing, host.cli("report", "--markdown").stdout):
        assert all(text in view for text in [*said, "Not met: adds floats"])
        assert "Everything." not in view
    assert status.startswith("Look at these first:\n  add\n    incomplete: ")
    stages = host.git("show", "-s", "--format=%(trailers:key=Stages,valueonly,unfold)").split(", ")
    assert "evidence" in stages
    assert not {"check", "reviewer", "strength", "held_out"} & set(stages)
    assert host.cli("export", "out", "--onto", "HEAD~2").exit_code == 0
    assert host.git("show", "-s", "--format=%b", "out").startswith("It is written.\n\nFlagged: assumed")


def test_a_command_admits_and_reviews_with_no_key_and_its_reviewer_changes_nothing(make_host):
    admits = 'PAWL_CALL complete_task {"summary": "Done.", "assumptions": ["Integers."]}'
    verdict = shlex.quote(review(reason="The rate limit is reached as asked."))
    reviewer = f"echo x > sums.py; echo x > new.py; echo {verdict}"
    command = f'if [ "$PAWL_ROLE" = review ]; then {reviewer}; else {SOLVE}; echo {shlex.quote(admits)}; fi'
    host = make_host(engine="command", command=command, model="has-no-price", review=True)
    del os.environ["ANTHROPIC_API_KEY"]
    assert host.run().features["add"]["reasons"] == {"assumed": ["The agent assumed: Integers."]}
    assert host.git("show", "--format=", "--name-only").split() == ["feature_list.json", "sums.py"]
    assert host.git("show", "HEAD:sums.py") == ADD.strip()
    assert "reviewer" in host.git("show", "-s", "--format=%(trailers:key=Stages)")


@pytest.mark.slow
def test_claude_code_reviews_on_a_subscription_with_tools_that_only_read(make_host, tmp_path):
    use_real_claude(tmp_path)
    host = make_host(engine="claude-code", review=True)
    model = host.script(
        [tool("Bash", command=SOLVE), say("Done."), say(review("send_back", met=False)), say("Again."), say(review())]
    )
    os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = os.environ.pop("ANTHROPIC_API_KEY")
    result = host.run()
    assert (result.exit_code, result.features["add"]["flags"]) == (0, [])
    assert "Not met: adds floats" in json.dumps(model.requests[3])
    assert {each["name"] for each in model.requests[2]["tools"]} & {"Read", "Bash", "Edit", "Write"} == {"Read"}


@pytest.mark.slow
def test_a_reviewer_that_never_gives_a_verdict_is_stopped_and_the_work_waits(make_host):
    host = make_host(review=True)
    result = host.run([*solve(), *[say('{"verdict"')] * 3])
    assert result.features["add"]["status"] == "waiting"
    assert "gave no verdict" in result.features["add"]["question"]


@pytest.mark.slow
def test_a_lock_file_does_not_push_the_code_out_of_the_reviewers_diff(make_host):
    host = make_host(review=True)
    assert host.run([write("a.lock", "pinned\n" * 9000), *solve(), say(review())]).exit_code == 0
    assert "diff --git a/a.lock" in host.model.sent(3)
    assert "pinned" not in host.model.sent(3)
    assert "+    return a + b" in host.model.sent(3)
