"""The user's repository: its hooks, its odd states and its files all come through a run."""

import os
import re
import shutil

import pytest
from host import ADD, STUBS, bash, claim, solve, unit_test, write
from repos import git, make_repo

from pawl.testing import call
from pawl.workspace.lock import exclusive


def hook(host, script, name="pre-commit"):
    host.put({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})


def test_a_commit_hooks_refusal_goes_back_to_the_model(make_host):
    host = make_host()
    hook(host, "! grep TODO sums.py || { echo No loose ends; exit 1; }")
    config = host.read(".git/config")
    assert host.run([*solve(ADD + "# TODO\n"), *solve()]).exit_code == 0 and "No loose ends" in host.model.told(1)
    assert host.read(".git/config") == config and host.git("log", "-1", "--format=%an %cn") == "Test Test"


REFORMAT = "grep -q 'a + b' sums.py || exit 0; sed -i.ignored 's/a + b/{}/' sums.py; {}"


@pytest.mark.parametrize("ending", ["git add sums.py", "exit 1", "exit 0"])
@pytest.mark.slow
def test_a_hook_that_reformats_is_handled(make_host, ending):
    host = make_host()
    before = host.git("rev-parse", "HEAD")
    hook(host, REFORMAT.format("a+b", ending))
    assert host.run(solve()).exit_code == 0 and host.clean()
    assert "a+b" in host.git("show", "HEAD:sums.py") and host.git("rev-parse", "HEAD^") == before


def test_what_a_hook_makes_of_the_work_is_proven_too(make_host):
    host = make_host()
    hook(host, REFORMAT.format("a - b", "git add sums.py"))
    assert host.run(solve()).exit_code == 1 and "Not proven" in host.model.told(1)
    assert host.statuses() == {"add": "blocked"} and host.read("sums.py") == STUBS and host.clean()


@pytest.mark.parametrize("script", ["echo '# tidied' >> sums.py; git add sums.py", "exit 1"])
@pytest.mark.slow
def test_a_hook_neither_stops_a_change_of_status_nor_slips_code_in_with_it(make_host, script):
    host = make_host(files={"sums.py": ADD})
    hook(host, script)
    assert host.run([]).exit_code == 0 and host.clean()
    assert host.git("show", "--name-only", "--format=") == "feature_list.json" and host.statuses() == {"add": "done"}


def test_a_signing_failure_is_named_and_the_work_kept(make_host):
    host = make_host()
    host.git("config", "commit.gpgsign", "true")
    host.git("config", "gpg.program", "false")
    result = host.run(solve())
    assert result.exit_code == 1 and "could not sign" in result.report["stopped"]
    assert host.clean() and host.statuses() == {"add": "pending"} and host.git("config", "commit.gpgsign") == "true"
    assert host.cli("apply", "add").exit_code == 0 and host.read("sums.py") == ADD


def test_with_no_commits_the_users_files_are_named_and_a_plan_alone_is_committed(make_host):
    host = make_host()
    host.git("update-ref", "-d", "HEAD")
    result = host.run([])
    assert result.exit_code == 2 and "sums.py" in result.stderr and "Commit" in result.stderr
    host.git("rm", "-qf", "sums.py", ".gitignore", "tests/test_negate.py")
    host.git("rm", "-qf", "tests/__init__.py")
    host.settings["test"] = "python -m unittest discover -s tests"
    host.put({"agent.yaml": str(host.settings)})
    assert host.run(solve()).exit_code == 0 and host.clean()
    assert host.git("log", "--format=%s").splitlines() == ["feat: write add", "chore: record the plan"]


def test_a_detached_head_works_from_a_subfolder(make_host):
    host = make_host()
    host.git("checkout", "-q", "--detach")
    host.script(solve())
    result = host.cli("run", cwd="tests")
    assert result.exit_code == 0 and "detached" in result.stderr
    assert host.git("rev-parse", "main") == host.git("rev-parse", "HEAD^") and not host.git("branch", "--show-current")


def test_a_merge_in_progress_is_refused(make_host):
    host = make_host()
    other = host.git("commit-tree", "-p", "HEAD", "-m", "Other", "HEAD^{tree}")
    host.git("merge", "--no-ff", "--no-commit", other)
    result = host.run(solve())
    assert result.exit_code == 2 and "git merge --abort" in result.stderr and not host.model.requests


def test_a_linked_worktree_works_and_leaves_the_main_one_alone(make_host, tmp_path):
    host = make_host()
    main = host.root
    host.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    host.root = tmp_path / "side"
    assert host.run(solve()).exit_code == 0 and host.clean() and host.git("show", "side:sums.py") == ADD.strip()
    assert (main / "sums.py").read_text() == STUBS and not git(main, "status", "--porcelain")


def test_a_submodule_can_be_used_and_not_changed(make_host, tmp_path):
    host = make_host()
    library = make_repo(tmp_path / "library", {"real.py": ADD})
    host.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    host.commit()
    turns = [write("lib/real.py", ""), bash("echo 1/0 > lib/real.py"), *solve("from lib.real import *\n")]
    assert host.run(turns).exit_code == 0 and "submodules are other repositories" in host.model.told(0)
    assert host.read("lib/real.py") == ADD and host.clean()


