"""What a release with format version 2 left on disk opens whole, and carries on. record.py made the archives."""

import hashlib
import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from host import Host, claim, write

from pawl.testing import say

pytestmark = pytest.mark.slow
RECORDED_IN = "/tmp/released"


def checkouts_of(base):
    """Where that release keeps the checkouts of the project in `base`."""
    return f"{base}/home/pawl-checkouts/project-{hashlib.sha256(f'{base}/project/.git'.encode()).hexdigest()[:8]}"


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Opens an archive as if it had been recorded in `tmp_path`."""
    with ExitStack() as closing:

        def open_archive(scene):
            with tarfile.open(Path(__file__).with_name("format-2") / f"{scene}.tar.xz") as archive:
                archive.extractall(tmp_path, filter="tar")
            checkouts = next(tmp_path.glob("home/pawl-checkouts/*")).rename(checkouts_of(tmp_path))
            entry = tmp_path / "project/.git/worktrees/project"
            for file in (
                entry / "gitdir",
                entry / "locked",
                checkouts / "0/record.json",
                *checkouts.glob("0/tree/*/.git"),
            ):
                text = file.read_text().replace(checkouts_of(RECORDED_IN), str(checkouts))
                file.write_text(text.replace(RECORDED_IN, str(tmp_path)))
            monkeypatch.setenv("HOME", str(tmp_path / "home"))
            host = Host.__new__(Host)
            host.root, host.model, host.closing = tmp_path / "project", None, closing
            return host

        yield open_archive


def solve(name, content="DONE = True\n"):
    return [write(f"{name}.py", content), claim()]


def shown_statuses(host):
    return {row["id"]: row["status"] for row in json.loads(host.cli("status", "--json").stdout)["features"]}


def assert_only_the_builder_went_on(host, result):
    """Its script makes a claim that only the recorded held-out test refuses, and then one that passes."""
    assert (result.exit_code, host.statuses()) == (0, {"one": "done"})
    assert (len(host.model.requests), host.model.unscripted) == (4, [])
    assert "DONE is a boolean" in host.model.told(1) and "HELD OUT" not in json.dumps(host.model.requests)
    assert "partial.py" in host.model.sent(0) and host.read("partial.py") == "HALF = 1\n"
    assert "assert one.DONE" in host.read("tests/test_one.py") and "HELD OUT" in host.read("tests/test_more.py")
    assert host.clean() and host.read(".env") == "MODE=mine\n"


def test_a_question_keeps_its_tests_its_work_and_its_inbox(unpack):
    host = unpack("question")
    assert shown_statuses(host) == {"one": "waiting"} and "Which style?" in host.cli("questions").stdout
    assert host.cli("answer", "one", "2").exit_code == 0
    building, heard = iter(solve("one")), []

    def reply(request):
        """The tests may be looked at again in the light of the answer, but are not written a second time."""
        if "Write the tests" in json.dumps(request["messages"][0]):
            return claim(evidence=["tests/test_one.py"])
        heard.append(json.dumps(request["messages"]))
        return next(building)

    result = host.run(reply)
    assert (result.exit_code, host.statuses()) == (0, {"one": "done"})
    assert "Fancy" in heard[0] and heard[-1].count("Keep it short.") == 1
    assert host.read("partial.py") == "HALF = 1\n" and "assert one.DONE" in host.read("tests/test_one.py")
    assert host.clean() and "Answer: Fancy" in host.git("log", "--format=%B")
    assert "tests/test_one.py" in host.listed()["one"]["evidence"]


def test_a_queued_call_can_still_be_approved_once(unpack):
    host = unpack("question")
    [queued] = json.loads(host.cli("approvals", "--json").stdout)["approvals"]
    assert host.cli("approvals", "approve", queued["id"]).exit_code == 0 and host.read("deployed.txt") == "approved\n"
    assert host.cli("approvals", "approve", queued["id"]).exit_code == 2


def test_a_killed_second_attempt_goes_on_where_it_was(unpack):
    host = unpack("killed_in_second_attempt")
    result = host.run([*solve("one", "DONE = 1\n"), *solve("one")])
    assert_only_the_builder_went_on(host, result)
    assert "outcome is unknown" in host.model.sent(0) and result.report["steps"] == 8 + 4
    assert "first attempt" in host.git("log", "--all", "--patch")


def test_a_killed_second_attempt_is_still_the_last(unpack):
    host = unpack("killed_in_second_attempt")
    assert host.run([]).exit_code == 1  # the scripted model gives up
    assert (host.statuses(), len(host.model.requests)) == ({"one": "blocked"}, 1)


def test_a_run_at_its_ceiling_keeps_its_spend_and_goes_on_under_a_higher_one(unpack):
    host = unpack("ceiling")
    assert host.run([], "--max-cost", "0.13").exit_code == 3 and not host.model.requests
    result = host.run([*solve("one", "DONE = 1\n"), *solve("one")], "--max-cost", "5")
    assert_only_the_builder_went_on(host, result)
    assert result.report["steps"] == 5 + 4 and result.report["cost_usd"] > 0.13


def test_done_blocked_and_rejected_features_stay_so(unpack):
    host = unpack("finished")
    assert shown_statuses(host) == {"one": "done", "two": "blocked", "three": "pending"}
    assert "Too hard" in host.cli("trace").stdout and "three" in host.cli("report", "--markdown").stdout
    result = host.run(solve("three", '"""Three."""\n\nDONE = True\n'))
    assert (result.exit_code, len(host.model.requests)) == (1, 2)
    assert "Give it a docstring." in host.model.sent(0) and "One module a feature." in host.model.sent(0)
    assert host.statuses() == {"one": "done", "two": "blocked", "three": "done"} and host.clean()
    assert host.cli("apply", "two").exit_code == 0 and host.read("two.py") == "DONE = 0\n"


def test_a_thread_goes_on(unpack):
    host = unpack("finished")
    host.script([say("Still three.")])
    assert host.cli("ask", "And now?", "--thread", "chat").exit_code == 0
    assert "It has three parts." in host.model.sent(0)


@pytest.mark.parametrize("has_moved", [False, True])
def test_waiting_commits_are_built_on(unpack, has_moved):
    host = unpack("waiting_commits")
    assert shown_statuses(host) == {"one": "done", "two": "done", "three": "pending"}
    if has_moved:
        host.put({"notes.md": "Mine.\n"})
        host.commit()
    assert (host.run(solve("three")).exit_code, len(host.model.requests)) == (0, 2)
    assert host.git("log", "--format=%(trailers:key=Feature,valueonly)").split() == ["three", "two", "one"]
    assert set(host.statuses().values()) == {"done"} and host.clean() and not host.git("branch", "--list", "pawl/*")
