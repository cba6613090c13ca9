"""Commits that wait on pawl/work for a branch that the user then deletes."""

import json

import pytest
from built import build
from host import ADD, feature, solve

from pawl.workspace.branch import Branch
from pawl.workspace.git import Repo


def commit(host, files):
    host.put(files)
    host.git("add", "--all")
    host.git("commit", "-m", "Mine")


def leave_a_commit_waiting(host, id="add"):
    """Ends on main."""
    base = host.git("rev-parse", "HEAD")
    build(host, id, {"sums.py": ADD})
    Branch(Repo(host.root)).park(built := host.git("rev-parse", "HEAD"), base)
    host.git("reset", "--hard", base)
    host.git("switch", "main")
    return built


@pytest.mark.slow
@pytest.mark.parametrize("merged", [True, False])
def test_the_next_run_takes_them_up_without_a_model_call(make_host, merged):
    host = make_host()
    host.git("switch", "-c", "topic")
    commit(host, {"notes.txt": "Mine."})
    host.run(solve(), "--worktree")
    host.git("switch", "main")
    if merged:
        host.git("merge", "topic")
    host.git("branch", "-D", "topic")
    host.put({"feature_list.json": host.read("feature_list.json").replace("{", '{"project": "sums",', 1)})
    assert host.run([]).exit_code == 0
    assert (host.statuses(), host.read("sums.py")) == ({"add": "done"}, ADD)
    assert (host.root / "notes.txt").exists() == merged
    assert host.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.parametrize(
    ("ending", "is_taken"), [(("-D", "topic"), True), (("-m", "topic", "new"), False), ((), False)]
)
def test_only_a_deleted_branch_gives_them_up(make_host, ending, is_taken):
    host = make_host()
    host.git("switch", "-c", "topic")
    built = leave_a_commit_waiting(host)
    host.git("branch", *ending)
    assert Branch(Repo(host.root)).waiting() == [built] * is_taken


@pytest.mark.parametrize("misfit", ["the feature is not listed here", "it was written another way here"])
def test_a_branch_that_they_do_not_fit_leaves_them_where_they_are(make_host, misfit):
    host = make_host()
    host.git("switch", "-c", "topic")
    if "not listed" in misfit:
        commit(
            host, {"feature_list.json": json.dumps({"features": [feature("add"), feature("extra")]}, indent=2) + "\n"}
        )
        built = leave_a_commit_waiting(host, "extra")
    else:
        built = leave_a_commit_waiting(host)
        commit(host, {"sums.py": ADD.replace("a + b", "b + a")})
    host.git("branch", "-D", "topic")
    assert Branch(Repo(host.root)).waiting() == []
    assert host.git("rev-parse", "pawl/work") == built
