"""`pawl export`. The pull request goes to a stand-in for gh, and the push to a repository on disk."""

import json
import os

import pytest
from host import ADD, BOTH, STUBS, solve
from repos import commit, git, make_repo, put

from pawl import PawlError
from pawl.commands.export import export
from pawl.commands.init import drop_in
from pawl.commands.pull_request import check_ready, open_pull_request
from pawl.runner.messages import PLAN

LINES = "".join(f"{number}\n" for number in range(20))
GH = """#!/bin/sh
printf '%s\\n' "$@" > "$0.arguments"
cat > "$0.body"
[ ! -e "$0.refuses" ] || { echo "not logged in" >&2; exit 4; }
echo http://127.0.0.1/pull/1
"""


def land(root, name, files, trailers=""):
    """A commit of the runner's form."""
    listed = json.loads((root / "feature_list.json").read_text())
    listed["features"].append({"id": name, "status": "done"})
    put(root, {**files, "feature_list.json": json.dumps(listed), f".pawl/memory/{name}.md": "Learnt."})
    commit(root, f"Add {name}\n\nAbout {name}.\n\nFeature: {name}\nProof: proven\n{trailers}")


def files_of(root, revision):
    return git(root, "ls-tree", "-r", "--name-only", "--full-tree", revision).split()


@pytest.fixture
def root(tmp_path):
    root = make_repo(tmp_path / "my repo", {"a.txt": LINES, "Makefile": "all:\n\ttrue"})
    git(root, "branch", "base")
    drop_in(root)
    put(root, {"tests/test_one.py": "one\n", "tests/test_open.py": "open\n"})
    commit(root, PLAN)
    return root


@pytest.fixture
def gh(tmp_path, root, monkeypatch):
    put(tmp_path, {"bin/gh": GH})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    for remote, owner in {"origin": "me", "upstream": "them"}.items():
        git(tmp_path, "init", "-q", "--bare", f"{owner}/app.git")
        git(root, "remote", "add", remote, str(tmp_path / owner / "app.git"))
        git(root, "push", "-q", remote, "base:refs/heads/trunk")
    return tmp_path / "bin/gh"


@pytest.mark.slow
def test_a_real_runs_commits_are_exported_with_those_that_wait(make_host):
    host = make_host("add", "negate")
    host.run(solve(), "--feature", "add")
    host.run(solve(BOTH), "--worktree")
    host.put({"sums.py": "My own edit"})
    before = host.git("status", "--porcelain", "--branch")
    assert host.cli("export", "ready").exit_code == 0
    assert [host.git("show", f"ready~{back}:sums.py") + "\n" for back in (2, 1, 0)] == [STUBS, ADD, BOTH]
    assert host.git("diff", "--name-only", "ready~2", "ready") == "sums.py"
    assert host.git("log", "-2", "--format=%b", "ready").split() == ["It", "is", "written."] * 2
    assert (host.git("status", "--porcelain", "--branch"), host.read("sums.py")) == (before, "My own edit")


def test_pawls_files_and_blocks_stay_behind_and_the_planned_tests_come_along(root):
    makefile, rules = ((root / name).read_text() for name in ("Makefile", "CLAUDE.md"))
    files = {"Makefile": "# Top\n" + makefile, "CLAUDE.md": rules + "Mine.\n", "init.sh": "more", "b.bin": b"\0\xff"}
    land(root, "one", files, "Evidence: tests/test_one.py::test\nSigned-off-by: Test <test@example.com>")
    put(root, {"notes.txt": "Mine"})
    commit(root, "My notes")
    git(root, "mv", "a.txt", "c.txt")
    land(root, "two", {"run": "#!/bin/sh\n"})
    done = export(root, "ready", "base")
    assert files_of(root, "ready") == ["CLAUDE.md", "Makefile", "b.bin", "c.txt", "run", "tests/test_one.py"]
    assert (git(root, "show", "ready:Makefile"), git(root, "show", "ready:CLAUDE.md")) == (
        "# Top\nall:\n\ttrue",
        "Mine.\n",
    )
    assert git(root, "ls-tree", "ready", "run").startswith("100755")
    message = git(root, "log", "-1", "--format=%B", "ready^").strip()
    assert message == "Add one\n\nAbout one.\n\nSigned-off-by: Test <test@example.com>"
    assert ([each.subject for each in done.left_out], done.differs) == (
        ["My notes"],
        ["notes.txt", "tests/test_open.py"],
    )


