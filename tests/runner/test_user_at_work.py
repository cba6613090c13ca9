"""The user edits, commits, switches and merges while a run goes on."""

import json
import threading

import pytest
from host import ADD, BOTH, STUBS, bash, claim, feature, solve, unit_test, write
from repos import git

from pawl.testing import call
from pawl.workspace import git as git_module

NOTES, MINE = {"notes.md": "notes\n"}, {"notes.md": "mine\n", "draft.txt": "mine\n"}


def commit(host, files, subject="Mine"):
    host.put(files)
    host.git("add", *files)
    host.git("commit", "-m", subject)


def subjects(host, branch):
    return [line for line in host.git("log", "--format=%s", branch).splitlines() if line != "Set up"]


@pytest.mark.parametrize("turns", [solve(), [write("sums.py", ADD), bash("true")]], ids=["succeeds", "fails"])
def test_edits_stay_where_they_are_and_out_of_every_commit(any_host, turns):
    host = any_host(files=NOTES)
    host.put({"staged.txt": "mine\n"})
    host.git("add", "staged.txt")
    host.meanwhile(lambda: host.put(MINE), turns)
    assert "left out of the run: staged.txt" in host.finish().stderr
    assert host.git("status", "--porcelain").split() == ["M", "notes.md", "A", "staged.txt", "??", "draft.txt"]
    assert {name: host.read(name) for name in MINE} == MINE and not host.kept() & {"draft.txt", "staged.txt"}


@pytest.mark.slow
def test_the_users_commit_comes_under_the_feature(any_host):
    host = any_host(files=NOTES)
    host.meanwhile(lambda: commit(host, MINE), solve())
    assert host.finish().exit_code == 0 and subjects(host, "main") == ["Write add", "Mine"]
    assert host.git("show", "--name-only", "--format=").split() == ["feature_list.json", "sums.py"]


@pytest.mark.slow
def test_work_that_the_users_commit_makes_wrong_goes_back(any_host):
    host = any_host()
    stricter = {"tests/test_stub.py": unit_test("assert 'a + b' not in open('sums.py').read()")}
    host.meanwhile(lambda: commit(host, stricter), [*solve(), *solve(ADD.replace("a + b", "b + a"))])
    assert host.finish().exit_code == 0 and "breaks tests/test_stub.py" in host.model.told(1)
    assert "b + a" in host.read("sums.py")


def test_a_branch_that_the_user_switches_to_stays_out_of_it(make_host):
    host = make_host()
    host.meanwhile(lambda: [host.git("switch", "-c", "other"), commit(host, MINE)], solve())
    assert host.run().report["branch"] == "main"
    assert (subjects(host, "main"), subjects(host, "HEAD")) == (["Write add"], ["Mine"])
    assert host.read("sums.py") == STUBS and host.clean()


@pytest.mark.slow
def test_a_merge_under_way_is_left_alone_and_the_next_run_brings_the_commits(make_host):
    host = make_host()
    other = host.git("commit-tree", "-p", "HEAD", "-m", "Other", "HEAD^{tree}")
    host.meanwhile(lambda: host.git("merge", "--no-ff", "--no-commit", other), solve())
    result = host.run()
    assert (result.exit_code, result.report["branch"]) == (0, "pawl/work") and "git merge pawl/work" in result.stderr
    host.git("commit", "-m", "Merged")
    assert host.run([]).report["branch"] == "main" and not host.model.requests
    assert subjects(host, "main")[:2] == ["Write add", "Merged"] and not host.git("branch", "--list", "pawl/*")


def hide_a_change(host):
    host.git("update-index", "--assume-unchanged", "sums.py")
    host.put({"sums.py": "mine"})


IN_THE_WAY = {
    "an edit": ("sums.py", lambda host: host.put({"sums.py": "mine"})),
    "an edit that git does not see": ("sums.py", hide_a_change),
    "an untracked file": ("new.txt", lambda host: host.put({"new.txt": "mine"})),
    "an ignored file": (
        "new.txt",
        lambda host: host.put({"new.txt": "mine", "tests/.gitignore": "", ".gitignore": "new.txt"}),
    ),
}


@pytest.mark.parametrize(("path", "action"), IN_THE_WAY.values(), ids=IN_THE_WAY)
def test_commits_that_would_overwrite_a_file_wait_and_status_knows_of_them(make_host, path, action):
    host = make_host()
    host.git("config", "merge.autoStash", "true")
    host.meanwhile(lambda: action(host), [write("new.txt", "new"), *solve()])
    result = host.run()
    assert (result.exit_code, result.report["branch"], host.read(path)) == (0, "pawl/work", "mine")
    assert path in result.stderr.partition("wait on the branch")[2] and host.cli("status").stdout.startswith("done")


