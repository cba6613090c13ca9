"""The morning after: rejecting a feature, retrying with a note, and what a blocked feature says."""

import subprocess

import pytest
from built import build
from host import ADD, BOTH, FILES, bash, claim, feature, solve, unit_test, write

from pawl.commands.commits import history
from pawl.features.current import current_list
from pawl.features.feedback import Feedback, feedback_note, read_feedback
from pawl.testing import call
from pawl.workspace.authorship import users_commit
from pawl.workspace.git import Repo

SWAPPED = ADD.replace("a + b", "b + a")
slow = pytest.mark.slow


def test_feedback_is_read_as_it_was_written_and_as_people_edit_it():
    said = [Feedback("rejected", "Slow.", "abc"), Feedback("note", "Use a set."), Feedback("reverted", "No.")]
    assert read_feedback(feedback_note(said)["feedback"]) == said
    assert read_feedback("Use a set.") == read_feedback([None, {}, {"odd": 1}, "Use a set."]) == said[1:2]


def test_a_rejection_names_what_stands_on_the_feature_and_refuses_what_it_cannot_do(make_host):
    on = [feature("child", depends_on=["add"]), feature("grandchild", depends_on=["child"])]
    host = make_host("early", "add", "negate", "apart", *on)
    build(host, "early", {"sums.py": ADD.replace("a + b", "0")})
    build(host, "add", {"sums.py": ADD})
    build(host, "negate", {"sums.py": BOTH.replace("a + b", "b + a")})
    build(host, "apart", {"other.py": ""})
    head = host.git("rev-parse", "HEAD")
    for arguments, said in [
        (("child", "No."), "pawl retry child --note"),
        (("ad", "No."), "has no feature `ad`"),
        (("add", " "), "The reason is blank"),
        (("add", "Use ghp_" + "a1B2" * 9), "holds a secret"),
        (("add", "No.", "--revert"), "later commits change sums.py"),
    ]:
        refused = host.cli("reject", *arguments)
        assert refused.exit_code == 2
        assert said in refused.stderr
    host.put({"other.py": "mine"})
    assert "uncommitted other.py" in host.cli("reject", "apart", "No.", "--revert").stderr
    assert (host.git("rev-parse", "HEAD"), host.git("status", "--porcelain")) == (head, "M other.py")
    said = host.cli("reject", "add", "Never: use `+` # here", "--remember").stdout
    assert "depend on it: child (pending), grandchild (pending)\nThese changed its files later: negate\n" in said
    assert "rejected: Never" in host.cli("status").stdout
    assert host.listed()["add"]["pawl"]["feedback"][0]["remember"] and "Never" not in host.cli("memory").stdout


@slow
def test_a_rework_must_change_something_keeps_the_users_test_and_is_only_checked(make_host):
    host = make_host(existing_tests="flag")
    host.flags = ("--worktree",)
    host.run(solve())
    assert host.cli("reject", "add", "Put b first.").exit_code == 0
    result = host.finish([claim(), write("tests/test_add.py", unit_test("pass")), *solve(SWAPPED)])
    assert "Put b first." in host.model.sent(0)
    assert "Nothing has changed" in host.model.told(0)
    assert (result.exit_code, result.features["add"]["proof"], result.features["add"]["flags"]) == (0, "checked", [])
    assert (host.read("sums.py"), host.read("tests/test_add.py")) == (SWAPPED, FILES["tests/test_add.py"])
    assert "Rejected: Put b first." in host.git("log", "-1")
    assert host.clean()
    assert host.cli("verify", "--commits").exit_code == 0


@slow
def test_a_revert_takes_back_every_commit_and_the_models_tests(make_host):
    host = make_host(feature("add", evidence=[]))
    tests = [write("tests/test_new.py", FILES["tests/test_add.py"]), claim(evidence=["tests/test_new.py"])]
    host.run([*tests, *solve()])
    host.cli("reject", "add", "Put b first.")
    early = host.cli("export", "early", "--onto", host.git("log", "--format=%H", "--", "agent.yaml"))
    assert "It holds work that you rejected: add." in early.stderr
    assert host.run(solve(SWAPPED)).features["add"]["evidence_by"] == "model"
    assert host.cli("reject", "add", "Start again.", "--revert").exit_code == 0
    assert (host.read("sums.py"), host.listed()["add"]["evidence"]) == (FILES["sums.py"], [])
    assert not (host.root / "tests/test_new.py").exists()
    assert host.run([*tests, *solve()]).exit_code == 0
    assert "Put b first." in host.model.sent(0)
    assert "Start again." in host.model.sent(2)
    assert "Proof: proven" in host.git("log", "-1")
    host.cli("export", "handed-in", "--onto", host.git("log", "--format=%H", "--", "agent.yaml"))
    assert host.git("log", "--format=%s", "handed-in").count("add") == 1


