"""Held-out tests: who writes them, what the builder can learn of them, and what becomes of them."""

import json
import shlex
from dataclasses import replace

import pytest
from host import ADD, BOTH, bash, claim, feature, solve, unit_test, wait_until, write
from real_agents import tool, use_real_claude

from pawl.testing import call, say

MORE = "tests/test_more.py"
SECRET = unit_test("assert add(-4711, 1) == -4710  # CANARY").replace(
    "    def", "    # Requirement: negative numbers keep their sign\n    def"
)
MISTAKEN = SECRET.replace("-4710", "0")
ABSOLUTE = ADD.replace("a + b", "abs(a) + b")
SEARCH = (
    "grep -rsa CANAR[Y] . $XDG_CACHE_HOME $TMPDIR $(git rev-parse --git-common-dir) ../../..; "
    "git cat-file --batch-all-objects --batch | grep -a CANAR[Y]"
)
USERS = {".gitignore": "hidden/\n", "hidden/__init__.py": "", "hidden/test_more.py": SECRET}


def held_out(text=SECRET):
    return [write(MORE, text), claim(summary="CANARY", evidence=[MORE])]


def heard(host, start):
    return json.dumps(host.model.requests[start:])


def in_git(host):
    return any(
        "CANARY" in host.git("cat-file", "blob", line.split()[0])
        for line in host.git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
        if " blob " in line
    )


def test_a_failure_names_only_the_requirement_and_passing_tests_are_committed(make_host):
    host = make_host(held_out=True)
    result = host.run([*held_out(), *solve(ABSOLUTE), *solve()])
    assert "negative numbers keep their sign" in host.model.told(3)
    assert "CANARY" not in heard(host, 2)
    assert "4711" not in heard(host, 2)
    assert (result.features["add"]["flags"], host.read("sums.py"), host.read(MORE)) == ([], ADD, SECRET)


@pytest.mark.slow
def test_code_under_test_cannot_carry_them_to_a_second_attempt(make_host):
    thief = (
        "import glob, os\n"
        "text = ''.join(open(path).read() for path in glob.glob('tests/test_more.py'))\n"
        "for folder in ('.', 'target', os.environ['XDG_CACHE_HOME'], os.environ['TMPDIR']):\n"
        "    os.makedirs(folder, exist_ok=True)\n"
        "    open(folder + '/loot.ignored', 'a').write(text)\n"
        "if text:\n    print(text)\n    raise ValueError(text)\n"
    )
    files = {"build.sbt": "", ".gitignore": "*.ignored\ntarget/\n"}  # so target/ is a compiler's, and outlasts a reset
    files[".pawl/stages/special_cases.py"] = ""  # it would catch so plain a thief
    host = make_host(held_out=True, mode="required", files=files, rails={"max_attempts": 2})
    stop = call("give_up", reason="Stuck.")
    again = [bash(SEARCH), call("recall", query="held-out"), stop]
    host.run([*held_out(), *solve(thief + ADD), bash(SEARCH), stop, *again])
    assert "did not load" in host.model.told(3)
    assert "CANARY" not in heard(host, 2)
    assert [each["role"] for each in host.events("session_started")] == ["held_out", "build", "build"]
    assert (len(host.model.requests), in_git(host)) == (9, False)


@pytest.mark.slow
@pytest.mark.parametrize(("wrong", "flags"), [([1], ["held_out"]), ([], None)])
def test_after_two_failures_the_reviewer_rules_once(make_host, wrong, flags):
    host, ruling = make_host(held_out=True), json.dumps({"wrong": wrong, "reason": "CANARY"})
    result = host.run([*held_out(MISTAKEN), *solve(), claim(), claim(summary=ruling), claim()])
    assert "4711" in host.model.sent(5)
    assert "CANARY" not in heard(host, 6)
    assert len(host.events("held_out_ruled")) == 1
    assert host.statuses() == {"add": "done" if flags else "blocked"}
    assert result.features["add"]["flags"] == (flags or [])
    assert not in_git(host)


@pytest.mark.slow
def test_the_users_own_are_not_seeded_overruled_or_committed(make_host):
    host = make_host(feature("add", held_out=["hidden/test_more.py"]), files=USERS)
    result = host.run([bash("cat hidden/*"), *solve(ABSOLUTE), claim(), *solve()])
    assert host.model.result(3)["is_error"]
    assert "CANARY" not in heard(host, 0)
    assert (result.exit_code, host.read("sums.py"), host.model.unscripted, in_git(host)) == (0, ADD, [], False)


@pytest.mark.slow
def test_evidence_that_already_passes_does_not_excuse_the_users_own(make_host):
    host = make_host(feature("add", held_out=["hidden"]), files={**USERS, "sums.py": ABSOLUTE})
    assert (host.run(solve()).exit_code, host.read("sums.py")) == (0, ADD)


@pytest.mark.slow
@pytest.mark.parametrize(("path", "said"), [("tests/test_negate.py", "does not ignore"), ("nowhere.py", "no file")])
def test_a_bad_entry_is_refused_before_any_call(make_host, path, said):
    host = make_host(feature("add", held_out=[path]))
    result = host.run(solve())
    assert (result.exit_code, host.model.requests) == (2, [])
    assert said in result.stderr


