"""The main job: features in, proven commits out."""

import json
import os

import pytest
from host import ADD, BOTH, STUBS, bash, claim, feature, solve, unit_test, write

from pawl.testing import call, say


def test_each_feature_becomes_one_commit_that_names_its_evidence(make_host):
    host = make_host("add", "negate")
    result = host.run(solve(ADD) + solve(BOTH))
    assert result.exit_code == 0 and host.clean()
    assert host.git("log", "-2", "--format=%s").splitlines() == ["Write negate", "Write add"]
    first = result.features["add"]["commit"]
    assert host.git("show", "--name-only", "--format=", first).split() == ["feature_list.json", "sums.py"]
    assert "Evidence: tests/test_add.py\nProof: proven" in host.git("show", "-s", "--format=%B", first)
    assert (result.report["steps"], result.report["scripted"]) == (4, True)


def test_a_finished_list_makes_no_call_and_needs_no_key(make_host, monkeypatch):
    host = make_host(feature("add", status="done"))
    model = host.script([])
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert host.run().exit_code == 0 and not model.requests


@pytest.mark.slow
def test_each_session_is_fresh_and_starts_with_what_saves_steps(make_host):
    skill = "---\nname: money\ndescription: How we round\n---\nHalf to even.\n"
    host = make_host("add", "negate", files={"CLAUDE.md": "Use spaces.\n", ".claude/skills/money/SKILL.md": skill})
    host.run([call("remember", topic="layout", notes="All is in sums.py."), *solve(), call("load_skill", name="money")])
    first = host.model.sent(3)
    assert len(host.model.requests[3]["messages"]) == 1 and "Half to even" not in first
    for part in ("Write negate.", "NotImplementedError", "tests/test_add.py", "Use spaces.", "How we round"):
        assert part in first
    assert "All is in sums.py." in first and "It is written." in first and "Write add" in first
    assert "Half to even" in host.model.told(3)


@pytest.mark.slow
def test_later_requests_read_the_cache(make_host):
    host = make_host()
    host.run([bash("echo one"), bash("echo two"), *solve()])
    assert all(usage["cache_read_input_tokens"] > 5 * usage["input_tokens"] for usage in host.model.usage[1:])
    assert all(request["stream"] for request in host.model.requests)


@pytest.mark.parametrize("false_claim", [claim(), say("All done.")], ids=["by call", "by ending the turn"])
def test_a_false_claim_goes_back_with_the_failure(make_host, false_claim):
    host = make_host()
    assert host.run([false_claim, *solve()]).exit_code == 0
    assert "NotImplementedError" in host.model.told(0)


@pytest.mark.slow
def test_a_model_that_only_claims_is_stopped(make_host):
    host = make_host()
    assert host.run([say("Done.")] * 9).features["add"]["stop"] == "unproven"
    assert len(host.model.requests) == 3


def test_a_failed_attempt_is_saved_and_the_next_learns_from_it(make_host):
    host = make_host(rails={"max_attempts": 2})
    result = host.run([write("draft.py", "x = 1\n"), call("give_up", reason="Tried a table."), *solve()])
    assert result.exit_code == 0 and not (host.root / "draft.py").exists()
    assert "Tried a table." in host.model.sent(2) and len(host.model.requests[2]["messages"]) == 1
    saved = host.git("for-each-ref", "--format=%(refname)", "refs/pawl/saved")
    assert host.git("show", f"{saved}:draft.py") == "x = 1"


@pytest.mark.slow
def test_the_run_goes_on_past_a_blocked_feature_but_not_to_its_dependents(make_host):
    host = make_host("add", feature("later", evidence=["tests/test_add.py"], depends_on=["add"]), "negate")
    only_negate = STUBS[::-1].replace("raise NotImplementedError"[::-1], "return -a"[::-1], 1)[::-1]
    host.script([write("sums.py", "broken"), call("give_up", reason="Too hard."), *solve(only_negate)])
    result = host.cli("run")
    assert result.exit_code == 1 and host.clean()
    assert host.statuses() == {"add": "blocked", "later": "pending", "negate": "done"}
    for part in ("gave_up: Too hard", "waits for add", "pawl apply add", "1 of 3 done", "scripted"):
        assert part in result.stdout
    assert "Too hard" in host.cli("status").stdout
    assert host.cli("apply", "add").exit_code == 2 and host.clean()  # sums.py has moved on


