"""Reaching a run from another terminal: `pawl tell`, `pawl stop`, and commands that add to its list."""

import json
import subprocess
import threading

import pytest
from host import ADD, alive, bash, claim, solve, unit_test, wait_until, write
from real_agents import tool, use_real_claude

from pawl.session import approvals, inbox
from pawl.testing import call, say


def pawl(host, *arguments):
    """In a process of its own, as in a second terminal."""
    done = subprocess.run(["pawl", *arguments], cwd=host.root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def statuses(host):
    return {row["id"]: row["status"] for row in json.loads(pawl(host, "status", "--json"))["features"]}


def test_a_message_comes_at_the_next_step_and_a_stop_lets_the_feature_finish(make_host):
    host, seen = make_host("add", "negate"), {}

    def steer():
        seen.update(statuses(host))
        assert "Sent to add" in pawl(host, "tell", "Mind the $sign.")
        pawl(host, "tell", "--feature", "negate", "For later.")
        assert "after add" in pawl(host, "stop")

    model = host.meanwhile(steer, solve(), before=0)
    result = host.run()
    assert seen == {"add": "in_progress", "negate": "pending"}
    assert (result.exit_code, host.statuses()) == (1, {"add": "done", "negate": "pending"})
    assert model.sent(1).count("Mind the $sign.") == 1
    assert "For later." not in model.sent(1)
    assert "A message waits for negate: For later." in result.stderr
    assert "Mind the $sign." in host.cli("trace").stdout


def test_bad_messages_are_refused_and_a_session_cannot_speak_for_the_user(make_host, monkeypatch):
    host = make_host()
    assert "blank" in host.cli("tell", " ").stderr
    assert "limit" in host.cli("tell", "x" * 20_000).stderr
    assert host.cli("tell", "--feature", "nothing", "Hello.").exit_code == 2
    assert "Nothing is running" in host.cli("stop").stdout
    monkeypatch.setenv("PAWL_SHELL", "/tmp/shell")
    for command in (["tell", "Hello."], ["stop"], ["approvals", "reject", "abc"]):
        assert "the user's" in host.cli(*command).stderr
    assert not inbox.waiting(host.root)


def test_an_approval_that_the_first_release_queued_still_opens(make_host):
    host = make_host()
    fields = {"tool": "write_file", "arguments": {"path": "new.txt", "content": "Hi."}, "reasoning": "r", "why": "w"}
    host.put(
        {".git/pawl/approvals/abc123.json": json.dumps({"id": "abc123", **fields, "run": "", "kit": None, "time": 1})}
    )
    assert "abc123" in host.cli("approvals").stdout
    assert [host.cli("approvals", "approve", "abc123").exit_code for _ in range(2)] == [0, 2]
    assert host.read("new.txt") == "Hi."
    assert not approvals.waiting(host.root)


@pytest.mark.slow
def test_work_does_not_land_ahead_of_a_message_and_an_old_stop_ends_no_run(make_host):
    host = make_host()
    inbox.post(host.root, "stop")
    turns = [*solve(), *solve(ADD.replace("a + b", "b + a"))]
    model = host.meanwhile(lambda: pawl(host, "tell", "Put b first."), turns)
    assert host.run().exit_code == 0
    assert model.sent(2).count("Put b first.") == 1
    assert "b + a" in host.read("sums.py")


@pytest.mark.slow
def test_a_message_comes_once_across_a_kill_and_a_stop(make_host):
    host = make_host()
    model = host.script([bash("sleep 871.1"), bash("sleep 871.2"), *solve()])
    pawl(host, "tell", "Before the run.")
    process = host.start()
    wait_until(lambda: alive("871.1"))
    pawl(host, "tell", "Before the kill.")
    process.kill()
    process.wait()
    assert statuses(host) == {"add": "pending"}
    process = host.start()
    wait_until(lambda: alive("871.2"))
    assert "Stopped." in pawl(host, "stop", "--now")
    assert process.wait() == 143
    assert host.run().exit_code == 0
    assert [model.sent().count(text) for text in ("Before the run.", "Before the kill.")] == [1, 1]


@pytest.mark.slow
def test_a_free_job_takes_up_what_is_planned_during_the_run_and_each_job_hears_the_user(make_host):
    host, told = make_host(), threading.Event()
    turns = {
        "plan": [call("propose_features", features=[{"id": "twice", "description": "Write twice."}])],
        "add": solve(),
        "twice": [
            write("tests/test_twice.py", unit_test("assert twice(2) == 4", "from twice import *")),
            claim(evidence=["tests/test_twice.py"]),
            write("twice.py", "def twice(a):\n    return 2 * a\n"),
            claim(),
        ],
    }
    last = {}

    def reply(request):
        task = json.dumps(request["messages"][0])
        name = (
            "plan" if "Double a number" in task and "`twice`" not in task else "twice" if "`twice`" in task else "add"
        )
        last[name] = json.dumps(request["messages"])
        if name == "add" and len(turns["add"]) == 2:
            pawl(host, "plan", "Double a number.")
            told.wait(60)
        elif name == "twice" and not told.is_set():
            assert "add, twice" in pawl(host, "tell", "To both.")
            told.set()
        return turns[name].pop(0)

    host.script(reply)
    assert host.run(None, "--jobs", "2").exit_code == 0
    assert host.statuses() == {"add": "done", "twice": "done"}
    assert [last[name].count("To both.") for name in ("add", "twice", "plan")] == [1, 1, 0]


@pytest.mark.slow
def test_a_command_engine_is_run_again_for_a_message(make_host, tmp_path):
    wait = f"touch {tmp_path}/began; until [ -e {tmp_path}/told ]; do sleep 0.1; done"
    host = make_host(engine="command", command=f"cat > {tmp_path}/prompt; {wait}; printf '{ADD}' > sums.py")
    process = host.start()
    wait_until((tmp_path / "began").exists)
    pawl(host, "tell", "Keep it short.")
    (tmp_path / "told").touch()
    assert process.wait() == 0
    assert (tmp_path / "prompt").read_text().count("Keep it short.") == 1
    assert len(host.events("tool_called")) == 1


@pytest.mark.slow
def test_claude_code_hears_a_message_at_its_next_step_and_not_again_after_a_kill(make_host, tmp_path):
    use_real_claude(tmp_path)
    host = make_host(engine="claude-code")
    turns = [tool("Bash", command=each) for each in ("true", "sleep 872.1", f"printf '{ADD}' > sums.py")]
    model = host.meanwhile(lambda: pawl(host, "tell", 'Say "naïve".\nMARKER'), [*turns, say("Done.")], before=0)
    process = host.start()
    wait_until(lambda: alive("872.1"))
    assert model.sent(1).count("MARKER") == 1
    process.kill()
    process.wait()
    assert host.run().exit_code == 0
    assert model.sent().count("MARKER") == 1