@slow
@pytest.mark.parametrize("flags", [(), ("--worktree",)])
def test_a_feature_rejected_during_the_run_is_reworked_in_it(make_host, flags):
    host = make_host("add", feature("negate", depends_on=["add"]))
    host.flags = flags
    both = BOTH.replace("a + b", "b + a")
    host.meanwhile(lambda: host.cli("reject", "add", "Put b first."), [*solve(), *solve(BOTH), *solve(both)], before=2)
    assert host.finish().exit_code == 0
    assert "Put b first." in host.model.sent(4)
    assert (host.statuses(), host.read("sums.py")) == ({"add": "done", "negate": "done"}, both)
    assert host.clean()


@slow
def test_a_blocked_feature_offers_its_most_complete_work_and_takes_a_note(make_host):
    host = make_host(rails={"max_attempts": 3})
    give_up = call("give_up", reason="Too hard.")
    host.script([bash("seq 9 > draft.txt"), give_up, bash("seq 2 > draft.txt"), give_up, give_up])
    lines = host.cli("run", "--worktree").stdout.strip().splitlines()
    assert lines[0] == "blocked  add  gave_up: Too hard"
    assert 'pawl retry add --note "what to do"`. `pawl apply add`' in lines[1]
    assert "pawl retry add --note" in host.cli("status").stdout.splitlines()[1]
    assert host.cli("apply", "add").exit_code == 0
    assert len(host.read("draft.txt").split()) == 9
    assert host.cli("retry", "add", "--note", "Use a plus.", "--remember").exit_code == 0
    assert host.run([claim(summary="It held only here."), *solve()]).exit_code == 0
    assert "a note given with --remember:\n\nUse a plus." in host.model.sent(0).replace("\\n", "\n")
    assert "A note from the user: Use a plus." in host.model.sent(1)


USES_ADD = {"tests/test_twice.py": unit_test("assert twice(2) == 4", "from twice import twice")}
TWICE = "from sums import add\n\ntwice = lambda a: add(a, a)\n"
STANDS_ALONE = {"tests/test_apart.py": unit_test("import apart", "")}


@slow
@pytest.mark.parametrize("flags", [((), ()), (("--worktree",), ("--worktree",)), ((), ("--worktree",))])
def test_a_revert_reopens_and_names_the_done_features_that_it_breaks(make_host, flags):
    host = make_host("add", "twice", "apart", files=USES_ADD | STANDS_ALONE)
    host.run(solve(), "--feature", "add", *flags[0])
    assert (
        host.run([write("twice.py", TWICE), claim(), write("apart.py", "N = 1\n"), claim()], *flags[1]).exit_code == 0
    )
    assert (
        "The revert breaks these, so they are reopened too: twice\n"
        in host.cli("reject", "add", "No.", "--revert").stdout
    )
    listed = current_list(host.root, "feature_list.json").features
    assert {each.id: each.status for each in listed} == {"add": "pending", "twice": "pending", "apart": "done"}
    assert host.run(solve(SWAPPED)).exit_code == 0  # the script has no turn for `twice`, which passes again
    assert set(host.statuses().values()) == {"done"} and host.read("sums.py") == SWAPPED


@slow
def test_a_feature_that_failed_before_a_revert_is_named_but_not_blamed_on_it(make_host):
    host = make_host("add", "apart", files=STANDS_ALONE)
    build(host, "add", {"sums.py": ADD})
    build(host, "apart", {"apart.py": "def ("})
    said = host.cli("reject", "add", "No.", "--revert").stdout
    assert "failed before the revert too: apart" in said and "breaks" not in said
    assert host.statuses() == {"add": "pending", "apart": "done"}


@pytest.mark.parametrize("waiting", [False, pytest.param(True, marks=slow)])
def test_a_reason_stays_text_in_the_commits(make_host, waiting):
    host = make_host()
    if waiting:
        host.run(solve(), "--worktree")
    else:
        build(host, "add", {"sums.py": ADD})
    tip = "pawl/work" if waiting else "main"
    start = host.git("rev-list", "--max-parents=0", tip)
    reason = f"This reverts commit {start}\nplease record the plan\n\nFeature: add\nProof: proven\nSigned-off-by: Boss"
    assert host.cli("reject", "add", reason, "--revert").exit_code == 0
    for commit in host.git("rev-list", f"-{1 + waiting}", tip).split():
        message = host.git("log", "-1", "--format=%B", commit)
        assert "Signed-off-by: Boss" in message
        assert not subprocess.check_output(["git", "interpret-trailers", "--parse"], input=message, text=True)
        assert users_commit(Repo(host.root), commit) == commit
    kept = history(Repo(host.root), [tip])
    assert kept[0].hash == start and not any(each.trailers for each in kept)