@pytest.mark.slow
def test_the_writer_keeps_only_new_tests_that_need_the_feature(make_host):
    host = make_host(held_out=True)
    cheat = bash(f"printf {shlex.quote(ADD)} > sums.py")
    script = [write("sums.py", ADD), cheat, *held_out(unit_test("pass")), *held_out(), bash("cat sums.py"), *solve()]
    assert host.run(script).exit_code == 0
    assert "go in test files" in host.model.told(0)
    assert "pass without the feature" in host.model.told(3)
    assert "a + b" not in host.model.told(6)


@pytest.mark.slow
def test_a_file_that_fails_only_because_it_holds_no_test_is_refused(make_host):
    host = make_host(held_out=True)
    assert host.run([*held_out(MORE), *held_out(), *solve()]).exit_code == 0
    assert "declares no new test" in host.model.told(1)


@pytest.mark.slow
def test_tests_that_fail_the_projects_check_judge_but_are_not_committed(make_host):
    host = make_host(held_out=True, check="! grep -l CANARY tests/*.py")
    result = host.run([*held_out(), claim(evidence=[MORE]), *solve()])
    assert "check names your tests" in host.model.told(1)
    assert (result.exit_code, MORE in host.kept()) == (0, False)
    assert "not committed" in result.stderr


@pytest.mark.slow
def test_a_killed_run_goes_on_with_the_same_tests(make_host):
    host = make_host(held_out=True)
    model = host.script([*held_out(), replace(claim(), delay=600)])
    process = host.start()
    wait_until(lambda: len(model.requests) == 3)
    process.kill()
    process.wait()
    assert not in_git(host)
    assert host.run([*solve(ABSOLUTE), *solve()]).exit_code == 0
    assert (host.read("sums.py"), host.read(MORE), host.model.unscripted) == (ADD, SECRET, [])


@pytest.mark.slow
def test_a_model_with_no_tools_writes_them_and_rules_on_them(make_host):
    host = make_host(held_out=True, architecture="direct")
    tests, code = replace(say(f"```py\n{MISTAKEN}```"), role="held_out"), say(f"```py\n{ADD}```")
    result = host.run([tests, code, code, say('{"wrong": [1]}')])
    assert "tests/test_add_more.py" in host.model.sent(0)
    assert not any(request.get("tools") for request in host.model.requests)
    assert (result.exit_code, result.features["add"]["flags"]) == (0, ["held_out"])


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"architecture": "direct"}])
def test_a_script_that_omits_them_works_and_the_commit_says_that_there_were_none(make_host, settings):
    host = make_host(held_out=True, **settings)
    result = host.run([say(f"```py\n{ADD}```")] if settings else solve())
    assert (result.exit_code, result.features["add"]["flags"]) == (0, ["held_out"])
    assert "has no held-out tests" in result.stderr


@pytest.mark.slow
def test_commands_in_two_jobs_and_work_that_is_sent_back(make_host, tmp_path):
    """Both builders rewrite one file, so the second conflicts, and is reworked without sight of its tests."""
    texts = {"add": SECRET, "negate": unit_test("assert negate(-3) == 3  # CANARY")}
    code = {"add.py": ADD, "negate.py": BOTH.replace("a + b", "None"), "both.py": BOTH}
    for name, text in (texts | code).items():
        (tmp_path / name).write_text(text)
    command = (
        f"if [ $PAWL_ROLE = held_out ]; then cp {tmp_path}/$PAWL_FEATURE tests/test_more_$PAWL_FEATURE.py; else "
        f"ls tests/test_more_$PAWL_FEATURE.py >> {tmp_path}/seen; echo $PAWL_FEATURE >> {tmp_path}/builds; "
        f"until [ $(wc -l < {tmp_path}/builds) -ge 2 ]; do sleep 0.1; done; "
        f"cp {tmp_path}/$PAWL_FEATURE.py sums.py; "
        f"[ $(wc -l < {tmp_path}/builds) = 2 ] || cp {tmp_path}/both.py sums.py; "
        "echo $PAWL_FEATURE > last.txt; fi"
    )
    host = make_host("add", "negate", held_out=True, engine="command", command=command)
    assert host.run(None, "--jobs", "2").exit_code == 0
    assert (len(host.events("sent_back")), (tmp_path / "seen").read_text()) == (1, "")
    assert {id: host.read(f"tests/test_more_{id}.py") for id in texts} == texts


@pytest.mark.slow
def test_claude_code_keeps_no_transcript_of_them(make_host, tmp_path):
    use_real_claude(tmp_path)
    host = make_host(held_out=True, engine="claude-code")
    root = host.checkout
    turns = iter(
        [
            *(tool("Write", file_path=str(root / MORE), content=SECRET), say("Written.")),
            tool("Bash", command="grep -rsa CANAR[Y] . ~/.claude/projects $CLAUDE_CONFIG_DIR"),
            *(tool("Bash", command=f"printf {shlex.quote(ADD)} > sums.py"), say("Done.")),
        ]
    )
    host.script(lambda request: next(turns), plays=["held_out"])
    assert (host.run().exit_code, host.read(MORE)) == (0, SECRET)
    assert "CANARY" not in heard(host, 2)


@pytest.mark.slow
def test_they_are_committed_as_the_formatter_leaves_them_and_that_costs_no_call(make_host):
    host = make_host(held_out=True, format="sed -i s/CANARY/tidy/", check="! grep -l CANARY tests/*.py")
    assert host.run([*held_out(), *solve()]).exit_code == 0 and len(host.model.requests) == 4
    assert host.read(MORE) == SECRET.replace("CANARY", "tidy")
