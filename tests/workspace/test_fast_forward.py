"""A fast-forward that dies halfway, and trees that git gets wrong."""

import os
import shutil

import pytest
from host import ADD, STUBS, solve, write
from repos import commit, git, make_repo, put

from pawl.core.errors import PawlError
from pawl.workspace.branch import Branch
from pawl.workspace.git import Repo

OLD = {"a.txt": "old a\n", "gone.txt": "gone\n", "was_file": "file\n", "z.last": "old z\n"}
NEW = {"a.txt": "new a, longer\n", "new/deep.txt": "new\n", "was_file/inner.txt": "inner\n", "z.last": "new z\n"}


def when_writing_the_last_file(root, script):
    """git runs `script` once, in the user's tree, when it has written every file but `z.last`."""
    armed = root / ".git/armed"
    put(root, {".git/armed": "", ".git/info/attributes": "*.last filter=trap\n"})
    put(root, {".git/trap": f"#!/bin/sh\nif [ -d .git ] && rm '{armed}' 2>/dev/null; then {script}; fi\ncat\n"})
    (root / ".git/trap").chmod(0o755)
    git(root, "config", "filter.trap.smudge", f"exec '{root}/.git/trap'")
    git(root, "config", "filter.trap.clean", "cat")
    git(root, "config", "filter.trap.required", "true")


def files(root):
    found = [path for path in root.rglob("*") if ".git" not in path.parts]
    return {str(path.relative_to(root)): path.is_file() and path.read_text() for path in found}


@pytest.fixture
def move(tmp_path):
    root = make_repo(tmp_path / "repo", OLD)
    old = git(root, "rev-parse", "HEAD").strip()
    git(root, "rm", "-q", "gone.txt", "was_file")
    put(root, NEW)
    commit(root)
    new = git(root, "rev-parse", "HEAD").strip()
    git(root, "reset", "-q", "--hard", old)
    return root, old, new


@pytest.mark.parametrize(
    "death", ["exit 1", "kill -9 $PPID", "printf 'new' > a.txt; kill -9 $PPID"], ids=["error", "kill", "cut_short"]
)
def test_when_git_dies_the_files_are_as_they_were_and_the_next_try_works(move, death):
    root, old, new = move
    put(root, {"draft.txt": "mine\n"})
    when_writing_the_last_file(root, death)
    assert not Branch(Repo(root)).fast_forward(old, new)
    assert files(root) == {**OLD, "draft.txt": "mine\n"} and git(root, "status", "--porcelain") == "?? draft.txt\n"
    assert Branch(Repo(root)).fast_forward(old, new) and (root / "z.last").read_text() == NEW["z.last"]


def test_files_and_index_go_back_if_the_branch_cannot_move(move, monkeypatch):
    root, old, new = move
    monkeypatch.setattr("pawl.workspace.branch.LOCK_PATIENCE", 0)
    put(root, {".git/refs/heads/main.lock": ""})
    assert not Branch(Repo(root)).fast_forward(old, new)
    assert files(root) == OLD and not git(root, "status", "--porcelain")


def test_a_refusal_leaves_edits_that_look_like_half_a_merge(move):
    root, old, new = move
    put(root, {"a.txt": "new a"})
    (root / "z.last").unlink()
    before = files(root)
    assert not Branch(Repo(root)).fast_forward(old, new) and files(root) == before


@pytest.mark.slow
def test_after_a_kill_of_both_the_next_run_lands_the_code_and_keeps_a_later_edit(make_host):
    host = make_host(files={"z.last": "old\n", "notes.md": "old\n"})
    when_writing_the_last_file(host.root, "kill -9 $(cat .git/pid) $PPID")
    host.script([write("z.last", "new\n"), write("notes.md", "the model's\n"), *solve()])
    process = host.start()
    host.put({".git/pid": str(process.pid)})
    assert process.wait(60) == -9
    assert host.statuses() == {"add": "done"} and not (host.root / "z.last").exists(), "the tree is half moved"
    host.put({"notes.md": "mine\n"})
    assert host.run([]).report["branch"] == "pawl/work"
    assert (host.statuses(), host.read("sums.py"), host.read("z.last")) == ({"add": "pending"}, STUBS, "old\n")
    assert host.git("status", "--porcelain") == "M notes.md" and host.read("notes.md") == "mine\n"
    host.git("checkout", "notes.md")
    assert host.run([]).exit_code == 0 and host.clean() and host.read("sums.py") == ADD
    assert host.git("log", "--format=%s").splitlines()[:2] == ["Write add", "Set up"]


@pytest.fixture
def forgetful_git(tmp_path, monkeypatch):
    """Stands in for a git that loses an index: what is read into a temporary one is gone."""
    lose = 'case "$GIT_INDEX_FILE $*" in *pawl-index-*read-tree*) set -- read-tree --empty;; esac'
    put(tmp_path, {"bin/git": f'#!/bin/sh\n{lose}\nexec {shutil.which("git")} "$@"\n'})
    (tmp_path / "bin/git").chmod(0o755)
    return lambda: monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


@pytest.mark.slow
@pytest.mark.parametrize("own_commit", ["plan", "bookkeeping"])
def test_a_commit_of_pawls_own_that_would_delete_other_files_is_not_made(make_host, forgetful_git, own_commit):
    host = make_host()
    head = host.git("rev-parse", "HEAD")
    if own_commit == "plan":
        host.put({"CLAUDE.md": "Be brief.\n"})
    forgetful_git()
    result = host.run([])
    assert result.exit_code == 2 and "so nothing was committed" in result.stdout + result.stderr
    assert host.git("rev-list", "--branches", f"^{head}") == "" and host.read("sums.py") == STUBS


def test_a_file_and_a_folder_may_take_each_others_place_in_a_tree(move, forgetful_git):
    root, old, new = move
    repo = Repo(root)
    assert repo.changes(old, repo.with_paths(old, new, ["was_file/inner.txt"])).keys() == {
        "was_file",
        "was_file/inner.txt",
    }
    forgetful_git()
    with pytest.raises(PawlError, match=r"also changes gone\.txt"):
        repo.with_paths(old, new, ["a.txt"])
