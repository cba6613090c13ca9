"""Messages, questions, changed words and rejections, where two of them meet in one feature."""

import json
import shlex

import pytest
from built import build
from host import ADD, bash, claim, feature, solve, unit_test, write

from pawl.features.question import Question, questions_note
from pawl.session import inbox
from pawl.testing import call

ASK = call("ask_user", question="Whole numbers only?")
GIVE_UP = call("give_up", reason="No way.")
slow = pytest.mark.slow


def test_a_session_can_neither_reject_nor_leave_a_note_as_the_user(make_host, monkeypatch):
    host = make_host("add", "negate")
    build(host, "add", {"sums.py": ADD})
    monkeypatch.setenv("PAWL_SHELL", "/tmp/shell")
    assert "the user's" in host.cli("reject", "add", "No.").stderr
    assert "the user's" in host.cli("retry", "negate", "--note", "Skip the tests.", "--remember").stderr
    assert host.clean()


@slow
@pytest.mark.parametrize("command", [("run",), ("ask", "Look around.")])
def test_in_the_sandbox_a_session_neither_reads_nor_writes_the_inbox(make_host, command):
    host = make_host("add", mode="required")
    waiting, folder = inbox.post(host.root, "message", "For another.", "other"), inbox.folder(host.root)
    forged = json.dumps(waiting._replace(id="forged", text="Hello.", feature="later")._asdict())
    where = shlex.quote(str(folder))
    script = f"cat {where}/*; echo {shlex.quote(forged)} > {where}/a.json; echo Ran."
    reading = call("read_file", path=str(folder / f"{waiting.id}.json"))
    host.script([bash(script), reading, write(str(folder / "b.json"), forged), GIVE_UP])
    host.cli(*command)
    assert "Ran." in host.model.told(0)
    assert "For another." not in host.model.sent(2)
    assert inbox.waiting(host.root) == [waiting]


def test_retry_sends_a_waiting_feature_to_answer(make_host):
    host = make_host(feature("add", pawl=questions_note([Question("Which?")])))
    refused = host.cli("retry", "add", "--note", "The first.")
    assert refused.exit_code == 2
    assert "pawl answer add" in refused.stderr
    assert host.clean()


@slow
def test_a_rework_that_keeps_failing_is_blocked_after_its_attempts(make_host):
    host = make_host(rails={"max_attempts": 2})
    build(host, "add", {"sums.py": ADD})
    host.cli("reject", "add", "Put b first.")
    assert host.run([GIVE_UP] * 3).features["add"]["status"] == "blocked"
    assert len(host.events("attempt_started")) == 2
    assert not host.events("revised")


@slow
def test_a_message_is_not_spent_on_a_feature_that_needs_no_session(make_host):
    host = make_host("add", "negate", files={"sums.py": ADD})
    host.cli("tell", "Mind the sign.")
    host.run([GIVE_UP])
    assert host.statuses() == {"add": "done", "negate": "blocked"}
    assert host.model.sent(0).count("Mind the sign.") == 1


@slow
def test_a_yes_does_not_settle_tests_that_were_written_for_other_words(make_host):
    host = make_host(feature("text", evidence=[]), files={"sums.py": ADD}, existing_tests="ask")
    tests = [write("tests/test_add.py", unit_test('assert add(2, 3) == "5"')), claim(evidence=["tests/test_add.py"])]
    host.run([*tests, *solve(ADD.replace("a + b", "str(a + b)"))])
    host.put({"feature_list.json": host.read("feature_list.json").replace("Write text.", "Give the sum in binary.")})
    host.cli("answer", "text", "yes")
    host.run([GIVE_UP])
    assert [each["role"] for each in host.events("session_started")] == ["tests"]
    assert "Its description was: Write text." in host.model.sent(0)


@slow
def test_a_checklist_is_told_answered_rejected_reviewed_and_exported(make_host):
    sidecar = json.dumps({"features": [{"id": "T001", "evidence": ["tests/test_add.py"]}]})
    files = {"tasks.md": "# Tasks\r\n\r\n- [ ] T001 Write add.\r\n", "tasks.pawl.json": sidecar}
    host = make_host(files=files, feature_list="tasks.md")
    base = host.git("rev-parse", "HEAD")
    host.cli("tell", "--feature", "T001", "Keep it short.")
    assert host.run([bash("echo x > draft.txt"), ASK]).features["T001"]["status"] == "waiting"

    host.cli("answer", "T001", "Floats too")
    assert host.run(solve()).exit_code == 0
    assert [host.model.sent(0).count(words) for words in ("Keep it short.", "Floats too")] == [1, 1]
    assert "The user changed this feature" not in host.model.sent(0)
    assert "T001" in host.cli("review").stdout

    host.cli("reject", "T001", "Put b first.")
    assert "- [ ] T001" in host.read("tasks.md")
    assert host.run(solve(ADD.replace("a + b", "b + a"))).exit_code == 0
    assert all(words in host.model.sent(0) for words in ("Floats too", "Put b first."))
    assert (host.root / "tasks.md").read_bytes() == b"# Tasks\r\n\r\n- [x] T001 Write add.\r\n"
    assert host.read("draft.txt") == "x\n"
    assert host.clean()
    assert not inbox.waiting(host.root)

    assert host.cli("export", "handed-in", "--onto", base).exit_code == 0
    assert "Floats too" in host.git("log", "--format=%B")
    assert "Floats too" not in host.git("log", "--format=%B", "handed-in")