@pytest.mark.slow
def test_waiting_commits_that_conflict_with_the_branch_stay_and_are_built_on(make_host):
    host = make_host("add", "negate")
    host.run(solve(), "--worktree", "--feature", "add")
    commit(host, {"sums.py": STUBS.replace("raise NotImplementedError", "pass", 1)})
    result = host.run(solve(BOTH))
    assert result.exit_code == 0 and "conflict with it in sums.py" in result.stderr
    assert (subjects(host, "pawl/work"), subjects(host, "main")) == (
        ["Write negate", "Write add"],
        ["Mine"],
    )


@pytest.mark.slow
def test_waiting_commits_are_proven_again_on_the_users_new_commit(make_host):
    host = make_host()
    host.run(solve(), "--worktree")
    commit(host, {"tests/test_stub.py": unit_test("assert 'a + b' not in open('sums.py').read()")})
    assert "breaks tests/test_stub.py" in host.run([]).stderr and host.read("sums.py") == STUBS


@pytest.mark.slow
def test_a_commit_that_the_user_amends_is_not_brought_back(make_host):
    host = make_host()
    commit(host, {"secret.txt": "oops"})
    host.run(solve(), "--worktree")
    host.git("reset", "--hard", "HEAD^")
    commit(host, NOTES, "Amended")
    assert host.run([]).exit_code == 0 and subjects(host, "main") == ["Write add", "Amended"]


@pytest.mark.slow
def test_after_a_squash_merge_nothing_is_repeated(make_host):
    host = make_host("add", "negate")
    host.run(solve(), "--worktree", "--feature", "add")
    host.git("merge", "--squash", "pawl/work")
    host.git("commit", "-m", "Squashed")
    assert host.run(solve(BOTH)).exit_code == 0 and subjects(host, "main") == ["Write negate", "Squashed"]


@pytest.mark.slow
def test_a_user_who_looks_at_the_work_branch_keeps_a_tree_that_matches_it(make_host):
    host = make_host("add", "negate")
    host.meanwhile(lambda: host.git("switch", "pawl/work"), [*solve(), *solve(BOTH)], before=2)
    result = host.run(None, "--worktree")
    assert host.clean() and host.read("sums.py") == ADD
    assert host.git("show", f"{result.report['branch']}:sums.py") == BOTH.strip()


@pytest.mark.slow
def test_commits_that_wait_for_one_branch_do_not_land_on_another(make_host):
    host = make_host()
    host.run(solve(), "--worktree")
    host.git("switch", "-c", "other")
    assert host.cli("status").stdout.startswith("pending")
    assert host.run([], "--worktree").report["branch"] == "pawl/work-2" and subjects(host, "pawl/work") == ["Write add"]


def test_there_is_one_list_whoever_changes_it_and_wherever_the_commits_are(make_host):
    host = make_host("add")
    head = host.git("rev-parse", "HEAD")
    host.run(solve(), "--worktree")
    listed = json.dumps({"features": [feature("negate"), feature("add", description="Reworded.")]})
    host.put({"feature_list.json": listed})
    assert host.run([], "--worktree").features["negate"]["status"] == "blocked"
    assert (host.git("rev-parse", "HEAD"), host.read("feature_list.json")) == (head, listed)
    assert json.loads(host.cli("status", "--json").stdout)["counts"] == {"blocked": 1, "done": 1}
    assert host.cli("retry", "negate").exit_code == 0 and host.run(solve(BOTH)).exit_code == 0 and host.clean()
    assert host.listed() == {
        "negate": feature("negate", status="done"),
        "add": feature("add", description="Reworded.", status="done"),
    }


@pytest.mark.slow
def test_a_feature_that_is_added_during_the_run_is_built_with_its_uncommitted_test(make_host):
    host = make_host(files=NOTES)

    def add():
        host.put({**MINE, "tests/test_more.py": unit_test("assert negate(1) == -1")})
        host.put({"feature_list.json": json.dumps({"features": [feature("add"), feature("more")]})})

    host.meanwhile(add, [*solve(), *solve(BOTH)])
    assert host.run().exit_code == 0 and host.statuses() == {"add": "done", "more": "done"}
    assert host.git("status", "--porcelain").split() == ["M", "notes.md", "??", "draft.txt"]