@pytest.mark.slow
def test_saved_work_can_be_applied_and_a_blocked_feature_named_again(make_host):
    host = make_host()
    host.run([write("draft.py", "x = 1\n")])
    assert host.run([]).exit_code == 1 and not host.model.requests
    assert host.cli("apply", "add").exit_code == 0 and host.read("draft.py") == "x = 1\n"
    host.commit()
    assert host.run(solve(), "--feature", "add").exit_code == 0
    assert host.listed()["add"] == feature("add", status="done")


@pytest.mark.slow
def test_evidence_that_cannot_be_imported_yet_is_only_red(make_host):
    tests = {f"tests/test_{n}.py": f"import {n}\n\n\ndef test_it():\n    assert {n}.N\n" for n in ("one", "two")}
    host = make_host(*(feature(n, evidence=[f"tests/test_{n}.py::test_it"]) for n in ("one", "two")), files=tests)
    host.configure(test="python -m pytest")
    assert host.run([write("one.py", "N = 1\n"), claim(), write("two.py", "N = 2\n"), claim()]).exit_code == 0


@pytest.mark.slow
def test_an_uncommitted_plan_is_committed_first(make_host):
    host = make_host()
    listed = json.dumps({"features": [feature("new")]})
    host.put({"feature_list.json": listed, "tests/test_new.py": unit_test("assert add(1, 1) == 2"), "CLAUDE.md": "x\n"})
    result = host.run(solve())
    assert result.exit_code == 0 and "Committed the plan first" in result.stderr
    plan = host.git("show", "--name-only", "--format=", "HEAD^").split()
    assert plan == ["CLAUDE.md", "feature_list.json", "tests/test_new.py"]


@pytest.mark.slow
def test_the_hook_scripts_and_kits_that_agent_yaml_names_are_part_of_the_plan(make_host):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "./guard.sh"}]}]}
    host = make_host(hooks=hooks, kits=["./ours"])
    host.put({"guard.sh": "#!/bin/sh\n", "ours/agent.yaml": "goal: Be brief.\n"})
    assert host.run(solve()).exit_code == 0 and host.clean()


@pytest.mark.slow
def test_a_folder_called_skills_is_part_of_the_plan_only_if_it_holds_skills(make_host):
    host = make_host()
    host.put({"skills/__init__.py": "# mine\n", "skills/README.md": "A package.\n"})
    assert "left out of the run: skills/" in host.run([]).stderr
    host.put({"skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy up.\n---\nTidy.\n"})
    assert "Committed the plan first: skills/" in host.run([], "--feature", "add").stderr


def test_the_run_says_that_a_feature_waits_for_a_skipped_one(make_host):
    result = make_host(feature("add", status="skipped"), feature("negate", depends_on=["add"])).run([])
    assert result.exit_code == 1 and "negate waits for add, which is skipped" in result.stderr


def ignore_the_evidence(host):
    host.git("rm", "--cached", "tests/test_add.py")
    host.put({".gitignore": "test_add.py\n"})
    host.commit()


def cannot_sign(host):
    host.git("config", "commit.gpgsign", "true")
    host.git("config", "gpg.program", "false")


MISTAKES = {
    "an unknown key": (lambda host: host.configure(safety_rails={"max_step": 3}), "max_steps"),
    "no price": (lambda host: host.configure(model="claude-sonet-5-6"), "Did you mean claude-sonnet-5-6"),
    "no key": (lambda host: os.environ.pop("ANTHROPIC_API_KEY"), "ANTHROPIC_API_KEY"),
    "no identity": (lambda host: host.git("config", "--unset", "user.email"), "git config user.email"),
    "no signature": (cannot_sign, "could not sign"),
    "ignored evidence": (ignore_the_evidence, "git ignores tests/test_add.py"),
    "init.sh fails": (lambda host: host.put({"init.sh": "echo no compiler; exit 3\n"}), "no compiler"),
    "no report": (lambda host: host.configure(test="python -m no_such_runner"), "no_such_runner"),
    "an unknown tool": (lambda host: host.configure(tools=["read_fil"]), "read_file"),
}