@pytest.mark.parametrize("ending", [[], solve()], ids=["gives up", "succeeds"])
def test_the_users_ignored_files_are_never_deleted_or_committed(make_host, ending):
    mine = {"key.ignored": "mine", "data/deep/rows.csv": "mine"}
    host = make_host(
        files={".gitignore": "*.ignored\ndata/\n", "meddle.sh": ": > .gitignore; git add -A; git commit -m x"}
    )
    host.put(mine)
    assert host.run([bash("sh meddle.sh"), *ending]).exit_code == (0 if ending else 1) and host.clean()
    assert {path: host.read(path) for path in mine} == mine
    assert not host.git("log", "--branches", "--glob=refs/pawl/saved", "--", *mine)


def test_a_tracked_file_in_an_ignored_folder_is_ordinary_work(make_host):
    host = make_host(files={".gitignore": "vendor/\n", "vendor/real.py": STUBS, "vendor/mine.txt": "mine"})
    host.git("add", "-f", "vendor/real.py")
    host.commit()
    assert host.run([write("vendor/real.py", ADD), *solve("from vendor.real import *\n")]).exit_code == 0
    assert host.clean() and host.git("ls-files", "vendor") == "vendor/real.py"


def test_ignored_files_and_links_that_appear_during_a_session_outlast_its_proof(make_host, tmp_path):
    host = make_host()
    assert host.run([bash("ln -s /usr link.ignored; echo new > note.ignored"), *solve()]).exit_code == 0
    assert os.readlink(host.root / "link.ignored") == "/usr" and host.read("note.ignored") == "new\n"


def test_caches_and_what_tests_write_stay_out_of_commits_with_no_gitignore(make_host):
    host = make_host(files={"tests/test_litter.py": unit_test("open('out.log', 'w').close()")})
    (host.root / ".gitignore").unlink()
    host.commit()
    litter = bash("python -m compileall .; mkdir .pytest_cache node_modules; touch .pytest_cache/a node_modules/a")
    assert host.run([litter, *solve()]).exit_code == 0 and host.clean()
    assert host.git("show", "--name-only", "--format=").split() == ["feature_list.json", "sums.py"]


def test_a_file_may_become_a_folder_and_a_folder_a_link(make_host):
    host = make_host(files={"notes": "a", "docs/a.md": "a"})
    reshape = bash("mv notes n; mkdir notes; mv n notes; mv docs manual; ln -s manual docs")
    assert host.run([reshape, *solve()]).exit_code == 0 and host.clean()
    assert host.git("ls-files", "notes", "docs", "manual").split() == ["docs", "manual/a.md", "notes/n"]


def test_only_the_user_can_tell_git_not_to_look_at_a_file(make_host):
    files = {"local.ini": "shared", "hide.sh": "git update-index --skip-worktree sums.py"}
    host = make_host(files=files, rails={"max_attempts": 2})
    host.git("update-index", "--skip-worktree", "local.ini")
    host.put({"local.ini": "mine"})
    turns = [write("local.ini", ""), bash("sh hide.sh"), call("give_up", reason="Not yet."), *solve()]
    assert host.run(turns).exit_code == 0 and "not to look at it" in host.model.told(0) and host.clean()
    assert host.git("show", "HEAD:sums.py") == ADD.strip()
    assert (host.read("local.ini"), host.git("show", "HEAD:local.ini")) == ("mine", "shared")


def test_a_second_run_is_refused_naming_the_first(make_host):
    host = make_host()
    with exclusive(host.root, "run"):
        result = host.run(solve())
    assert result.exit_code == 2 and f"`pawl run` (process {os.getpid()}" in result.stderr and not host.model.requests


def test_an_edit_that_the_user_made_during_a_failed_session_can_be_had_back(make_host):
    host = make_host()

    def meanwhile(request):
        host.put({"diary.txt": "mine"})
        return claim()

    saved = host.run(meanwhile).features["add"]["saved"]
    assert host.clean() and host.git("show", f"{saved}:diary.txt") == "mine"


def test_an_edit_made_while_the_tests_ran_is_named_and_can_be_had_back(make_host):
    """The test stands in for the user: it saves a file while the proof has the tree."""
    host = make_host(files={"tests/test_add.py": unit_test("add(1, 1); open('diary.txt', 'w').write('mine')")})
    result = host.run(solve())
    assert result.exit_code == 0 and not (host.root / "diary.txt").exists()
    host.git("restore", "--source", re.search(r"(\w+)  diary.txt", result.stderr)[1], "diary.txt")
    assert host.read("diary.txt") == "mine"


@pytest.mark.slow
def test_a_repository_that_the_session_made_in_the_tree_is_displaced_not_lost(make_host, tmp_path):
    host = make_host(mode="off")
    turns = iter(solve())
    nested = make_repo(tmp_path / "nested", {"a.txt": "a"})

    def meanwhile(request):
        shutil.copytree(nested, host.root / "nested", dirs_exist_ok=True)
        return next(turns)

    assert host.run(meanwhile).exit_code == 0 and host.clean() and host.git("show", "HEAD:nested/a.txt") == "a"
    assert list(host.root.glob(".git/pawl/displaced/*-.git/HEAD"))