@pytest.mark.slow
def test_a_list_that_is_half_edited_does_not_stop_the_run(make_host):
    host = make_host()
    host.meanwhile(lambda: host.put({"feature_list.json": "{"}), solve())
    result = host.run()
    assert result.exit_code == 0 and result.stderr.count("is not taken up yet") == 1
    assert host.read("feature_list.json") == "{"


@pytest.mark.slow
def test_another_programs_lock_is_waited_for(make_host, monkeypatch):
    host = make_host()
    lock, sleep = host.root / ".git/index.lock", git_module.time.sleep

    def release_once_waited_for(seconds):
        if threading.current_thread() is threading.main_thread() and seconds == 0.1:
            lock.unlink(missing_ok=True)
        sleep(seconds)

    monkeypatch.setattr(git_module.time, "sleep", release_once_waited_for)
    host.meanwhile(lock.touch, solve())
    assert host.run().report["branch"] == "main" and host.read("sums.py") == ADD


@pytest.mark.slow
def test_a_run_in_another_work_tree_leaves_this_ones_checkout_alone(make_host, tmp_path):
    host, side = make_host(), tmp_path / "side"
    host.git("worktree", "add", "-q", "-b", "side", str(side))

    def meanwhile():
        for command in (["run", "--max-cost", "0"], ["clean"]):
            host.start(*command, cwd=side).wait()

    host.meanwhile(meanwhile, [write("sums.py", ADD), claim(), call("give_up", reason="It is gone.")])
    assert host.run().exit_code == 0 and not git(side, "status", "--porcelain") and len(host.checkouts()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("when", ["commits wait", "a feature lands"])
def test_a_commit_that_the_user_drops_stays_dropped(make_host, tmp_path, when):
    host = make_host(mode="off")
    commit(host, {"secret.txt": "oops"})
    if when == "commits wait":
        host.run(solve(), "--worktree")
        host.git("reset", "--hard", "HEAD^")
    else:
        (tmp_path / "users").symlink_to(host.root)  # in a hook's text, Pawl puts its checkout in place of that path
        drop = f"cd -P {tmp_path}/users; [ ! -e secret.txt ] || git reset -q --hard HEAD^"
        host.put({".git/hooks/post-commit": f"#!/bin/sh\nunset GIT_DIR GIT_INDEX_FILE; {drop}\n"})
    assert host.run(solve()).exit_code == 0 and subjects(host, "main") == ["Write add"]


@pytest.mark.slow
def test_a_feature_that_was_satisfied_is_opened_again_when_the_user_removes_its_code(make_host):
    host = make_host("add", feature("note", evidence=[], check="test -f note"), files={"sums.py": ADD})
    host.meanwhile(lambda: commit(host, {"sums.py": STUBS}), [write("note", ""), claim()])
    assert host.run().exit_code == 1 and host.statuses() == {"add": "blocked", "note": "done"}


@pytest.mark.slow
def test_commits_follow_a_branch_that_is_renamed(make_host):
    host = make_host()
    host.meanwhile(lambda: host.git("branch", "-m", "trunk"), solve())
    assert host.run().report["branch"] == "pawl/work" and not host.git("branch", "--list", "main")
    assert host.run([]).report["branch"] == "trunk" and host.read("sums.py") == ADD


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pawl", "pawl/work"])
def test_a_branch_of_the_users_own_with_our_name_is_left_alone(make_host, name):
    host = make_host()
    host.git("branch", name, theirs := host.git("commit-tree", "-p", "HEAD", "-m", "Theirs", "HEAD^{tree}"))
    assert host.run(solve()).exit_code == 0, host.events("sent_back")[0]["reason"]
    assert subjects(host, "main") == ["Write add"]
    assert host.git("rev-parse", name) == theirs


@pytest.mark.slow
def test_the_plan_takes_no_ignored_file_and_no_later_edit_and_keeps_a_staged_version(make_host):
    host = make_host(files={"CLAUDE.md": "shared\n", "Makefile": "a:\n"})
    commit(host, {".gitignore": "CLAUDE.md\n"})
    host.git("rm", "--cached", "CLAUDE.md")
    host.put({"CLAUDE.md": "PRIVATE\n", "Makefile": "staged:\n"})
    host.git("add", "Makefile")
    host.put({"Makefile": "plan:\n"})
    host.meanwhile(lambda: host.put({"Makefile": "PRIVATE:\n"}), solve())
    assert host.run(None, "--worktree").exit_code == 0 and "PRIVATE" not in host.git("log", "--all", "--patch")
    assert host.run([]).exit_code == 0 and "+staged:" in host.git("log", "--glob=refs/pawl/staged", "--patch")