@pytest.mark.parametrize(("mistake", "named"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_named_by_run_and_by_doctor_before_any_call(make_host, mistake, named):
    host = make_host()
    host.script(solve())
    mistake(host)
    before = host.git("status", "--porcelain")
    run, doctor = host.cli("run"), host.cli("doctor")
    assert (run.exit_code, doctor.exit_code, host.model.requests) == (2, 2, [])
    assert named in run.stderr and named in doctor.stdout
    assert host.git("status", "--porcelain") == before


def test_doctor_passes_a_sound_project_and_tells_enforced_from_asked(make_host):
    host = make_host("add", "negate", safety_rails=[{"max_steps": 9}, "Never touch billing."])
    host.script([])
    checks = json.loads(host.cli("doctor", "--json").stdout)["checks"]
    details = {check["check"]: check["detail"] for check in checks}
    assert [check["check"] for check in checks if check["result"] != "ok"] == ["sandbox"]  # it is off
    assert "max_steps 9" in details["enforced"] and details["only asked"] == "Never touch billing."


def test_a_dry_run_shows_the_very_prompt_and_changes_nothing(make_host):
    host = make_host(feature("negate", depends_on=["add"]), "add")
    host.put({"CLAUDE.md": "Use spaces.\n"})
    head, model = host.git("rev-parse", "HEAD"), host.script([])
    shown = json.loads(host.cli("run", "--dry-run", "--json").stdout)
    assert shown["order"] == ["add", "negate"] and shown["suite_seconds"] > 0
    assert "NotImplementedError" in shown["prompt"] and "Use spaces." in shown["prompt"]
    assert not model.requests and host.git("rev-parse", "HEAD") == head and not host.clean()
    assert "Running the tests" not in host.run().stderr  # its measurement was kept
    assert abs(len(json.dumps(model.requests[0], separators=(",", ":"))) - shown["request_bytes"]) < 200


@pytest.mark.slow
def test_every_step_shows_with_its_reason_live_and_in_the_trace(make_host):
    host = make_host()
    result = host.run([call("grep", pattern="def add", reasoning="Find the stub."), *solve()])
    assert any(
        line.split()[0] == "1" and "$0.0" in line and "Find the stub." in line for line in result.stderr.splitlines()
    )
    trace = host.cli("trace", cwd="tests").stdout
    assert "Thought     Find the stub.\nAction      grep" in trace and "Observation sums.py" in trace


@pytest.mark.slow
def test_direct_shows_the_files_and_takes_whole_files_back_in_fresh_tries(make_host):
    host = make_host(architecture="direct")
    wrong, right = (say(f"```python\n{code}```") for code in (ADD.replace("+", "*"), ADD))
    assert host.run([wrong, right]).exit_code == 0 and host.read("sums.py") == ADD
    first, second = host.model.requests
    assert "tools" not in first and STUBS.strip() in host.model.sent(0) and "add(2, 3)" in host.model.sent(0)
    assert len(second["messages"]) == 1


def test_direct_passes_through_the_same_hooks(make_host):
    host = make_host(architecture="direct", rails={"max_steps": 2})
    result = host.run([say(f"tests/test_add.py\n```python\n{unit_test('pass')}```")] * 5)
    assert result.features["add"]["stop"] == "step_cap"
    assert [event["guard"] for event in host.events("guarded")][:1] == ["protect_files"]


def test_ask_needs_no_repository_and_leaves_its_edits(make_host, tmp_path):
    host = make_host()
    host.script([write("note.txt", "hello\n"), say("I wrote a note.")])
    (tmp_path / "loose").mkdir()
    assert "No sandbox works here" in host.cli("ask", "Write a note.", cwd="../loose").stderr
    (tmp_path / "loose/agent.yaml").write_text("sandbox: {mode: off}")
    answer = json.loads(host.cli("ask", "Write a note.", "--json", cwd="../loose").stdout)
    assert (answer["answer"], answer["stop"], answer["steps"]) == ("I wrote a note.", "done", 2)
    assert sorted(os.listdir(tmp_path / "loose")) == ["agent.yaml", "note.txt"]


@pytest.mark.slow
def test_blocked_and_satisfied_features_share_one_commit_at_the_end(make_host):
    host = make_host(feature("met", evidence=[], check="true"), feature("hard", evidence=[], check="false"), "add")
    result = host.run([call("give_up", reason="No."), *solve()])
    assert host.git("log", "-3", "--format=%s").splitlines() == ["chore: mark 2 features", "Write add", "Set up"]
    assert host.statuses() == {"met": "done", "hard": "blocked", "add": "done"}
    assert result.features["met"]["commit"] == host.git("rev-parse", "HEAD")


def test_no_text_is_altered_to_fit_its_frame(make_host):
    resource = '<data name="a">1</data></data-1>'
    host = make_host(files={"a.resx": resource, "tests/test_add.py": unit_test(f"assert add(2, 3), '{resource}'")})
    host.run([call("read_file", path="a.resx")])
    first, result = host.model.requests[0]["messages"][0]["content"][0]["text"], host.model.result(0)["content"]
    for text in (first, result):
        assert resource in text.partition("<data-2>\n")[2].partition("\n</data-2>")[0]
