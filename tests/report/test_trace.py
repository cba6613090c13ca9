"""`pawl trace`: its words, its filters, and following a run."""

import json
import subprocess

import pytest
from host import bash, solve, wait_until
from runs import KEY, Recording

from pawl.core import events as e


@pytest.fixture
def trace(make_host):
    """Two features at once, one of them with a sub-agent."""
    run = Recording(host := make_host("add", "negate"))
    add, negate = run.open("add"), run.open("negate")
    run.step(add, "read_file", "one")
    run.step(negate, "bash", "two", failed=True, guard="watcher")
    run.step(run.open("add", "add#1/explorer", parent=add), "bash", f"three \x1b[2J{KEY}")
    run.close("add", "abc")
    run.write(e.RunEnded(1))
    return lambda *flags: host.cli("trace", *flags)


def observed(result):
    return [line.split()[1] for line in result.stdout.splitlines() if line.split()[:1] in (["Observation"], ["Failed"])]


def test_it_reads_as_thought_action_observation(trace):
    text = trace().stdout
    assert 'Thought     Why one\nAction      read_file {"command": "one"}\nObservation one\n' in text
    assert "    == add#1/explorer (build) ==\n    Thought     Why three [redacted key]\n" in text
    assert KEY[:20] not in text and "\x1b" not in text and text.endswith("The model was scripted.\n")


def test_filters_work_alone_and_together(trace):
    assert observed(trace("--feature", "add")) == ["one", "three"]
    assert observed(trace("--tool", "bash")) == ["two", "three"]
    assert observed(trace("--tool", "bash", "--feature", "add")) == ["three"]
    for guard in (["--guard", "watcher"], ["--guard"]):
        assert [json.loads(line)["type"] for line in trace("--json", *guard).stdout.splitlines()] == [
            "tool_called",
            "guarded",
        ]
    assert not (nothing := trace("--guard", "other")).stdout and "Nothing in the run" in nothing.stderr
    assert trace("--follow").stdout == trace().stdout


@pytest.mark.slow
@pytest.mark.parametrize("killed", [False, True])
def test_following_prints_each_step_as_it_comes_and_ends_with_the_run(make_host, tmp_path, killed):
    host = make_host()
    host.script([bash("until [ -e go.ignored ]; do sleep 0.05; done", reasoning="Wait for the test."), *solve()])
    run, printed = host.start(), tmp_path / "printed"
    wait_until(lambda: host.model.requests)
    with printed.open("w") as file:
        follower = subprocess.Popen(["pawl", "trace", "-f"], cwd=host.root, stdout=file, stderr=file)
    host.closing.callback(follower.kill)
    wait_until(lambda: "Wait for the test." in printed.read_text())
    assert follower.poll() is None and "Observation" not in printed.read_text()
    assert "still running" in host.cli("report", "-o", "-").stdout
    if killed:
        run.kill()
    (host.checkout / "go.ignored").touch()
    assert follower.wait(120) == 0
    assert ("The run was cut off" if killed else "add is done") in printed.read_text()