def test_a_base_that_has_moved_is_merged_with_and_what_it_has_or_the_user_reverted_is_skipped(root):
    land(root, "merged", {"new.txt": "new"})
    land(root, "reverted", {"gone.txt": "gone"})
    git(root, "revert", "--no-edit", "HEAD")
    land(root, "kept", {"a.txt": LINES.replace("\n5\n", "\nfive\n")})
    git(root, "switch", "-q", "base")
    put(root, {"new.txt": "new", "a.txt": LINES.replace("\n7\n", "\nseven\n")})
    git(root, "add", "new.txt", "a.txt")
    git(root, "commit", "-qm", "Theirs")
    git(root, "switch", "-q", "main")
    export(root, "ready", "base")
    assert git(root, "log", "--format=%s", "base..ready") == "Add kept\n"
    assert "five\n6\nseven" in git(root, "show", "ready:a.txt")


def test_each_kit_of_a_monorepo_exports_its_own_features(tmp_path):
    root = make_repo(tmp_path, {"api/go.mod": "", "web/package.json": "{}"})
    for name in ("api", "web"):
        drop_in(root / name)
        commit(root, PLAN)
        land(root / name, name, {"code": name, f"../{name}.lock": ""})
    export(root / "api", "ready")
    assert files_of(root, "ready") == ["api.lock", "api/code", "api/go.mod", "web/package.json"]


def test_a_refusal_names_the_cause_and_makes_no_branch(root):
    with pytest.raises(PawlError, match="no feature that base lacks"):
        export(root, "ready", "base")
    put(root, {"a.txt": "Mine\n"})
    commit(root)
    land(root, "one", {"a.txt": "Mine\nand more\n"})
    for name, onto, said in [
        ("ready", "base", r'"Add one" does not apply there, in a\.txt(?s:.*)not a feature'),
        ("ready", "nowhere", "no commit nowhere"),
        ("two words", "base", "does not allow"),
        ("base", "HEAD^", "branch base already"),
    ]:
        with pytest.raises(PawlError, match=said):
            export(root, name, onto)
    assert git(root, "branch", "--format=%(refname:short) %(subject)") == "base Set up\nmain Add one\n"
    with pytest.raises(PawlError, match=r"needs GitHub's `gh`|no remote"):
        check_ready(root)


def test_the_pull_request_covers_every_feature_and_can_be_tried_again(root, gh):
    land(root, "one", {"b": ""}, "Evidence: tests/test_one.py\nFlagged: dependency")
    land(root, "<b>@two</b> `a_b`", {"c": ""})
    gh.with_suffix(".refuses").touch()
    with pytest.raises(PawlError, match="not logged in"):
        open_pull_request(root, export(root, "ready", "origin/trunk"))
    gh.with_suffix(".refuses").unlink()
    assert open_pull_request(root, export(root, "ready", "origin/trunk")) == "http://127.0.0.1/pull/1"
    assert git(root, "rev-parse", "ready") == git(gh.parents[1] / "me/app.git", "rev-parse", "ready")
    assert gh.with_suffix(".arguments").read_text().splitlines()[2:5] == [
        "--head=ready",
        "--base=trunk",
        "--title=Add one; Add <b>@two</b> `a_b`",
    ]
    body = gh.with_suffix(".body").read_text()
    assert body.startswith("### Add one\n\nAbout one.\n\n- Shown by: tests/test\\_one.py\n- Flagged: dependency\n\n")
    assert "### Add \\<b\\>`@two`\\</b\\> `a_b`" in body


def test_a_base_on_another_remote_makes_it_a_pull_request_from_a_fork(root, gh):
    land(root, "one", {"b": ""})
    open_pull_request(root, export(root, "ready", "upstream/trunk"))
    target = [f"--repo={gh.parents[1]}/them/app.git", "--head=me:ready", "--base=trunk"]
    assert gh.with_suffix(".arguments").read_text().splitlines()[2:5] == target
    assert git(gh.parents[1] / "them/app.git", "branch") == "  trunk\n"
